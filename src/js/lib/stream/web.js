'use strict';
// expose: globalThis.ReadableStream globalThis.ReadableStreamDefaultReader
// expose: globalThis.ReadableStreamBYOBReader globalThis.ReadableStreamBYOBRequest
// expose: globalThis.ReadableByteStreamController globalThis.ReadableStreamDefaultController
// expose: globalThis.WritableStream globalThis.WritableStreamDefaultWriter
// expose: globalThis.WritableStreamDefaultController globalThis.TransformStream
// expose: globalThis.TransformStreamDefaultController globalThis.ByteLengthQueuingStrategy
// expose: globalThis.CountQueuingStrategy globalThis.TextEncoderStream globalThis.TextDecoderStream
// expose: globalThis.CompressionStream globalThis.DecompressionStream

/** @type {any} */
const polyfill = require('web-streams-polyfill');
const { defineLazy } = require('../internal/lazy');

/**
 * The polyfill has no hook for the end of a stream, so its state is watched.
 * @param {any} stream
 */
function whenClosed(stream) {
  const { promise, resolve, reject } = Promise.withResolvers();
  let state = '';
  /** @param {string} next */
  const set = (next) => {
    state = next;
    if (state === 'closed') resolve(undefined);
    // The error is stored after the state.
    if (state === 'errored') queueMicrotask(() => reject(stream._storedError));
  };
  set(stream._state);
  Object.defineProperty(stream, '_state', { get: () => state, set });
  return promise;
}

/** @type {WeakMap<object, {promise: Promise<unknown>}>} */
const endings = new WeakMap();

/** What finished(), addAbortSignal() and stream.isErrored() and the like look for. @type {any} */
const INTEROP = {
  get [Symbol.for('nodejs.webstream.isClosedPromise')]() {
    if (!endings.has(this)) endings.set(this, { promise: whenClosed(this) });
    return endings.get(this);
  },
  /** @param {unknown} error */
  [Symbol.for('nodejs.webstream.controllerErrorFunction')](error) {
    (this._readableStreamController ?? this._writableStreamController).error(error);
  },
  get [Symbol.for('nodejs.stream.disturbed')]() {
    return this._disturbed;
  },
  get [Symbol.for('nodejs.stream.errored')]() {
    return this._state === 'errored';
  },
  get [Symbol.for('nodejs.stream.readable')]() {
    return this._state === 'readable';
  },
  get [Symbol.for('nodejs.stream.writable')]() {
    return this._state === 'writable';
  },
};
for (const Class of [polyfill.ReadableStream, polyfill.WritableStream]) {
  Object.defineProperties(Class.prototype, Object.getOwnPropertyDescriptors(INTEROP));
}

module.exports = { ...polyfill };
for (const name of ['TextEncoder', 'TextDecoder', 'Compression', 'Decompression']) {
  const load = () =>
    /** @type {any} */ (require('../internal/streams/web-transforms'))[`${name}Stream`];
  defineLazy(module.exports, `${name}Stream`, load);
}
