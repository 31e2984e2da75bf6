'use strict';
// The operations that read and write a file's bytes. See steps.js.

const binding = require('binding:fs');
const {
  parseFileMode,
  validateBoolean,
  validateBuffer,
  validateInteger,
  validateObject,
} = require('../validators');
const { isUtf8, toBytes, toDescriptor, toFile, toFlags, toOptions } = require('./arguments');
const { abortable, mapped, ready } = require('./steps');

/** @typedef {import('./steps').Step} Step */

const errors = () => require('../errors');
const CURSOR = -1;
const DEFAULT_READ_SIZE = 16384;

/** @param {any} file @param {any} [options] @returns {Step} */
function readFile(file, options) {
  if (options === undefined) {
    file = toFile(file);
    return (how) => binding.readFile(how, file);
  }
  const { encoding, flag, signal } = toOptions(options);
  const flags = toFlags(flag);
  file = toFile(file);
  const asText = !!encoding && isUtf8(encoding);
  const step = abortable((how) => binding.readFile(how, file, flags, asText), signal);
  return encoding && !asText ? mapped(step, (contents) => contents.toString(encoding)) : step;
}

/** @param {string} defaultFlag @returns {(file: any, data: any, options?: any) => Step} */
const wholeWriter = (defaultFlag) => (file, data, options) => {
  const { encoding, flag, mode, flush, signal } = toOptions(options);
  validateBoolean(flush ?? false, 'options.flush');
  const bytes = toBytes(data, encoding);
  const flags = toFlags(flag || defaultFlag);
  const permissions = parseFileMode(mode, 'mode', 0o666);
  file = toFile(file);
  return abortable((how) => binding.writeFile(how, file, flags, permissions, flush, bytes), signal);
};

/** @param {any} position @param {number} length @returns {number | bigint} */
function toReadPosition(position, length) {
  if (position == null) return CURSOR;
  if (typeof position === 'number') validateInteger(position, 'position', -1);
  else if (typeof position !== 'bigint')
    throw errors().ERR_INVALID_ARG_TYPE('position', ['integer', 'bigint'], position);
  else if (position < -1n || position > 2n ** 63n - 1n - BigInt(length)) {
    throw errors().ERR_OUT_OF_RANGE(
      'position',
      `>= -1 && <= ${2n ** 63n - 1n - BigInt(length)}`,
      position,
    );
  }
  return position;
}

/** @param {unknown} position */
const toWritePosition = (position) =>
  Number.isSafeInteger(position) && Number(position) >= 0 ? position : CURSOR;

/** @param {number} length @param {number} room */
function validateLength(length, room) {
  if (length < 0) throw errors().ERR_OUT_OF_RANGE('length', '>= 0', length);
  if (length > room) throw errors().ERR_OUT_OF_RANGE('length', `<= ${room}`, length);
}

/**
 * Where the buffer is optional, it may be missing or inside the options.
 * @param {any[]} args those after the descriptor
 * @returns {any[]} the same, beginning with the buffer
 */
function withReadBuffer(args) {
  const [first] = args;
  if (ArrayBuffer.isView(first) || (args.length > 1 && first != null)) return args;
  if (first !== undefined) validateObject(first, 'options', { nullable: true });
  const buffer =
    first?.buffer === undefined
      ? require('node:buffer').Buffer.alloc(DEFAULT_READ_SIZE)
      : first.buffer;
  return args.length > 1 ? [buffer, ...args.slice(1)] : [buffer, first];
}

/**
 * @param {any} fd
 * @param {any} buffer
 * @param {any} [offset] or options
 * @param {any} [length]
 * @param {any} [position]
 * @returns {Step}
 */
function read(fd, buffer, offset, length, position) {
  toDescriptor(fd);
  validateBuffer(buffer);
  if (
    offset !== undefined &&
    length === undefined &&
    (typeof offset !== 'number' || position === undefined)
  ) {
    validateObject(offset, 'options', { nullable: true });
    ({ offset, length, position } = offset ?? {});
  }
  validateInteger((offset ??= 0), 'offset', 0);
  length = (length ?? buffer.byteLength - offset) | 0;
  if (length === 0) return ready(0);
  if (buffer.byteLength === 0)
    throw errors().ERR_INVALID_ARG_VALUE('buffer', buffer, 'is empty and cannot be written');
  validateLength(length, buffer.byteLength - offset);
  position = toReadPosition(position, length);
  return (how) => binding.read(how, fd, position, buffer, offset, length);
}

/**
 * @param {any} fd
 * @param {any} data
 * @param {any} [offset] or options, or a string's position
 * @param {any} [length] or a string's encoding
 * @param {any} [position]
 * @returns {Step}
 */
function write(fd, data, offset, length, position) {
  toDescriptor(fd);
  if (!ArrayBuffer.isView(data)) {
    if (length === 'hex' && data?.length % 2) {
      throw errors().ERR_INVALID_ARG_VALUE(
        'encoding',
        length,
        `is invalid for data of length ${data.length}`,
      );
    }
    const bytes = toBytes(data, typeof length === 'string' ? length : undefined, 'buffer');
    return (how) => binding.write(how, fd, toWritePosition(offset), bytes);
  }
  if (typeof offset === 'object' && offset) ({ offset, length, position } = offset);
  validateInteger((offset ??= 0), 'offset', 0);
  if (offset > data.byteLength)
    throw errors().ERR_OUT_OF_RANGE('offset', `<= ${data.byteLength}`, offset);
  if (typeof length !== 'number') length = data.byteLength - offset;
  validateLength(length, data.byteLength - offset);
  validateInteger(length, 'length');
  return (how) => binding.write(how, fd, toWritePosition(position), data, offset, length);
}

/** @param {'read' | 'write'} name @returns {(fd: any, buffers: any, position?: any) => Step} */
const vectored = (name) => (fd, buffers, position) => {
  toDescriptor(fd);
  // A copy, so that no buffer can be dropped while the kernel uses it.
  const views = Array.isArray(buffers) ? [...buffers] : undefined;
  if (!views?.every(ArrayBuffer.isView))
    throw errors().ERR_INVALID_ARG_TYPE('buffers', 'ArrayBufferView[]', buffers);
  return (how) => binding[name](how, fd, toWritePosition(position), views);
};

module.exports = {
  readFile,
  writeFile: wholeWriter('w'),
  appendFile: wholeWriter('a'),
  withReadBuffer,
  read,
  write,
  readv: vectored('read'),
  writev: vectored('write'),
};
