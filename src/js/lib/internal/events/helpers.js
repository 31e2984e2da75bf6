'use strict';
// The functions of the events module, which work on an EventEmitter and an EventTarget alike.

const EventEmitter = require('../../events');
const { AbortError, ERR_INVALID_ARG_TYPE } = require('../errors');
const validators = require('../validators');

/** An EventTarget has a method under this key that returns its listeners of one type. */
const LISTENERS = Symbol.for('eddy.eventTarget.listeners');
const MAX_LISTENERS = Symbol.for('eddy.eventTarget.maxListeners');
const EITHER = ['EventEmitter', 'EventTarget'];

/**
 * @param {any} source
 * @param {string | symbol} name
 * @param {Function} listener
 * @returns {() => void}
 */
function listen(source, name, listener, once = false) {
  if (typeof source?.on === 'function') {
    source[once ? 'once' : 'on'](name, listener);
    return () => source.removeListener(name, listener);
  }
  if (typeof source?.addEventListener !== 'function') {
    throw ERR_INVALID_ARG_TYPE('emitter', 'EventEmitter', source);
  }
  source.addEventListener(name, listener, { once });
  return () => source.removeEventListener(name, listener);
}

/** @param {{reason: unknown}} signal */
const abortError = (signal) => new AbortError(undefined, { cause: signal.reason });

/** @param {any} options @returns {any} its signal */
function liveSignal(options) {
  validators.validateObject(options, 'options');
  const { signal } = options;
  validators.validateAbortSignal(signal, 'options.signal');
  if (signal?.aborted) throw abortError(signal);
  return signal;
}

/** @param {any} source @param {string | symbol} name @returns {Promise<unknown[]>} */
async function once(source, name, options = {}) {
  const signal = liveSignal(options);
  return new Promise((resolve, reject) => {
    /** @param {Function} settle @param {unknown} value */
    const end = (settle, value) => {
      for (const stop of stops) stop();
      settle(value);
    };
    const stops = [
      listen(source, name, (/** @type {unknown[]} */ ...args) => end(resolve, args), true),
    ];
    if (name !== 'error' && typeof source.once === 'function') {
      stops.push(
        listen(source, 'error', (/** @type {unknown} */ error) => end(reject, error), true),
      );
    }
    if (signal) stops.push(listen(signal, 'abort', () => end(reject, abortError(signal)), true));
  });
}

/** @param {any} source @param {string | symbol} name @param {any} [options] */
function on(source, name, options = {}) {
  const signal = liveSignal(options);
  const high = options.highWaterMark ?? options.highWatermark ?? Number.MAX_SAFE_INTEGER;
  const low = options.lowWaterMark ?? options.lowWatermark ?? 1;
  validators.validateInteger(high, 'options.highWaterMark', 1);
  validators.validateInteger(low, 'options.lowWaterMark', 1);

  /** @type {unknown[][]} */
  const events = [];
  /** @type {{resolve: Function, reject: Function}[]} */
  const readers = [];
  /** @type {{error: unknown} | undefined} */
  let failure;
  let taken = 0;
  let paused = false;
  let closed = false;

  function close() {
    for (const stop of stops.splice(0)) stop();
    closed = true;
    for (const reader of readers.splice(0)) reader.resolve({ value: undefined, done: true });
    return Promise.resolve({ value: undefined, done: true });
  }

  /** @param {unknown} error */
  function fail(error) {
    if (readers.length > 0) readers.shift()?.reject(error);
    else failure = { error };
    close();
  }

  /** @param {unknown[]} value */
  function push(...value) {
    if (readers.length > 0) return void readers.shift()?.resolve({ value, done: false });
    if (events.push(value) - taken > high && !paused) {
      paused = true;
      source.pause();
    }
  }

  function take() {
    const value = events[taken++];
    if (taken * 2 >= events.length) [, taken] = [events.splice(0, taken), 0];
    if (paused && events.length - taken < low) {
      paused = false;
      source.resume();
    }
    return value;
  }

  const stops = [listen(source, name, push)];
  if (name !== 'error' && typeof source.on === 'function')
    stops.push(listen(source, 'error', fail));
  for (const event of options.close ?? []) stops.push(listen(source, event, close));
  if (signal) stops.push(listen(signal, 'abort', () => fail(abortError(signal)), true));

  return {
    next() {
      if (events.length > 0) return Promise.resolve({ value: take(), done: false });
      if (failure) {
        const { error } = failure;
        failure = undefined;
        return Promise.reject(error);
      }
      return closed ? close() : new Promise((resolve, reject) => readers.push({ resolve, reject }));
    },
    return: close,
    /** @param {unknown} error */
    throw(error) {
      if (!(error instanceof Error))
        throw ERR_INVALID_ARG_TYPE('EventEmitter.AsyncIterator', 'Error', error);
      fail(error);
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

/** @param {any} signal @param {Function} listener */
function addAbortListener(signal, listener) {
  validators.validateAbortSignal(signal ?? null, 'signal');
  validators.validateFunction(listener, 'listener');
  if (signal.aborted) queueMicrotask(() => listener());
  const stop = signal.aborted ? () => {} : listen(signal, 'abort', listener, true);
  return { [Symbol.dispose]: stop };
}

/** @param {any} source @param {string | symbol} name @returns {Function[]} */
function getEventListeners(source, name) {
  if (typeof source?.listeners === 'function') return source.listeners(name);
  if (source?.[LISTENERS]) return source[LISTENERS](name);
  throw ERR_INVALID_ARG_TYPE('emitter', EITHER, source);
}

/** @param {any} source @returns {number} */
function getMaxListeners(source) {
  if (typeof source?.getMaxListeners === 'function') return source.getMaxListeners();
  if (source?.[LISTENERS]) return source[MAX_LISTENERS] ?? EventEmitter.defaultMaxListeners;
  throw ERR_INVALID_ARG_TYPE('emitter', EITHER, source);
}

/** @param {number} limit @param {any[]} sources */
function setMaxListeners(limit = EventEmitter.defaultMaxListeners, ...sources) {
  validators.validateNumber(limit, 'setMaxListeners', 0);
  if (sources.length === 0) EventEmitter.defaultMaxListeners = limit;
  for (const source of sources) {
    if (source?.[LISTENERS]) source[MAX_LISTENERS] = limit;
    else if (typeof source?.setMaxListeners === 'function') source.setMaxListeners(limit);
    else throw ERR_INVALID_ARG_TYPE('eventTargets', EITHER, source);
  }
}

module.exports = {
  once,
  on,
  addAbortListener,
  getEventListeners,
  getMaxListeners,
  setMaxListeners,
};
