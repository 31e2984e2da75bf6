'use strict';
// Scripts, and contexts with their own globals.

const { checkSyntax, newRealm, runScript } = require('binding:loader');
const { ERR_INVALID_ARG_TYPE, ERR_UNSUPPORTED } = require('./internal/errors');
const { prepare } = require('./internal/modules/source');
const { validateObject, validateString } = require('./internal/validators');

/** @typedef {string | Record<string, any>} Options a file name, or an object with one */

/** Lets a subclass put its private fields on any object. */
class Adopted {
  /** @param {object} object */
  constructor(object) {
    return object;
  }
}

/** An object holds its own realm, which holds the object, so that the two are collected together. */
class Context extends Adopted {
  #run = newRealm(this);

  /** @param {object} object @returns {typeof runScript | undefined} */
  static runnerOf(object) {
    return Object(object) === object && #run in object ? object.#run : undefined;
  }
}

/** @param {Options} options @returns {Record<string, any>} */
function readOptions(options) {
  if (typeof options === 'string') return { filename: options };
  validateObject(options, 'options');
  for (const name of ['timeout', 'breakOnSigint', 'codeGeneration', 'microtaskMode']) {
    if (options[name]) throw ERR_UNSUPPORTED(`the vm option ${name}`);
  }
  for (const name of ['columnOffset', 'importModuleDynamically']) {
    if (options[name]) require('./internal/warnings').warnIgnored(`the vm option ${name}`);
  }
  if (options.lineOffset < 0) require('./internal/warnings').warnIgnored('a negative lineOffset');
  return options;
}

/** @param {any} object */
function isContext(object) {
  validateObject(object, 'object', { allowArray: true });
  return Context.runnerOf(object) !== undefined;
}

/** @param {any} [object] */
function createContext(object = {}, options = {}) {
  readOptions(options);
  if (!isContext(object)) new Context(object);
  return object;
}

/** @param {object} context */
function runnerOf(context) {
  const run = Context.runnerOf(context);
  if (!run) throw ERR_INVALID_ARG_TYPE('contextifiedObject', 'vm.Context', context);
  return run;
}

/** @param {string} code @param {string} filename @param {Record<string, any>} options */
function placed(code, filename, { lineOffset = 0, columnOffset = 0 }) {
  const margin = '\n'.repeat(Math.max(lineOffset, 0)) + ' '.repeat(Math.max(columnOffset, 0));
  return margin + prepare(code, filename);
}

class Script {
  #source;
  #filename;

  /** @param {unknown} code @param {Options} [options] */
  constructor(code, options = {}) {
    const { filename = 'evalmachine.<anonymous>', ...offsets } = readOptions(options);
    this.#source = placed(`${code}`, filename, offsets);
    this.#filename = filename;
    checkSyntax(this.#source, filename);
  }

  runInThisContext(/** @type {Options} */ options = {}) {
    readOptions(options);
    return runScript(this.#source, this.#filename);
  }

  /** @param {object} context */
  runInContext(context, /** @type {Options} */ options = {}) {
    readOptions(options);
    return runnerOf(context)(this.#source, this.#filename);
  }

  /** @param {object} [object] @param {Options} [options] */
  runInNewContext(object, options) {
    return this.runInContext(createContext(object), options);
  }
}

/** @param {string} code @param {string[]} [parameters] @param {Record<string, any>} [options] */
function compileFunction(code, parameters = [], options = {}) {
  validateString(code, 'code');
  if (options.contextExtensions?.length) throw ERR_UNSUPPORTED('the vm option contextExtensions');
  const { filename = '', parsingContext, ...offsets } = readOptions(options);
  const run = parsingContext === undefined ? runScript : runnerOf(parsingContext);
  const header = `(function (${parameters.join(', ')}) {`;
  const script = `${header}${placed(code, filename, offsets)}\n})`.padEnd(2 * header.length);
  return run(script, filename, parameters.every((name) => /^[\w$]+$/.test(name)) && header);
}

module.exports = {
  Script,
  createContext,
  isContext,
  compileFunction,
  /** @param {string} code @param {Options} [options] */
  createScript: (code, options) => new Script(code, options),
  /** @param {string} code @param {Options} [options] */
  runInThisContext: (code, options) => new Script(code, options).runInThisContext(),
  /** @param {string} code @param {object} context @param {Options} [options] */
  runInContext: (code, context, options) => new Script(code, options).runInContext(context),
  /** @param {string} code @param {object} [object] @param {Options} [options] */
  runInNewContext: (code, object, options) => new Script(code, options).runInNewContext(object),
};
