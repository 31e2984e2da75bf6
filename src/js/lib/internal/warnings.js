'use strict';
// expose: process.emitWarning

const binding = require('binding:process');
const { ERR_INVALID_ARG_TYPE } = require('./errors');
const { flagValues, hasFlag } = require('./options');
const { validateString } = require('./validators');

/**
 * @param {any} warning a message or an Error
 * @param {any} [type] a name, or an object with type, code, ctor and detail
 * @param {any} [code]
 * @param {Function} [ctor] the stack starts below it
 */
function emitWarning(warning, type, code, ctor) {
  let detail;
  if (typeof type === 'function') [ctor, type, code] = [type, undefined, undefined];
  else if (type && typeof type === 'object' && !Array.isArray(type)) {
    ({ ctor, code, detail } = type);
    type = type.type || undefined;
  }
  if (type !== undefined) validateString(type, 'type');
  if (typeof code === 'function') [ctor, code] = [code, undefined];
  if (code !== undefined) validateString(code, 'code');
  if (typeof warning === 'string') {
    warning = Object.assign(new Error(warning), { name: type || 'Warning' });
    if (code !== undefined) warning.code = code;
    if (typeof detail === 'string') warning.detail = detail;
    Error.captureStackTrace(warning, ctor ?? emitWarning);
  } else if (!(warning instanceof Error)) {
    throw ERR_INVALID_ARG_TYPE('warning', ['Error', 'string'], warning);
  }
  const deprecation = warning.name === 'DeprecationWarning';
  if (deprecation && process.noDeprecation) return;
  const fatal = deprecation && process.throwDeprecation;
  process.nextTick(() => {
    if (fatal) throw warning;
    process.emit('warning', warning);
  });
}

/** The listener that every process starts with. @param {any} warning */
function print(warning) {
  if (!(warning instanceof Error) || hasFlag('--no-warnings')) return;
  if (process.env.NODE_NO_WARNINGS === '1') return;
  const { code, detail } = /** @type {any} */ (warning);
  if (flagValues('--disable-warning').some((each) => each === code || each === warning.name)) return;
  const summary = Error.prototype.toString.call(warning);
  const text = hasFlag('--trace-warnings') ? warning.stack : summary;
  const details = typeof detail === 'string' ? `\n${detail}` : '';
  binding.print(2, `(eddy:${process.pid}) ${code ? `[${code}] ` : ''}${text}${details}\n`);
}

/** @param {number} delay */
function timerOverflow(delay) {
  const message = `${delay} does not fit into a 32-bit signed integer.\nTimeout duration was set to 1.`;
  emitWarning(message, 'TimeoutOverflowWarning');
}

/** @type {Set<string>} */
const ignored = new Set();

/**
 * Says, once, that something of Node's has no effect. It is printed at once, and is no event, since
 * a listener written for Node might end the script for it.
 * @param {string} what
 */
function warnIgnored(what) {
  if (ignored.has(what)) return;
  ignored.add(what);
  print(Object.assign(new Error(`eddy ignores ${what}`), { name: 'UnsupportedWarning' }));
}

module.exports = { emitWarning, warnIgnored, print, timerOverflow };
