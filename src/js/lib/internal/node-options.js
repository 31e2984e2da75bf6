'use strict';
// NODE_OPTIONS. It is set for Node, often for a whole container, so nothing in it stops a script:
// what eddy cannot honour, or load, it warns of.

const binding = require('binding:process');
const { applyFlags, startup } = require('./options');

/** Options that other modules look up in `startup.flags`: without a value, and with one. */
const SWITCHES = `--no-warnings --trace-warnings --no-deprecation --throw-deprecation
  --expose-gc`.split(/\s+/);
const SETTINGS = `--conditions --unhandled-rejections --input-type --disable-warning
  --max-http-header-size --dns-result-order`.split(/\s+/);

/** @type {Record<string, string>} */
const ALIASES = { '-r': '--require', '-C': '--conditions' };

/** Options that ask for what eddy does anyway. */
const ALREADY_SO = `--use-openssl-ca --use-system-ca --tls-min-v1.2 --tls-max-v1.3 --no-addons
  --experimental-modules --experimental-json-modules --experimental-top-level-await
  --experimental-import-meta-resolve --experimental-require-module --experimental-detect-module
  --experimental-fetch --experimental-worker --experimental-abortcontroller
  --experimental-global-webcrypto --no-node-snapshot`.split(/\s+/);

/** @type {Record<string, RegExp>} */
const VALID = {
  '--unhandled-rejections': /^(throw|strict|warn|warn-with-error-code|none)$/,
  '--input-type': /^(commonjs|module)$/,
  '--dns-result-order': /^(verbatim|ipv[46]first)$/,
  '--max-old-space-size': /^[1-9]\d{0,8}$/,
  '--max-http-header-size': /^[1-9]\d{0,8}$/,
  '--stack-trace-limit': /^\d+$/,
};

/**
 * As on Node, spaces divide, double quotes join, and inside those a backslash escapes.
 * @param {string} text @returns {string[] | null} null if a quote is not closed
 */
function splitWords(text) {
  const quoted = /"((?:\\.|[^"\\])*)"/gs;
  if (text.replace(quoted, '').includes('"')) return null;
  const words = text.match(/(?:"(?:\\.|[^"\\])*"|[^\s"])+/gs) ?? [];
  return words.map((word) => word.replace(quoted, (_, inside) => inside.replace(/\\(.)/gs, '$1')));
}

/** @param {string[]} words @returns {{name: string, value?: string}[]} */
function toOptions(words) {
  const options = [];
  for (let i = 0; i < words.length; i++) {
    const [, given, joined] = /** @type {string[]} */ (/^([^=]*)(?:=(.*))?$/s.exec(words[i]));
    const takesNext = joined === undefined && words[i + 1]?.startsWith('-') === false;
    const name = ALIASES[given] ?? given.replaceAll('_', '-');
    options.push({ name, value: takesNext ? words[++i] : joined });
  }
  return options;
}

/**
 * @param {string} text
 * @returns {{requires: string[], imports: string[]}} what is to be loaded first
 */
function apply(text) {
  /** @type {{requires: string[], imports: string[]}} */
  const preloads = { requires: [], imports: [] };
  /** @type {string[]} */
  const flags = [];
  const ignored = [];
  /** @type {Record<string, (value: string) => unknown>} */
  const actions = {
    '--require': (value) => preloads.requires.push(value),
    '--import': (value) => preloads.imports.push(value),
    '--max-old-space-size': (value) => binding.limitObjects(Number(value) * 2 ** 20),
    '--stack-trace-limit': (value) => (Error.stackTraceLimit = Number(value)),
    '--title': (value) => (process.title = value),
  };
  const words = splitWords(text);
  for (const { name, value } of toOptions(words ?? [])) {
    const hasValue = Boolean(value) && (VALID[name]?.test(`${value}`) ?? true);
    if (SWITCHES.includes(name) && value === undefined) flags.push(name);
    else if (SETTINGS.includes(name) && hasValue) flags.push(`${name}=${value}`);
    else if (Object.hasOwn(actions, name) && hasValue) actions[name](`${value}`);
    else if (!ALREADY_SO.includes(name)) ignored.push(value === undefined ? name : `${name}=${value}`);
  }
  // Of two values the later counts, which is the command line's.
  startup.flags = [...flags, ...startup.flags];
  applyFlags();
  if (startup.isWorker) return preloads; // the main thread has warned
  if (!words) warn('NODE_OPTIONS, which has an unclosed quote');
  if (ignored.length > 0) warn(`${ignored.join(' ')} in NODE_OPTIONS`);
  return preloads;
}

/** @param {string} what */
const warn = (what) => require('./warnings').warnIgnored(what);

/** @param {string} request @param {any} error */
function warnOfFailedPreload(request, error) {
  const [reason] = String(error?.message ?? error).split('\n');
  warn(`${request} in NODE_OPTIONS, which failed to load: ${reason}`);
}

/**
 * @param {string} text @param {(request: string) => unknown} requireFirst
 * @returns {import('./main').Import[]}
 */
function obey(text, requireFirst) {
  const { requires, imports } = apply(text);
  for (const request of requires) {
    try {
      requireFirst(request);
    } catch (error) {
      warnOfFailedPreload(request, error);
    }
  }
  return imports.map((specifier) => ({
    specifier,
    failed: (error) => warnOfFailedPreload(specifier, error),
  }));
}

module.exports = { obey };
