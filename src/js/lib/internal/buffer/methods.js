'use strict';
// What Buffer.prototype has beyond a Uint8Array's methods and those for numbers.

const binding = require('binding:buffer');
const { validateInteger, validateString } = require('../validators');
const { bytesOf, isUint8Array, validateBytes } = require('./bytes');
const { BASE64, BASE64URL, UTF16LE, encodingNumber, findEncoding } = require('./encodings');

const { compare, copy, decode, encode, search, subarray, write } = binding;
const errors = () => require('../errors');
const fillWithByte = Uint8Array.prototype.fill;
const MAX_LENGTH = 2 ** 31 - 1;
/** A text up to this length costs less to convert than to cut. */
const SHORT_TEXT = 256;

/** @param {any} value @param {string} name @param {number} fallback @returns {number} */
function offsetOr(value, name, fallback, most = 2 ** 32) {
  if (value === undefined) return fallback;
  validateInteger(value, name, 0, most);
  return value;
}

/** copy() takes any value for a position. @param {any} value @param {string} name */
function looseOffset(value, name) {
  if (typeof value === 'number' && value >= 0 && value <= MAX_LENGTH) return value;
  const offset = Math.floor(value);
  if (offset < 0 && Number.isSafeInteger(offset))
    throw errors().ERR_OUT_OF_RANGE(name, '>= 0', offset);
  return Number.isSafeInteger(offset) ? offset : 0;
}

/**
 * Converting all of a long text for the sake of a few bytes would make a loop quadratic.
 * @param {string} text
 * @param {number} size
 * @param {number} encoding
 * @returns {string} the text, or a start of it that gives the same first `size` bytes, and more
 */
function startOf(text, size, encoding) {
  for (let length = 2 * size + 8; length < text.length; length *= 4) {
    const start = text.slice(0, length);
    // Only base64 skips characters. The others need at most two for a byte.
    const skips = encoding === BASE64 || encoding === BASE64URL;
    if (!skips || encode(start, encoding).length > size + 2) return start;
  }
  return text;
}

/** @param {unknown} value */
const isAsciiCharacter = (value) =>
  typeof value === 'string' && value.length === 1 && value < '\x80';

/**
 * UTF-16 matches only whole units.
 * @param {Uint8Array} bytes
 * @param {Uint8Array} needle
 * @param {number} from
 * @param {boolean} forward
 */
function searchUnits(bytes, needle, from, forward) {
  if (needle.length === 1) return -1;
  const units = needle.subarray(0, needle.length & ~1);
  let at = search(bytes, units, from - (from % 2), forward);
  while (needle.length > 0 && at % 2 === 1)
    at = search(bytes, units, at + (forward ? 1 : -1), forward);
  return at;
}

/**
 * @param {Uint8Array} bytes
 * @param {any} value
 * @param {any} from
 * @param {any} encoding
 * @param {boolean} forward
 * @returns {number}
 */
function find(bytes, value, from, encoding, forward) {
  if (!ArrayBuffer.isView(bytes)) require('../validators').validateBuffer(bytes);
  if (typeof from === 'string') [from, encoding] = [undefined, from];
  if (from !== undefined) from = Math.trunc(from);
  if (from === undefined || Number.isNaN(from)) from = forward ? 0 : bytes.byteLength;
  else if (from < 0) from += bytes.byteLength;
  let needle = value;
  if (typeof value === 'number') needle = value & 255;
  else if (encoding === undefined && isAsciiCharacter(value)) needle = value.charCodeAt(0);
  else if (typeof value === 'string') {
    const number = encodingNumber(encoding);
    if (value.length > SHORT_TEXT) value = startOf(value, bytes.byteLength, number);
    needle = encode(value, number);
  } else if (!isUint8Array(value)) {
    throw errors().ERR_INVALID_ARG_TYPE(
      'value',
      ['number', 'string', 'Buffer', 'Uint8Array'],
      value,
    );
  }
  if (from < 0 && !forward && needle.length !== 0) return -1;
  if (encoding !== undefined && needle.length > 0 && findEncoding(encoding) === UTF16LE) {
    return searchUnits(bytes, needle, Math.min(Math.max(from, 0), MAX_LENGTH), forward);
  }
  return search(bytes, needle, from, forward);
}

/** @param {any} value @param {number} size @param {any} encoding @returns {Uint8Array | number} */
function fillPattern(value, size, encoding) {
  if (typeof value !== 'string')
    return ArrayBuffer.isView(value) ? (bytesOf(value) ?? 0) : value & 255;
  if (encoding != null) validateString(encoding, 'encoding');
  const number = encodingNumber(encoding || undefined);
  return value === '' ? 0 : encode(startOf(value, size, number), number);
}

/** @param {number} width */
const swapper = (width) =>
  /** @this {Uint8Array} */
  function swap() {
    if (this.length % width !== 0) throw require('./errors').ERR_INVALID_BUFFER_SIZE(width * 8);
    binding.swap(this, width);
    return this;
  };

