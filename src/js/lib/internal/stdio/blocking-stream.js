'use strict';
// Output that is written before write() returns, so that no exit can cut it short.

const { write: writeText } = require('binding:process');
const { Writable } = require('node:stream');
const { isUtf8 } = require('../fs/arguments');

/** @param {number} fd @param {any} chunk @param {string} encoding @returns {number} 0 or minus errno */
function writeChunk(fd, chunk, encoding) {
  if (typeof chunk === 'string' && isUtf8(encoding)) return writeText(fd, chunk.toWellFormed());
  try {
    require('binding:fs').write(null, fd, -1, require('../fs/arguments').toBytes(chunk, encoding));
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

/** @this {any} @param {unknown} chunk @param {string} encoding @param {(error?: Error) => void} done */
function _write(chunk, encoding, done) {
  const status = writeChunk(this.fd, chunk, encoding);
  done(status < 0 ? require('../system-errors').errnoError(status, 'write') : undefined);
}

/** @type {ThisType<any>} */
const METHODS = {
  _write,
  /** Plain text skips the queue, which costs more than the system call. @param {any[]} args */
  write(...args) {
    const state = this._writableState;
    const plain = args.length === 1 && typeof args[0] === 'string' && state.defaultEncoding === 'utf8';
    const idle = !(state.length || state.corked || state.ending || state.errored || state.destroyed);
    if (!plain || !idle || this._write !== _write) return Reflect.apply(Writable.prototype.write, this, args);
    const status = writeText(this.fd, args[0].toWellFormed());
    if (status < 0) this.destroy(require('../system-errors').errnoError(status, 'write'));
    return status === 0;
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
