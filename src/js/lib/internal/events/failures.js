'use strict';
// What an EventEmitter does when something goes wrong.

const { defineError } = require('../errors');

const REJECTION = Symbol.for('nodejs.rejection');
const ERR_UNHANDLED_ERROR = defineError('ERR_UNHANDLED_ERROR', Error, (text) =>
  text === undefined ? 'Unhandled error.' : `Unhandled error. (${text})`,
);

/** @param {unknown} value @returns {Error} what to throw for an error event without a listener */
function unhandledError(value) {
  if (value instanceof Error) return value;
  let text = value;
  try {
    text = require('node:util').inspect(value);
  } catch {
    // The value's own text will do.
  }
  return Object.assign(ERR_UNHANDLED_ERROR(text), { context: value });
}

/**
 * @param {object} emitter
 * @param {string | symbol} type
 * @param {number} count
 * @param {number} limit
 */
function warnOfLeak(emitter, type, count, limit) {
  const warning = new Error(
    `Possible EventEmitter memory leak detected. ${count} ${String(type)} listeners added to ` +
      `${require('node:util').inspect(emitter, { depth: -1 })}. MaxListeners is ${limit}. ` +
      'Use emitter.setMaxListeners() to increase limit',
  );
  process.emitWarning(
    Object.assign(warning, { name: 'MaxListenersExceededWarning', emitter, type, count }),
  );
}

/**
 * Under captureRejections, turns the rejection of what a listener returned into an error event.
 * @param {any} emitter @param {any} result @param {string | symbol} name @param {unknown[]} args
 * @param {symbol} capture the key of the emitter's setting
 */
function watch(emitter, result, name, args, capture) {
  /** @param {unknown} error */
  const report = (error) => {
    if (typeof emitter[REJECTION] === 'function')
      return void emitter[REJECTION](error, name, ...args);
    // An error listener that rejects must not be called again for that.
    const before = emitter[capture];
    emitter[capture] = false;
    try {
      emitter.emit('error', error);
    } finally {
      emitter[capture] = before;
    }
  };
  try {
    const { then } = result;
    if (typeof then !== 'function') return;
    then.call(result, undefined, (/** @type {unknown} */ error) => process.nextTick(report, error));
  } catch (error) {
    emitter.emit('error', error);
  }
}

module.exports = { unhandledError, warnOfLeak, watch };