/** @type {Record<string | symbol, any> & ThisType<Uint8Array>} */
const methods = {
  /** @param {string} [encoding] @param {number} [start] @param {number} [end] */
  toString(encoding, start, end) {
    if (start === undefined && end === undefined)
      return decode(this, 0, end, encodingNumber(encoding));
    return decode(this, Number(start), end === undefined ? end : +end, encodingNumber(encoding));
  },

  /** @param {string} text @param {any} [offset] @param {any} [length] @param {any} [encoding] */
  write(text, offset, length, encoding) {
    if (typeof offset === 'string' && length === undefined) [offset, encoding] = [0, offset];
    else if (typeof length === 'string') [length, encoding] = [undefined, length];
    const size = this.length;
    const start = offsetOr(offset, 'offset', 0, size);
    const end = length === undefined ? size : start + offsetOr(length, 'length', size, size);
    const number = encodingNumber(encoding || undefined);
    if (typeof text !== 'string') validateString(text, 'string');
    if (text.length > SHORT_TEXT) text = startOf(text, end - start, number);
    return write(this, start, end, text, number);
  },

  toJSON() {
    return { type: 'Buffer', data: Array.from(this) };
  },

  /** @param {Uint8Array} other */
  equals(other) {
    validateBytes(other, 'otherBuffer');
    return this.length === other.length && compare(this, other) === 0;
  },

  /** @param {Uint8Array} target @param {(number | undefined)[]} bounds */
  compare(target, ...bounds) {
    validateBytes(target, 'target');
    if (bounds.length === 0) return compare(this, target);
    const targetStart = offsetOr(bounds[0], 'targetStart', 0);
    const targetEnd = offsetOr(bounds[1], 'targetEnd', target.length, target.length);
    const sourceStart = offsetOr(bounds[2], 'sourceStart', 0);
    const sourceEnd = offsetOr(bounds[3], 'sourceEnd', this.length, this.length);
    const source = subarray.call(this, sourceStart, sourceEnd);
    return compare(source, subarray.call(target, targetStart, targetEnd));
  },

  /**
   * @param {Uint8Array} target
   * @param {number} [targetStart]
   * @param {number} [start]
   * @param {number} [end]
   */
  copy(target, targetStart, start, end) {
    if (!ArrayBuffer.isView(this)) validateBytes(this, 'source');
    if (!ArrayBuffer.isView(target)) validateBytes(target, 'target');
    if (targetStart !== undefined) targetStart = looseOffset(targetStart, 'targetStart');
    if (start !== undefined) {
      start = Math.floor(start) || 0;
      if (start < 0 || start > this.byteLength) {
        throw errors().ERR_OUT_OF_RANGE('sourceStart', `>= 0 && <= ${this.byteLength}`, start);
      }
    }
    if (end !== undefined) end = looseOffset(end, 'sourceEnd');
    return copy(this, start, end, bytesOf(target), targetStart, undefined);
  },

  /** @param {any} value @param {any} [offset] @param {any} [end] @param {any} [encoding] */
  fill(value, offset, end, encoding) {
    if (typeof value === 'string') {
      if (offset === undefined || typeof offset === 'string')
        [offset, end, encoding] = [0, undefined, offset];
      else if (typeof end === 'string') [end, encoding] = [undefined, end];
    }
    const pattern = fillPattern(value, this.length, encoding);
    const start = offsetOr(offset, 'offset', 0);
    end = offset === undefined ? this.length : offsetOr(end, 'end', this.length, this.length);
    if (start >= end) return this;
    if (typeof pattern === 'number') return fillWithByte.call(this, pattern, start, end);
    if (pattern.length === 0) throw errors().ERR_INVALID_ARG_VALUE('value', value);
    binding.fill(this, start, end, pattern);
    return this;
  },

  /** @param {unknown} value @param {number} [from] @param {string} [encoding] */
  indexOf(value, from, encoding) {
    return find(this, value, from, encoding, true);
  },

  /** @param {unknown} value @param {number} [from] @param {string} [encoding] */
  lastIndexOf(value, from, encoding) {
    return find(this, value, from, encoding, false);
  },

  /** @param {unknown} value @param {number} [from] @param {string} [encoding] */
  includes(value, from, encoding) {
    return find(this, value, from, encoding, true) !== -1;
  },

  subarray,
  slice: subarray,
  swap16: swapper(2),
  swap32: swapper(4),
  swap64: swapper(8),

  /** @param {number} _depth @param {object} [options] */
  inspect(_depth, options) {
    return require('../inspect/binary').describeBuffer(this, options);
  },
};
methods.toLocaleString = methods.toString;
methods[Symbol.for('nodejs.util.inspect.custom')] = methods.inspect;

// Packages call these for speed, though Node does not document them.
for (const name of ['ascii', 'base64', 'base64url', 'latin1', 'hex', 'ucs2', 'utf8']) {
  const number = encodingNumber(name);
  /** @this {Uint8Array} @param {number} [start] @param {number} [end] */
  methods[`${name}Slice`] = function (start, end) {
    return decode(this, start, end, number);
  };
  /** @this {Uint8Array} @param {string} text */
  methods[`${name}Write`] = function (text, offset = 0, length = MAX_LENGTH) {
    if (offset < 0 || offset > this.length || length < 0) {
      throw require('./errors').ERR_BUFFER_OUT_OF_BOUNDS(length < 0 ? 'length' : 'offset');
    }
    if (typeof text === 'string' && text.length > SHORT_TEXT)
      text = startOf(text, Math.min(length, this.length - offset), number);
    return write(this, offset, offset + length, text, number);
  };
}

module.exports = { methods, MAX_LENGTH };
