'use strict';
// Output that goes to the binding before write() returns. Nothing waits in the Writable's own
// buffer, where an exit would lose it, so 'drain' and the callbacks follow the binding's queue.

const { print, queued } = require('binding:process');
const { Writable } = require('node:stream');
const { isUtf8, toBytes } = require('../fs/arguments');
const { IS_TRANSPARENT, streams } = require('./state');

const OUTLET = Symbol('outlet');

/** @param {any} stream @returns {import('./outlet').Outlet} */
function outletOf(stream) {
  if (stream[OUTLET]) return stream[OUTLET];
  const { Outlet, standardOutlet } = require('./outlet');
  const { fd } = stream;
  return (stream[OUTLET] =
    streams[fd] === stream ? standardOutlet(fd, stream) : new Outlet(fd, stream));
}

/** @this {any} @param {number} fd */
function OutputStream(fd) {
  Writable.call(this, { decodeStrings: false });
  this.fd = fd;
  this.readable = false;
}
Object.setPrototypeOf(OutputStream, Writable);
Object.setPrototypeOf(OutputStream.prototype, Writable.prototype);

/** @param {any} stream @param {number} status @returns {boolean} whether there is room for more */
function afterWrite(stream, status) {
  const outlet = outletOf(stream);
  outlet.afterWrite(status, false);
  outlet.owesDrain ||= status >= stream.writableHighWaterMark;
  return status > 0 && !outlet.owesDrain;
}

/**
 * @this {any}
 * @param {unknown} chunk
 * @param {string} encoding
 * @param {(error?: Error) => void} done
 */
function _write(chunk, encoding, done) {
  const isText = typeof chunk === 'string' && isUtf8(encoding);
  const status = print(this.fd, isText ? chunk : toBytes(chunk, encoding));
  if (status < 0) return done(outletOf(this).describeFailure(status));
  if (status > 0) {
    afterWrite(this, status);
    // Writable would emit 'drain' in the next tick.
    this[OUTLET].owesDrain ||= this._writableState.needDrain;
    this._writableState.needDrain = false;
  }
  done();
}

/** @param {any} stream @returns {boolean} whether the Writable has nothing to add to a write */
function isIdle(stream) {
  const state = stream._writableState;
  const busy = state.length || state.corked || state.ending || state.errored || state.destroyed;
  return !busy && state.defaultEncoding === 'utf8' && stream._write === _write;
}

/** @param {any} stream @param {unknown} chunk @param {unknown} encoding @param {any} callback */
function writeAndCallBack(stream, chunk, encoding, callback) {
  let isOut = false;
  const hasRoom = Writable.prototype.write.call(stream, chunk, encoding, (/** @type {any} */ error) =>
    error || isOut || !stream[OUTLET]?.isFlushing
      ? callback(error)
      : stream[OUTLET].whenWritten(callback),
  );
  isOut = !stream[OUTLET]?.isFlushing && stream._writableState.length === 0;
  return hasRoom;
}

/**
 * Plain text skips the Writable, which costs more than the system call.
 * @this {any} @param {unknown} chunk @param {unknown} [encoding] @param {unknown} [callback]
 */
function write(chunk, encoding, callback) {
  if (typeof chunk === 'string' && !encoding && !callback && isIdle(this)) {
    const status = print(this.fd, chunk);
    return status === 0 || afterWrite(this, status);
  }
  if (typeof encoding === 'function') [encoding, callback] = [undefined, encoding];
  const hasRoom =
    typeof callback === 'function'
      ? writeAndCallBack(this, chunk, encoding, callback)
      : Writable.prototype.write.call(this, chunk, encoding);
  return hasRoom && !this[OUTLET]?.owesDrain;
}

/** @type {Record<PropertyKey, unknown> & ThisType<any>} */
const METHODS = {
  _write,
  write,
  /** @param {(error?: Error) => void} done */
  _final(done) {
    outletOf(this).whenWritten(() => done());
  },
  /** @param {number} fd */
  [IS_TRANSPARENT](fd) {
    return this.fd === fd && this.write === write && isIdle(this);
  },
  get writableLength() {
    return this._writableState.length + queued(this.fd);
  },
  get writableNeedDrain() {
    return this._writableState.needDrain || Boolean(this[OUTLET]?.owesDrain);
  },
  destroySoon: Writable.prototype.destroy,
  // The process waits for what is queued in any case.
  ref() {
    return this;
  },
  unref() {
    return this;
  },
};
Object.defineProperties(OutputStream.prototype, Object.getOwnPropertyDescriptors(METHODS));

module.exports = { OutputStream };
