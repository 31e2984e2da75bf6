'use strict';
// fromWeb() and toWeb() of Readable, Writable and Duplex.

const { Duplex, Readable, Writable, destroy, finished } = require('node:stream');
const { ReadableStream, WritableStream } = require('node:stream/web');
const { AbortError, ERR_INVALID_ARG_TYPE } = require('../errors');
const { validateObject } = require('../validators');

/** @typedef {(error?: unknown) => void} Done */

/** Calls `done` outside the promise, so that what it throws is not a rejection.
 * @param {Promise<unknown>} promise @param {Done} done */
function thenCall(promise, done) {
  promise.then(
    () => process.nextTick(done),
    (error) => process.nextTick(done, error ?? new AbortError()),
  );
}

/** @param {any} web @param {string} name @param {() => any} own gives the Node stream */
function readingFrom(web, name, own) {
  if (!(web instanceof ReadableStream)) throw ERR_INVALID_ARG_TYPE(name, 'ReadableStream', web);
  const reader = web.getReader();
  /** @param {unknown} error */
  const fail = (error) => own().destroy(error);
  reader.closed.catch(fail);
  return {
    read() {
      reader
        .read()
        .then((/** @type {any} */ next) => own().push(next.done ? null : next.value))
        .catch(fail);
    },
    stop: (/** @type {unknown} */ error) => reader.cancel(error),
  };
}

/** @param {any} web @param {string} name @param {() => any} own gives the Node stream */
function writingTo(web, name, own) {
  if (!(web instanceof WritableStream)) throw ERR_INVALID_ARG_TYPE(name, 'WritableStream', web);
  const writer = web.getWriter();
  writer.closed.catch((/** @type {unknown} */ error) => own().destroy(error));
  return {
    /** @param {unknown} chunk @param {string} _encoding @param {Done} done */
    write: (chunk, _encoding, done) =>
      thenCall(
        writer.ready.then(() => writer.write(chunk)),
        done,
      ),
    final: (/** @type {Done} */ done) => thenCall(writer.close(), done),
    stop: (/** @type {unknown} */ error) => (error ? writer.abort(error) : writer.close()),
  };
}

/** @param {any} Class @param {any} options @param {(own: () => any) => any[]} getSides */
function fromWeb(Class, options, getSides) {
  validateObject(options, 'options');
  const sides = getSides(() => stream);
  /** @type {any} */
  const stream = new Class({
    allowHalfOpen: false,
    ...options,
    ...Object.assign({}, ...sides),
    /** @param {unknown} error @param {Done} done */
    destroy: (error, done) =>
      thenCall(Promise.allSettled(sides.map((side) => side.stop(error))), () => done(error)),
  });
  return stream;
}

/** @param {unknown} web */
const readableFromWeb = (web, options = {}) =>
  fromWeb(Readable, options, (own) => [readingFrom(web, 'readableStream', own)]);

/** @param {unknown} web */
const writableFromWeb = (web, options = {}) =>
  fromWeb(Writable, options, (own) => [writingTo(web, 'writableStream', own)]);

/** @param {any} pair */
function duplexFromWeb(pair, options = {}) {
  validateObject(pair, 'pair');
  return fromWeb(Duplex, options, (own) => [
    readingFrom(pair.readable, 'pair.readable', own),
    writingTo(pair.writable, 'pair.writable', own),
  ]);
}

/** @param {any} error @returns {unknown} as the web names it */
const webError = (error) =>
  error.code === 'ERR_STREAM_PREMATURE_CLOSE' ? new AbortError(undefined, { cause: error }) : error;

/** @param {any} stream @param {{strategy?: object}} [options] */
function readableToWeb(stream, options = {}) {
  if (typeof stream?._readableState !== 'object') {
    throw ERR_INVALID_ARG_TYPE('streamReadable', 'stream.Readable', stream);
  }
  const objects = stream.readableObjectMode;
  const size = objects ? undefined : (/** @type {any} */ chunk) => chunk.length;
  let cancelled = false;
  const source = {
    /** @param {any} controller */
    start(controller) {
      stream.pause().on('data', (/** @type {any} */ chunk) => {
        if (cancelled) return;
        // A copy, as a Buffer may share its memory and the reader may transfer it.
        controller.enqueue(!objects && chunk instanceof Uint8Array ? new Uint8Array(chunk) : chunk);
        if (controller.desiredSize <= 0) stream.pause();
      });
      finished(stream, { writable: false }, (/** @type {unknown} */ error) => {
        if (error) controller.error(webError(error));
        else if (!cancelled) controller.close();
      });
    },
    pull: () => void stream.resume(),
    /** @param {unknown} reason */
    cancel(reason) {
      cancelled = true;
      destroy(stream, reason);
    },
  };
  return new ReadableStream(
    source,
    options.strategy ?? { highWaterMark: stream.readableHighWaterMark, size },
  );
}

/** @param {any} stream */
function writableToWeb(stream) {
  if (typeof stream?.write !== 'function' || typeof stream.on !== 'function') {
    throw ERR_INVALID_ARG_TYPE('streamWritable', 'stream.Writable', stream);
  }
  /**
   * @type {PromiseWithResolvers<void> | undefined} a write or the close, which come one at a time
   */
  let waiting;
  const wait = () => (waiting = Promise.withResolvers()).promise;
  const sink = {
    /** @param {any} controller */
    start(controller) {
      stream.on('drain', () => waiting?.resolve());
      finished(stream, { readable: false }, (/** @type {unknown} */ error) => {
        if (!error) return waiting?.resolve();
        waiting?.reject(webError(error));
        controller.error(webError(error));
      });
    },
    write: (/** @type {unknown} */ chunk) => (stream.write(chunk) ? undefined : wait()),
    close: () => (stream.writableEnded ? undefined : (stream.end(), wait())),
    abort: (/** @type {unknown} */ reason) => destroy(stream, reason),
  };
  return new WritableStream(sink, { highWaterMark: stream.writableHighWaterMark });
}

/** @param {any} stream */
const duplexToWeb = (stream) => ({
  readable: readableToWeb(stream),
  writable: writableToWeb(stream),
});

module.exports = {
  readableFromWeb,
  writableFromWeb,
  duplexFromWeb,
  readableToWeb,
  writableToWeb,
  duplexToWeb,
};
