'use strict';
// Checks the arguments that many of fs's functions share, and brings them into the binding's form.

const validators = require('../validators');
const { O_RDWR, O_WRONLY, O_CREAT, O_TRUNC, O_APPEND, O_EXCL, O_SYNC } = require('./constants');

const errors = () => require('../errors');
const buffers = () => require('node:buffer').Buffer;

/** @param {any} path @returns {any} a string or a Buffer */
function toPath(path, name = 'path') {
  if (typeof path !== 'string') {
    if (path instanceof Uint8Array) path = buffers().from(path);
    else if (path?.href && path.protocol && path.path === undefined)
      path = require('node:url').fileURLToPath(path);
    else throw errors().ERR_INVALID_ARG_TYPE(name, ['string', 'Buffer', 'URL'], path);
  }
  if (path.includes('\0')) {
    const reason = 'must be a string, Uint8Array, or URL without null bytes';
    throw errors().ERR_INVALID_ARG_VALUE(name, path, reason);
  }
  return path;
}

/** @param {any} fd @returns {number} */
function toDescriptor(fd) {
  if (typeof fd !== 'number' || fd !== (fd & 0x7fffffff)) validators.validateInt32(fd, 'fd', 0);
  return fd;
}

/** @param {any} file a path or a descriptor */
const toFile = (file) =>
  typeof file === 'number' && file === (file | 0) ? toDescriptor(file) : toPath(file);

/** @param {any} flags @returns {number} */
function toFlags(flags) {
  if (flags == null || flags === 'r') return 0;
  if (typeof flags === 'number') {
    validators.validateInt32(flags, 'flags');
    return flags;
  }
  if (typeof flags !== 'string' || !/^(s?[ra]|[ra]s|x?[wa]|[wa]x)\+?$/.test(flags)) {
    throw errors().ERR_INVALID_ARG_VALUE('flags', flags);
  }
  const has = (/** @type {string} */ letter, /** @type {number} */ bits) =>
    flags.includes(letter) ? bits : 0;
  const access = has('+', O_RDWR) || (flags.includes('r') ? 0 : O_WRONLY);
  return (
    access |
    has('w', O_CREAT | O_TRUNC) |
    has('a', O_CREAT | O_APPEND) |
    has('x', O_EXCL) |
    has('s', O_SYNC)
  );
}

/** @param {any} encoding */
const isUtf8 = (encoding) => !encoding || encoding === 'utf8' || encoding === 'utf-8';

const NO_OPTIONS = Object.freeze({});

/** @param {any} options or an encoding @returns {Record<string, any>} not to be changed */
function toOptions(options) {
  if (options == null || typeof options === 'function') return NO_OPTIONS;
  if (typeof options === 'string') options = { encoding: options };
  else if (typeof options !== 'object')
    throw errors().ERR_INVALID_ARG_TYPE('options', ['string', 'Object'], options);
  const { encoding, signal } = options;
  if (!isUtf8(encoding) && encoding !== 'buffer' && !buffers().isEncoding(encoding)) {
    throw errors().ERR_INVALID_ARG_VALUE('encoding', encoding, 'is invalid encoding');
  }
  if (signal !== undefined) validators.validateAbortSignal(signal, 'options.signal');
  return options;
}

/** @param {any} name a string if the encoding is UTF-8, or else a Buffer @param {any} encoding */
const encodeName = (name, encoding) =>
  isUtf8(encoding) || encoding === 'buffer' ? name : name.toString(encoding);

/** @param {any} data @param {any} encoding @returns {any} a view, or a string to write as UTF-8 */
function toBytes(data, encoding, name = 'data') {
  if (ArrayBuffer.isView(data)) return data;
  if (typeof data === 'string') return isUtf8(encoding) ? data : buffers().from(data, encoding);
  throw errors().ERR_INVALID_ARG_TYPE(name, ['string', 'Buffer', 'TypedArray', 'DataView'], data);
}

/** @param {any} time @returns {number} seconds */
function toTime(time, name = 'time') {
  if (typeof time === 'string' && !Number.isNaN(+time)) return +time;
  if (Number.isFinite(time)) return time < 0 ? Date.now() / 1000 : time;
  if (time instanceof Date) return time.getTime() / 1000;
  throw errors().ERR_INVALID_ARG_TYPE(name, ['Date', 'Time in seconds'], time);
}

module.exports = {
  toPath,
  toDescriptor,
  toFile,
  toFlags,
  toOptions,
  toBytes,
  toTime,
  isUtf8,
  encodeName,
};
