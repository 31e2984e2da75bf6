'use strict';
// Scripts, and contexts with their own globals. The engine cannot intercept a global object, so a
// context's object and its realm are brought into step around each run.

const { checkSyntax, newRealm, runScript } = require('binding:loader');
const { ERR_INVALID_ARG_TYPE, ERR_UNSUPPORTED } = require('./internal/errors');
const { prepare } = require('./internal/modules/source');
const { validateObject, validateString } = require('./internal/validators');

/** @typedef {string | Record<string, any>} Options a file name, or an object with one */

class Realm {
  #run = newRealm();
  #global = this.#run('globalThis', '');
  #object;
  /**
   * The globals that are not to be copied out: built-in ones, and those that lead to the object.
   */
  #settled;

  /** @param {Record<PropertyKey, unknown>} object */
  constructor(object) {
    this.#object = object;
    this.#global.Error.captureStackTrace = Error.captureStackTrace;
    this.#settled = new Set(Reflect.ownKeys(this.#global));
  }

  #bringIn() {
    const object = this.#object;
    for (const key of Reflect.ownKeys(object)) {
      const set = (/** @type {unknown} */ value) => Reflect.set(object, key, value);
      const forward = { get: () => object[key], set, enumerable: true, configurable: true };
      // What a script has declared with var or function cannot be redefined.
      if (Reflect.defineProperty(this.#global, key, forward)) this.#settled.add(key);
      else Reflect.set(this.#global, key, object[key]);
    }
  }

  #copyOut() {
    for (const key of Reflect.ownKeys(this.#global)) {
      const own = Object.getOwnPropertyDescriptor(this.#global, key);
      const changed = !this.#settled.has(key) || (own?.enumerable && !own.get);
      if (changed) Reflect.set(this.#object, key, this.#global[key]);
    }
  }

  /** @param {string} source @param {string} filename */
  run(source, filename) {
    this.#bringIn();
    try {
      return this.#run(source, filename);
    } finally {
      this.#copyOut();
    }
  }
}

/** @type {WeakMap<object, Realm>} */
const realms = new WeakMap();

/** @param {Options} options @returns {Record<string, any>} */
function readOptions(options) {
  if (typeof options === 'string') return { filename: options };
  validateObject(options, 'options');
  for (const name of ['timeout', 'breakOnSigint', 'codeGeneration', 'microtaskMode']) {
    if (options[name]) throw ERR_UNSUPPORTED(`the vm option ${name}`);
  }
  return options;
}

/** @param {any} object */
function isContext(object) {
  validateObject(object, 'object', { allowArray: true });
  return realms.has(object);
}

/** @param {any} [object] */
function createContext(object = {}, options = {}) {
  readOptions(options);
  if (!isContext(object)) realms.set(object, new Realm(object));
  return object;
}

class Script {
  #source;
  #filename;

  /** @param {unknown} code @param {Options} [options] */
  constructor(code, options = {}) {
    const { filename = 'evalmachine.<anonymous>', lineOffset = 0 } = readOptions(options);
    this.#source = '\n'.repeat(Math.max(lineOffset, 0)) + prepare(`${code}`, 'script', filename);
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
    const realm = realms.get(context);
    if (!realm) throw ERR_INVALID_ARG_TYPE('contextifiedObject', 'vm.Context', context);
    return realm.run(this.#source, this.#filename);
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
  const script = new Script(`(function (${parameters.join(', ')}) {${code}\n})`, options);
  return options.parsingContext
    ? script.runInContext(options.parsingContext)
    : script.runInThisContext();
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
