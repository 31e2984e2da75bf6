'use strict';
// ReadStream and WriteStream. They are plain functions that reach the file through the public fs
// object, because packages call them without `new` and patch that object.

const { Buffer } = require('node:buffer');
const { Readable, Writable, finished } = require('node:stream');
const fs = require('node:fs');
const { ERR_INVALID_ARG_TYPE, ERR_METHOD_NOT_IMPLEMENTED, ERR_OUT_OF_RANGE } = require('../errors');
const { codes } = require('../substitutes/readable-stream/lib/ours/errors');
const { validateBoolean, validateFunction, validateInteger } = require('../validators');
const { toDescriptor, toOptions, toPath } = require('./arguments');

/** @typedef {(error?: any, value?: any) => void} Done */

const FS = Symbol('kFs');
/** Set while a read or write is under way. A destroy leaves there what it has still to do. */
const BUSY = Symbol('kIsPerformingIO');

/** Returns the functions of fs that a stream needs, acting on a FileHandle. @param {any} handle */
function throughHandle(handle) {
  /** @param {string} method @param {string} [field] */
  const forward =
    (method, field) =>
    (/** @type {number} */ _fd, /** @type {any[]} */ ...args) => {
      const done = args.pop();
      handle[method](...args).then(
        (/** @type {any} */ result) =>
          process.nextTick(done, null, field && result[field], args[0]),
        (/** @type {unknown} */ error) => process.nextTick(done, error),
      );
    };
  return {
    read: forward('read', 'bytesRead'),
    write: forward('write', 'bytesWritten'),
    writev: forward('writev', 'bytesWritten'),
    fsync: forward('sync'),
    close: forward('close'),
  };
}

/**
 * @param {any} stream
 * @param {any} path
 * @param {any} given
 * @param {string} flags
 * @returns {any} options for the base class
 */
function setUp(stream, path, given, flags) {
  /** @type {Record<string, any>} */
  const options = {};
  const checked = toOptions(given);
  for (const key in checked) options[key] = checked[key];
  const { fd, start } = options;
  stream[FS] = options.fs || fs;
  stream[BUSY] = false;
  if (fd == null) {
    validateFunction(stream[FS].open, 'options.fs.open');
    Object.assign(stream, {
      fd: null,
      path: toPath(path),
      flags: options.flags ?? flags,
      mode: options.mode ?? 0o666,
    });
  } else if (typeof fd === 'number') {
    stream.fd = toDescriptor(fd);
  } else if (fd instanceof require('./file-handle').FileHandle) {
    if (options.fs) throw ERR_METHOD_NOT_IMPLEMENTED('FileHandle with fs');
    stream.fd = fd.fd;
    stream[FS] = throughHandle(fd);
  } else {
    throw ERR_INVALID_ARG_TYPE('options.fd', ['number', 'FileHandle'], fd);
  }
  options.autoDestroy = options.autoClose === undefined ? true : options.autoClose;
  if (options.autoDestroy) validateFunction(stream[FS].close, 'options.fs.close');
  if (start !== undefined) validateInteger(start, 'start', 0);
  stream.start = start;
  stream.pos = start;
  return options;
}

/** @param {any} stream @param {Function} Base @param {Record<string, any>} options */
function construct(stream, Base, options) {
  Reflect.apply(Base, stream, [options]);
  const handle = options.fd;
  if (typeof handle !== 'object' || !handle) return;
  const { LOCKS } = require('./file-handle');
  handle[LOCKS]++;
  stream.once('close', () => handle[LOCKS]--);
  handle.on('close', () => stream.close());
}

/** @this {any} @param {any} path @param {any} [given] @returns {any} */
function ReadStream(path, given) {
  if (!(this instanceof ReadStream)) return Reflect.construct(ReadStream, [path, given]);
  /** @type {any} */
  const stream = this;
  const options = setUp(stream, path, given, 'r');
  validateFunction(stream[FS].read, 'options.fs.read');
  const { start, end = Infinity } = options;
  if (end !== Infinity) validateInteger(end, 'end', 0);
  if (start > end) throw ERR_OUT_OF_RANGE('start', `<= "end" (here: ${end})`, start);
  stream.end = end;
  stream.bytesRead = 0;
  options.highWaterMark ??= 64 * 1024;
  construct(stream, Readable, options);
}

/** @this {any} @param {any} path @param {any} [given] @returns {any} */
function WriteStream(path, given) {
  if (!(this instanceof WriteStream)) return Reflect.construct(WriteStream, [path, given]);
  /** @type {any} */
  const stream = this;
  const options = setUp(stream, path, given, 'w');
  const { write, writev, fsync } = stream[FS];
  if (write || !writev) validateFunction(write, 'options.fs.write');
  if (writev) validateFunction(writev, 'options.fs.writev');
  else stream._writev = null;
  if (!write) stream._write = Writable.prototype._write;
  stream.flush = options.flush ?? false;
  validateBoolean(stream.flush, 'options.flush');
  if (stream.flush) validateFunction(fsync, 'options.fs.fsync');
  stream.bytesWritten = 0;
  options.decodeStrings = true;
  construct(stream, Writable, options);
  if (options.encoding) stream.setDefaultEncoding(options.encoding);
}

/** @param {any} stream @param {unknown} error @param {Done} done */
function closeFile(stream, error, done) {
  const { fd } = stream;
  if (typeof fd !== 'number') return done(error);
  /** @param {unknown} [earlier] */
  const close = (earlier) => {
    stream[FS].close(fd, (/** @type {unknown} */ failure) => done(failure || earlier || error));
    stream.fd = null;
  };
  if (stream.flush) stream[FS].fsync(fd, close);
  else close();
}

