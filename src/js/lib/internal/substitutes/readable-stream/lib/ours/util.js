'use strict';
// What readable-stream's files ask of their host. The original loads Blob and AbortController.

/** @param {Function} callback */
function once(callback) {
  let called = false;
  /** @this {unknown} @param {unknown[]} args */
  return function (...args) {
    if (called) return;
    called = true;
    Reflect.apply(callback, this, args);
  };
}

module.exports = {
  kEmptyObject: Object.freeze({}),
  once,
  createDeferredPromise: () => Promise.withResolvers(),
  inspect: (/** @type {unknown[]} */ ...args) => require('node:util').inspect(...args),
  debuglog: () => () => {},
  deprecate: (/** @type {Function} */ method) => method,
  addAbortListener: (/** @type {unknown} */ signal, /** @type {Function} */ listener) =>
    require('node:events').addAbortListener(signal, listener),
  AbortSignalAny: (/** @type {unknown[]} */ signals) =>
    /** @type {any} */ (globalThis).AbortSignal.any(signals),
};
