'use strict';
// Telling kinds of binary data apart, without loading util.types.

const { classOf } = require('binding:types');

const UINT8_ARRAY = classOf(new Uint8Array(0));
const ARRAY_BUFFER = classOf(new ArrayBuffer(0));
const SHARED_ARRAY_BUFFER = classOf(new SharedArrayBuffer(0));

/** @param {unknown} value @returns {value is Uint8Array} */
const isUint8Array = (value) => classOf(value) === UINT8_ARRAY;

/** @param {unknown} value @returns {value is ArrayBufferLike} */
function isAnyArrayBuffer(value) {
  const kind = classOf(value);
  return kind === ARRAY_BUFFER || kind === SHARED_ARRAY_BUFFER;
}

/** @param {unknown} value @returns {Uint8Array | undefined} a view of any binary data's bytes */
function bytesOf(value) {
  if (isUint8Array(value)) return value;
  if (ArrayBuffer.isView(value))
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  if (!isAnyArrayBuffer(value)) return undefined;
  return value.byteLength === 0 ? new Uint8Array(0) : new Uint8Array(value);
}

/** @param {unknown} value @param {string} name */
function validateBytes(value, name) {
  if (classOf(value) === UINT8_ARRAY) return;
  throw require('../errors').ERR_INVALID_ARG_TYPE(name, ['Buffer', 'Uint8Array'], value);
}

module.exports = { isUint8Array, isAnyArrayBuffer, bytesOf, validateBytes };
