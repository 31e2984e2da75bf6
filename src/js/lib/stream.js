'use strict';
// Assembles readable-stream's parts, so that a script loads only those that it uses.

const { Stream } = require('readable-stream/lib/internal/streams/legacy');
const { Buffer } = require('node:buffer');
const { defineLazy } = require('./internal/lazy');

module.exports = Stream;

const Readable = require('readable-stream/lib/internal/streams/readable');
const Writable = require('readable-stream/lib/internal/streams/writable');
const Duplex = require('readable-stream/lib/internal/streams/duplex');
const finished = require('readable-stream/lib/internal/streams/end-of-stream');
const state = require('readable-stream/lib/internal/streams/state');
const utils = require('readable-stream/lib/internal/streams/utils');

const promises = () => require('./stream/promises');
const adapters = () => require('./internal/streams/web-adapters');

/** @param {Function} method @param {'pipeline' | 'finished'} name */
function withPromiseForm(method, name) {
  const promisified = { enumerable: true, get: () => promises()[name] };
  return Object.defineProperty(method, Symbol.for('nodejs.util.promisify.custom'), promisified);
}

/** @param {object} [options] @returns {unknown[]} */
const duplexPair = (options) => require('./internal/streams/duplex-pair').duplexPair(options);

Object.assign(Stream, {
  isDestroyed: utils.isDestroyed,
  isDisturbed: utils.isDisturbed,
  isErrored: utils.isErrored,
  isReadable: utils.isReadable,
  isWritable: utils.isWritable,
  Readable,
  Writable,
  Duplex,
  duplexPair,
  addAbortSignal: require('readable-stream/lib/internal/streams/add-abort-signal').addAbortSignal,
  finished: withPromiseForm(finished, 'finished'),
  destroy: require('readable-stream/lib/internal/streams/destroy').destroyer,
  setDefaultHighWaterMark: state.setDefaultHighWaterMark,
  getDefaultHighWaterMark: state.getDefaultHighWaterMark,
  Stream,
  _isArrayBufferView: ArrayBuffer.isView,
  _isUint8Array: ArrayBuffer.isView,
  _uint8ArrayToBuffer: (/** @type {ArrayBufferView} */ view) =>
    Buffer.from(view.buffer, view.byteOffset, view.byteLength),
});
defineLazy(Stream, 'Transform', () => require('readable-stream/lib/internal/streams/transform'));
defineLazy(Stream, 'PassThrough', () =>
  require('readable-stream/lib/internal/streams/passthrough'),
);
defineLazy(Stream, 'compose', () => require('readable-stream/lib/internal/streams/compose'));
defineLazy(Stream, 'pipeline', () =>
  withPromiseForm(require('readable-stream/lib/internal/streams/pipeline').pipeline, 'pipeline'),
);
defineLazy(Stream, 'promises', promises);

// Unlike a Readable's, this one also fails the writes that wait.
Duplex.prototype.destroy = Writable.prototype.destroy;

/** @this {any} */
Writable.prototype[Symbol.asyncDispose] = async function () {
  const { AbortError } = require('./internal/errors');
  const own = this.destroyed || this.writableFinished ? null : new AbortError();
  const error = await new Promise((resolve) => finished(this.destroy(own), resolve));
  if (error && error !== own) throw error;
};

/** @param {string} name @returns {Function} the method that applies that operator */
function operator(name) {
  const all = require('readable-stream/lib/internal/streams/operators');
  const apply = all.streamReturningOperators[name];
  if (!apply) return all.promiseReturningOperators[name];
  return {
    /** @param {unknown[]} args */
    [name](...args) {
      return Readable.from(Reflect.apply(apply, this, args));
    },
  }[name];
}

const OPERATORS =
  'asIndexedPairs drop filter flatMap map take compose every forEach reduce toArray some find';
for (const name of OPERATORS.split(' ')) {
  defineLazy(Readable.prototype, name, () => operator(name), false);
}

for (const Class of [Readable, Writable, Duplex]) {
  defineLazy(Class, 'fromWeb', () => Reflect.get(adapters(), `${Class.name.toLowerCase()}FromWeb`));
  defineLazy(Class, 'toWeb', () => Reflect.get(adapters(), `${Class.name.toLowerCase()}ToWeb`));
}
