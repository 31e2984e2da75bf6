'use strict';

const { fillRandom } = require('binding:crypto');
const { Buffer } = require('../../buffer');
const { bytesOf } = require('../buffer/bytes');
const validators = require('../validators');

const errors = () => require('../errors');
const LARGEST_SIZE = 2 ** 31 - 1;
const LARGEST_RANGE = 2 ** 48 - 1;

/** Small draws share one system call. */
const store = Buffer.alloc(2048);
let used = store.length;

/** @param {number} size @returns {number} where in the store that many fresh bytes start */
function draw(size) {
  if (used + size > store.length) {
    fillRandom(store);
    used = 0;
  }
  used += size;
  return used - size;
}

/**
 * The kernel's generator never waits, so nothing is gained on the pool.
 * @param {any} callback
 * @param {unknown} value
 */
function deliver(callback, value) {
  validators.validateFunction(callback, 'callback');
  require('node:timers').setImmediate(callback, null, value);
}

/** @param {number} size @param {Function} [callback] */
function randomBytes(size, callback) {
  validators.validateNumber(size, 'size', 0, LARGEST_SIZE);
  const bytes = Buffer.alloc(size);
  fillRandom(bytes);
  return callback === undefined ? bytes : deliver(callback, bytes);
}

/** @param {any} target @param {number} [offset] @param {number} [size] both in elements */
function randomFillSync(target, offset = 0, size = undefined) {
  const bytes = bytesOf(target);
  if (!bytes)
    throw errors().ERR_INVALID_ARG_TYPE('buf', ['ArrayBuffer', 'ArrayBufferView'], target);
  const width = target.BYTES_PER_ELEMENT ?? 1;
  validators.validateNumber(offset, 'offset');
  validators.validateNumber(offset * width, 'offset', 0, bytes.length);
  const start = Math.trunc(offset * width);
  if (size !== undefined) validators.validateNumber(size, 'size', 0, LARGEST_SIZE);
  const end = size === undefined ? bytes.length : start + size * width;
  if (end > bytes.length)
    throw errors().ERR_OUT_OF_RANGE('size + offset', `<= ${bytes.length}`, end);
  fillRandom(bytes.subarray(start, end));
  return target;
}

/** @param {unknown} target @param {any[]} rest an offset and a size if wanted, and a callback */
function randomFill(target, ...rest) {
  const callback = rest.pop();
  deliver(callback, randomFillSync(target, rest[0], rest[1]));
}

/** @param {any} min @param {any} [max] @param {Function} [callback] */
function randomInt(min, max, callback) {
  if (max === undefined || typeof max === 'function') [min, max, callback] = [0, min, max];
  if (!Number.isSafeInteger(min)) throw errors().ERR_INVALID_ARG_TYPE('min', 'a safe integer', min);
  if (!Number.isSafeInteger(max)) throw errors().ERR_INVALID_ARG_TYPE('max', 'a safe integer', max);
  if (max <= min)
    throw errors().ERR_OUT_OF_RANGE('max', `greater than the value of "min" (${min})`, max);
  const range = max - min;
  if (range > LARGEST_RANGE)
    throw errors().ERR_OUT_OF_RANGE(min === 0 ? 'max' : 'max - min', `<= ${LARGEST_RANGE}`, range);
  // Draws from the last, partial run of the range would favour small results.
  const limit = 2 ** 48 - (2 ** 48 % range);
  let drawn;
  do drawn = store.readUIntBE(draw(6), 6);
  while (drawn >= limit);
  const value = min + (drawn % range);
  return callback === undefined ? value : deliver(callback, value);
}

/** @param {{disableEntropyCache?: boolean}} [options] @returns {string} */
function randomUUID(options) {
  if (options !== undefined) validators.validateObject(options, 'options');
  const { disableEntropyCache = false } = options ?? {};
  validators.validateBoolean(disableEntropyCache, 'options.disableEntropyCache');
  const [bytes, at] = disableEntropyCache ? [randomBytes(16), 0] : [store, draw(16)];
  bytes[at + 6] = (bytes[at + 6] & 0x0f) | 0x40;
  bytes[at + 8] = (bytes[at + 8] & 0x3f) | 0x80;
  const hex = bytes.hexSlice(at, at + 16);
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
}

/** @param {any} array @returns {unknown} */
function getRandomValues(array) {
  const { DOMException } = require('../web/dom-exception');
  if (!ArrayBuffer.isView(array) || !/Int|Uint/.test(Object(array)[Symbol.toStringTag])) {
    throw new DOMException(
      'The data argument must be an integer-type TypedArray',
      'TypeMismatchError',
    );
  }
  if (array.byteLength > 65536)
    throw new DOMException('The requested length exceeds 65,536 bytes', 'QuotaExceededError');
  fillRandom(array);
  return array;
}

module.exports = {
  randomBytes,
  randomFill,
  randomFillSync,
  randomInt,
  randomUUID,
  getRandomValues,
};
