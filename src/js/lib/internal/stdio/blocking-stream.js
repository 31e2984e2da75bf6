'use strict';
// Output that is written before write() returns, so that no exit can cut it short.

const { write: writeText } = require('binding:process');
const { Writable } = require('node:stream');
const { isUtf8, toBytes } = require('../fs/arguments');
const { IS_TRANSPARENT } = require('./state');

/**
 * @param {number} fd
 * @param {any} chunk
 * @param {string} encoding
 * @returns {number} 0 or minus errno
 */
function writeChunk(fd, chunk, encoding) {
  if (typeof chunk === 'string' && isUtf8(encoding)) return writeText(fd, chunk);
  try {
    require('binding:fs').write(null, fd, -1, toBytes(chunk, encoding));
    return 0;
  } catch (/** @type {any} */ error) {
    return error.errno;
  }
}

/** @this {any} @param {number} fd */
function BlockingStream(fd) {
  Writable.call(this, { decodeStrings: false });
  this.fd = fd;
  this.readable = false;
}
Object.setPrototypeOf(BlockingStream, Writable);
Object.setPrototypeOf(BlockingStream.prototype, Writable.prototype);

/**
 * @this {any}
 * @param {unknown} chunk
 * @param {string} encoding
 * @param {(error?: Error) => void} done
 */
function _write(chunk, encoding, done) {
  const status = writeChunk(this.fd, chunk, encoding);
  done(status < 0 ? require('../system-errors').errnoError(status, 'write') : undefined);
}

/** @param {any} stream @returns {boolean} whether its queue has nothing to add to a write */
function isIdle(stream) {
  const state = stream._writableState;
  const busy = state.length || state.corked || state.ending || state.errored || state.destroyed;
  return !busy && state.defaultEncoding === 'utf8' && stream._write === _write;
}

/**
 * Plain text skips the queue, which costs more than the system call.
 * @this {any} @param {unknown} chunk @param {unknown} [encoding] @param {unknown} [callback]
 */
function write(chunk, encoding, callback) {
  if (typeof chunk !== 'string' || encoding || callback || !isIdle(this)) {
    return Writable.prototype.write.call(this, chunk, encoding, callback);
  }
  const status = writeText(this.fd, chunk);
  if (status < 0) this.destroy(require('../system-errors').errnoError(status, 'write'));
  return status === 0;
}

/** @type {Record<PropertyKey, unknown> & ThisType<any>} */
const METHODS = {
  _write,
  write,
  [IS_TRANSPARENT]() {
    // With a listener, a failure of console.log() must reach it.
    return this.write === write && isIdle(this) && !this._events.error;
  },
  destroySoon: Writable.prototype.destroy,
  // No write is ever pending, so there is nothing to keep the loop alive.
  ref() {
    return this;
  },
  unref() {
    return this;
  },
};
Object.assign(BlockingStream.prototype, METHODS);

module.exports = { BlockingStream };
