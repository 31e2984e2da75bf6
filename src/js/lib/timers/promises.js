'use strict';

const { AbortError, ERR_ILLEGAL_CONSTRUCTOR, ERR_INVALID_THIS } = require('../internal/errors');
const validators = require('../internal/validators');
const timers = require('binding:timers');

/** @typedef {{signal?: any, ref?: boolean}} Options */

/** @param {number | undefined} delay @param {Options} options */
function validate(delay, options) {
  if (delay !== undefined) validators.validateNumber(delay, 'delay');
  validators.validateObject(options, 'options');
  validators.validateAbortSignal(options.signal, 'options.signal');
  if (options.ref !== undefined) validators.validateBoolean(options.ref, 'options.ref');
  if (options.signal?.aborted) throw abortError(options.signal);
}

/** @param {{reason: unknown}} signal */
const abortError = (signal) => new AbortError(undefined, { cause: signal.reason });

/**
 * @template T
 * @param {(resolve: (value: T) => void) => any} start
 * @param {(timer: any) => void} clear
 * @param {number | undefined} delay
 * @param {Options} options
 * @returns {Promise<T>}
 */
function wait(start, clear, delay, options) {
  /** @type {(() => void) | undefined} */
  let onAbort;
  const promise = new Promise((resolve, reject) => {
    validate(delay, options);
    const { signal, ref } = options;
    const timer = start(resolve);
    if (ref === false) timer.unref();
    if (!signal) return;
    onAbort = () => {
      clear(timer);
      reject(abortError(signal));
    };
    signal.addEventListener('abort', onAbort);
  });
  return onAbort
    ? promise.finally(() => options.signal.removeEventListener('abort', onAbort))
    : promise;
}

/** @param {number} [delay] @param {unknown} [value] @param {Options} [options] */
function setTimeout(delay, value, options = {}) {
  const start = (/** @type {Function} */ resolve) => timers.setTimeout(resolve, delay, value);
  return wait(start, timers.clearTimeout, delay, options);
}

/** @param {unknown} [value] @param {Options} [options] */
function setImmediate(value, options = {}) {
  const start = (/** @type {Function} */ resolve) => timers.setImmediate(resolve, value);
  return wait(start, timers.clearImmediate, undefined, options);
}

/** @param {number} [delay] @param {unknown} [value] @param {Options} [options] */
async function* setInterval(delay, value, options = {}) {
  validate(delay, options);
  const { signal, ref } = options;
  let due = 0;
  let wake = () => {};
  require('binding:loop').markSite();
  const interval = timers.setInterval(() => {
    due++;
    wake();
  }, delay);
  if (ref === false) interval.unref();
  const onAbort = () => {
    timers.clearInterval(interval);
    wake();
  };
  signal?.addEventListener('abort', onAbort);
  try {
    while (!signal?.aborted) {
      if (due === 0) await new Promise((resolve) => (wake = () => resolve(undefined)));
      for (; due > 0; due--) yield value;
    }
    throw abortError(signal);
  } finally {
    timers.clearInterval(interval);
    signal?.removeEventListener('abort', onAbort);
  }
}

class Scheduler {
  constructor() {
    throw ERR_ILLEGAL_CONSTRUCTOR();
  }

  yield() {
    if (this !== scheduler) throw ERR_INVALID_THIS('Scheduler');
    return setImmediate();
  }

  /** @param {number} delay @param {Options} [options] */
  wait(delay, options) {
    if (this !== scheduler) throw ERR_INVALID_THIS('Scheduler');
    return setTimeout(delay, undefined, options);
  }
}

/** @type {Scheduler} */
const scheduler = Object.create(Scheduler.prototype);

module.exports = { setTimeout, setImmediate, setInterval, scheduler };
