'use strict';
// util.deprecate() and util.debuglog().

const { validateString } = require('../validators');

/** @type {Set<string>} */
const warnedCodes = new Set();

/** @param {Function} original @param {string} message @param {string} [code] @returns {Function} */
function deprecate(original, message, code) {
  if (process.noDeprecation === true) return original;
  if (code !== undefined) validateString(code, 'code');
  let warned = false;

  /** @this {unknown} @param {unknown[]} args @returns {unknown} */
  function deprecated(...args) {
    if (!warned && !(code && warnedCodes.has(code))) {
      warned = true;
      if (code) warnedCodes.add(code);
      process.emitWarning(message, 'DeprecationWarning', code, deprecated);
    }
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  }
  Object.setPrototypeOf(deprecated, original);
  if (original.prototype) deprecated.prototype = original.prototype;
  return Object.defineProperty(deprecated, 'length', { value: original.length });
}

/** @param {string} section @returns {boolean} whether NODE_DEBUG names it */
function isWanted(section) {
  const patterns = (process.env.NODE_DEBUG ?? '').replace(/[^\w*,]/g, '\\$&').replaceAll('*', '.*');
  return patterns !== '' && new RegExp(`^(${patterns.replaceAll(',', '|')})$`, 'i').test(section);
}

/** @param {string} section @param {(log: Function) => void} [onFirstUse] */
function debuglog(section, onFirstUse) {
  const enabled = isWanted(section);

  /** @param {unknown[]} values */
  function log(...values) {
    const notify = onFirstUse;
    onFirstUse = undefined;
    if (typeof notify === 'function') notify(log);
    if (!enabled) return;
    const text = require('../inspect/format').formatValues(undefined, values);
    process.stderr.write(`${section.toUpperCase()} ${process.pid}: ${text}\n`);
  }
  return Object.assign(log, { enabled });
}

module.exports = { deprecate, debuglog };