/**
 * Ends a read or write.
 * @param {any} stream
 * @param {unknown} error
 * @returns {boolean} whether to go on
 */
function idle(stream, error) {
  const waiting = stream[BUSY];
  stream[BUSY] = false;
  if (typeof waiting === 'function') waiting(error);
  return !stream.destroyed;
}

/**
 * Old code overrides open(), and emits "open" or "error".
 * @param {any} stream
 * @param {Done} done
 */
function openByOverride(stream, done) {
  const { emit } = stream;
  stream.emit = (/** @type {string} */ event, /** @type {unknown[]} */ ...args) => {
    if (event !== 'open' && event !== 'error') return emit.call(stream, event, ...args);
    stream.emit = emit;
    if (event === 'error') return done(args[0]);
    done();
    return emit.call(stream, event, ...args);
  };
  stream.open();
}

/** @type {Record<string, any> & ThisType<any>} */
const SHARED = {
  open() {
    const [name, code] = [this._readableState ? 'ReadStream' : 'WriteStream', 'DEP0135'];
    require('./operations').deprecated(code, `${name}.prototype.open() is deprecated`);
  },
  /** @param {Done} done */
  _construct(done) {
    if (typeof this.fd === 'number') return done();
    if (this.open !== SHARED.open) return openByOverride(this, done);
    this[FS].open(
      this.path,
      this.flags,
      this.mode,
      (/** @type {unknown} */ error, /** @type {number} */ fd) => {
        if (error) return done(error);
        this.fd = fd;
        done();
        this.emit('open', fd);
        this.emit('ready');
      },
    );
  },
  /** @param {unknown} error @param {Done} done */
  _destroy(error, done) {
    if (this[BUSY])
      this[BUSY] = (/** @type {unknown} */ late) => closeFile(this, error || late, done);
    else closeFile(this, error, done);
  },
  get pending() {
    return this.fd === null;
  },
  get autoClose() {
    return (this._readableState ?? this._writableState).autoDestroy;
  },
  set autoClose(value) {
    (this._readableState ?? this._writableState).autoDestroy = value;
  },
};

/**
 * @param {Function} Class
 * @param {Function} Base
 * @param {Record<string, any> & ThisType<any>} methods
 */
function define(Class, Base, methods) {
  Object.setPrototypeOf(Class, Base);
  Object.setPrototypeOf(Class.prototype, Base.prototype);
  Object.defineProperties(Class.prototype, Object.getOwnPropertyDescriptors(SHARED));
  Object.assign(Class.prototype, methods);
}

define(ReadStream, Readable, {
  /** @param {number} wanted */
  _read(wanted) {
    const size = Math.min(wanted, this.end - (this.pos ?? this.bytesRead) + 1);
    if (size <= 0) return this.push(null);
    const buffer = Buffer.allocUnsafeSlow(size);
    this[BUSY] = true;
    this[FS].read(
      this.fd,
      buffer,
      0,
      size,
      this.pos,
      (/** @type {unknown} */ error, /** @type {number} */ count) => {
        if (!idle(this, error)) return;
        if (error)
          return require('readable-stream/lib/internal/streams/destroy').errorOrDestroy(
            this,
            error,
          );
        if (!(count > 0)) return this.push(null);
        if (this.pos !== undefined) this.pos += count;
        this.bytesRead += count;
        // A short read is copied, so that it does not hold on to the whole buffer.
        this.push(count === size ? buffer : Buffer.from(buffer.subarray(0, count)));
      },
    );
  },
  /** @param {Done} [done] */
  close(done) {
    if (typeof done === 'function') finished(this, done);
    this.destroy();
  },
});

/** @param {any} stream @param {unknown} error @param {Done} done */
function endWrite(stream, error, done) {
  const { destroyed } = stream;
  if (destroyed) done(error || codes.ERR_STREAM_DESTROYED('write'));
  idle(stream, error);
  // Last, as it may start the next write at once.
  if (!destroyed) done(error);
}

/**
 * A replaced fs may write only a part.
 * @param {any} stream
 * @param {any[]} buffers
 * @param {boolean} vectored
 * @param {Done} done
 */
function writeAll(stream, buffers, vectored, done) {
  /** @type {Done} */
  const written = (error, count) => {
    if (!error) stream.bytesWritten += count;
    if (!error && stream.pos !== undefined) stream.pos += count;
    const size = buffers.reduce((sum, buffer) => sum + buffer.length, 0);
    const retry = error?.code === 'EAGAIN';
    if (stream.destroyed || (error && !retry) || count >= size) {
      endWrite(stream, error, done);
    } else {
      writeAll(stream, [Buffer.concat(buffers).subarray(retry ? 0 : count)], vectored, done);
    }
  };
  stream[BUSY] ||= true;
  if (vectored) stream[FS].writev(stream.fd, buffers, stream.pos, written);
  else stream[FS].write(stream.fd, buffers[0], 0, buffers[0].length, stream.pos, written);
}

define(WriteStream, Writable, {
  /** @param {any} chunk @param {string} _encoding @param {Done} done */
  _write(chunk, _encoding, done) {
    writeAll(this, [chunk], false, done);
  },
  /** @param {{chunk: any}[]} writes @param {Done} done */
  _writev(writes, done) {
    writeAll(
      this,
      writes.map(({ chunk }) => chunk),
      true,
      done,
    );
  },
  /** @param {Done} [done] */
  close(done) {
    if (done && this.closed) return process.nextTick(done);
    if (done) this.on('close', done);
    if (!this.autoClose) this.on('finish', this.destroy);
    this.end();
  },
  destroySoon: Writable.prototype.end,
});

module.exports = { ReadStream, WriteStream };
