'use strict';
// Secret keys, and the other forms in which bytes may be given.

const { sameBytes } = require('binding:crypto');
const { Buffer } = require('../../buffer');
const { bytesOf } = require('../buffer/bytes');

const errors = () => require('../errors');
const BINARY = ['ArrayBuffer', 'Buffer', 'TypedArray', 'DataView'];

class KeyObject {
  #bytes;

  /** @param {string} type @param {Uint8Array} bytes */
  constructor(type, bytes) {
    if (type !== 'secret') throw errors().ERR_UNSUPPORTED(`${type} keys`);
    this.#bytes = Buffer.from(bytes);
  }

  get type() {
    return 'secret';
  }

  get symmetricKeySize() {
    return this.#bytes.length;
  }

  /** @param {{format?: string}} [options] */
  export(options) {
    require('../validators').validateOneOf(options?.format, 'options.format', [
      undefined,
      'buffer',
      'jwk',
    ]);
    return options?.format === 'jwk'
      ? { kty: 'oct', k: this.#bytes.toString('base64url') }
      : Buffer.from(this.#bytes);
  }

  /** @param {KeyObject} other */
  equals(other) {
    if (!(other instanceof KeyObject))
      throw errors().ERR_INVALID_ARG_TYPE('otherKeyObject', 'KeyObject', other);
    return sameBytes(this.#bytes, other.#bytes);
  }

  get [Symbol.toStringTag]() {
    return 'KeyObject';
  }
}

/** @param {unknown} value @param {string} name @param {string} [encoding] @returns {Uint8Array} */
function toBytes(value, name, encoding) {
  if (typeof value === 'string')
    return Buffer.from(value, encoding === 'buffer' ? undefined : encoding);
  const bytes = value instanceof KeyObject ? value.export() : bytesOf(value);
  if (!bytes) throw errors().ERR_INVALID_ARG_TYPE(name, ['string', ...BINARY], value);
  return bytes;
}

/** @param {unknown} key @param {string} [encoding] */
const createSecretKey = (key, encoding) => new KeyObject('secret', toBytes(key, 'key', encoding));

/** @param {unknown} first @param {unknown} second @returns {boolean} */
function timingSafeEqual(first, second) {
  const [a, b] = [first, second].map((value, i) => {
    const bytes = bytesOf(value);
    if (!bytes) throw errors().ERR_INVALID_ARG_TYPE(`buf${i + 1}`, BINARY, value);
    return bytes;
  });
  if (a.length === b.length) return sameBytes(a, b);
  throw errors().defineError(
    'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH',
    RangeError,
    'Input buffers must have the same byte length',
  )();
}

module.exports = { KeyObject, createSecretKey, timingSafeEqual, toBytes };
