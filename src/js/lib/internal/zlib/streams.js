'use strict';
// The Transform streams of zlib. Their work runs on the pool.

const { Transform, finished } = require('node:stream');
const { Buffer } = require('../../buffer');
const { Codec, inRange } = require('./codec');
const { constants } = require('./constants');

const CODEC = Symbol('codec');
/** Set on the empty chunk that flush() writes, so that it keeps its place among the data. */
const FLUSH = Symbol('flush');
/** Set on such a chunk to a function to call as soon as it is flushed. */
const AFTER = Symbol('after');
/** Goes on with a write whose output the reader was not ready for. */
const RESUME = Symbol('resume');
/** The codec copies its input, and keeps that for as long as the reader lags. */
const SLICE_SIZE = 256 * 1024;

/**
 * Works through what the codec has been fed.
 * @param {any} stream @param {Function} callback of the write
 * @param {Function} next is called instead if the codec can take more
 */
function pump(stream, callback, next) {
  /** @type {InstanceType<typeof Codec>} */
  const codec = stream[CODEC];
  codec.handle.step(
    codec.chunkSize,
    (/** @type {unknown} */ failed, /** @type {import('./codec').Step} */ step) => {
      if (stream.destroyed) return callback();
      const error = failed ?? codec.account(step);
      if (error) return stream.destroy(error);
      const wanted = step.output.length === 0 || stream.push(step.output);
      if (stream.destroyed) return callback();
      if (step.output.length < codec.chunkSize) {
        if (step.unread === 0) return next();
        // What follows the end of the compressed data is not ours to read.
        stream.push(null);
        return callback();
      }
      if (wanted) return pump(stream, callback, next);
      stream[RESUME] = () => pump(stream, callback, next);
    },
  );
}

/** @param {any} stream @param {Uint8Array} bytes @param {number} flush @param {Function} callback */
function feedInSlices(stream, bytes, flush, callback) {
  if (bytes.length <= SLICE_SIZE) {
    stream[CODEC].feed(bytes, flush);
    return pump(stream, callback, callback);
  }
  const rest = bytes.subarray(SLICE_SIZE);
  const { length } = rest;
  stream[CODEC].feed(bytes.subarray(0, SLICE_SIZE), constants.Z_NO_FLUSH); // the same for Brotli
  pump(stream, callback, () => {
    if (rest.length >= length) return feedInSlices(stream, rest, flush, callback);
    const message = 'The input was transferred or shrunk before it had been read';
    stream.destroy(Object.assign(new Error(message), { code: 'EFAULT' }));
    callback();
  });
}

/** @type {Record<string, any> & ThisType<any>} */
const methods = {
  __proto__: Transform.prototype,

  get bytesWritten() {
    return this[CODEC].consumed;
  },

  get bytesRead() {
    return this.bytesWritten;
  },

  get _closed() {
    return !this._handle;
  },

  /** @param {any} chunk @param {string} _encoding @param {Function} callback */
  _transform(chunk, _encoding, callback) {
    const codec = this[CODEC];
    const last = this.writableEnded && this.writableLength === chunk.length;
    feedInSlices(this, chunk, last ? codec.finishFlush : (chunk[FLUSH] ?? codec.flush), () => {
      if (!this.destroyed) chunk[AFTER]?.();
      callback();
    });
  },

  /** @param {Function} callback */
  _flush(callback) {
    this._transform(Buffer.alloc(0), 'buffer', callback);
  },

  /** As on Node, "finish" does not wait for the last output. @param {Function} callback */
  _final(callback) {
    callback();
  },

  /** @param {number} size */
  _read(size) {
    const resume = this[RESUME];
    this[RESUME] = undefined;
    if (resume) resume();
    else Transform.prototype._read.call(this, size);
  },

  /** @param {unknown} error @param {Function} callback */
  _destroy(error, callback) {
    this[CODEC].handle.close();
    this[RESUME] = undefined;
    this._handle = null;
    callback(error);
  },

  /**
   * Not documented, but tar and image packages call it.
   * @param {Uint8Array} chunk
   * @param {number} flush
   */
  _processChunk(chunk, flush) {
    return this[CODEC].runNow(chunk, flush);
  },

  /** @param {any} [kind] @param {Function} [callback] */
  flush(kind, callback) {
    if (typeof kind === 'function') [kind, callback] = [undefined, kind];
    kind ??= this[CODEC].brotli ? constants.BROTLI_OPERATION_FLUSH : constants.Z_FULL_FLUSH;
    if (!this.writableEnded)
      this.write(Object.assign(Buffer.alloc(0), { [FLUSH]: kind }), callback);
    else if (callback && this.writableFinished) process.nextTick(callback);
    else if (callback) this.once('end', callback);
  },

  /** @param {number} level @param {number} strategy @param {Function} [callback] */
  params(level, strategy, callback) {
    const settings = [
      inRange(level, 'level', -1, 9),
      inRange(strategy, 'strategy', 0, constants.Z_FIXED),
    ];
    // A write's callback runs after the next write has begun, so the change is made by the write.
    const apply = () => this[CODEC].tune(...settings);
    this.write(
      Object.assign(Buffer.alloc(0), { [FLUSH]: constants.Z_SYNC_FLUSH, [AFTER]: apply }),
      callback,
    );
  },

  reset() {
    if (!this._handle) throw new Error('zlib binding closed');
    this[CODEC].reset();
    this._handle = this[CODEC].handle;
  },

  /** @param {Function} [callback] */
  close(callback) {
    if (callback) finished(this, callback);
    this.destroy();
  },
};

/**
 * Old programs call these without `new`, or on their own objects.
 * @param {string} name
 * @param {number} mode
 */
function defineStream(name, mode) {
  /** @this {any} @param {Record<string, any>} [options] @returns {any} */
  function Stream(options) {
    if (!(this instanceof Stream)) return Reflect.construct(Stream, [options]);
    const codec = new Codec(mode, options ?? {});
    Transform.call(this, {
      ...options,
      flush: undefined,
      encoding: undefined,
      objectMode: false,
      writableObjectMode: false,
    });
    Object.assign(this, { [CODEC]: codec, _handle: codec.handle });
  }
  Object.setPrototypeOf(Stream.prototype, methods);
  return Object.defineProperty(Stream, 'name', { value: name });
}

/**
 * Returns the closed stream that the `info` option reports.
 * @param {Function} Stream
 * @param {unknown} codec
 */
function engineFor(Stream, codec) {
  return Object.assign(Reflect.construct(Stream, []).destroy(), { [CODEC]: codec });
}

module.exports = { defineStream, engineFor };
