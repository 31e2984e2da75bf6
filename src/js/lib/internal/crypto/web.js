'use strict';
// expose: globalThis.crypto=module

const { bytesOf } = require('../buffer/bytes');
const { defineInterface } = require('../web/interface');

const errors = () => require('../errors');
const UNSUPPORTED =
  'encrypt decrypt sign verify generateKey deriveKey deriveBits importKey exportKey wrapKey unwrapKey';

class SubtleCrypto {
  /**
   * @param {string | {name: string}} algorithm
   * @param {unknown} data
   * @returns {Promise<ArrayBuffer>}
   */
  async digest(algorithm, data) {
    const bytes = bytesOf(data);
    if (!bytes)
      throw errors().ERR_INVALID_ARG_TYPE(
        'data',
        ['ArrayBuffer', 'Buffer', 'TypedArray', 'DataView'],
        data,
      );
    const bits = /^SHA-(1|256|384|512)$/i.exec(
      typeof algorithm === 'string' ? algorithm : algorithm?.name,
    )?.[1];
    if (!bits)
      throw new (require('../web/dom-exception').DOMException)(
        'Unrecognized algorithm name',
        'NotSupportedError',
      );
    return require('./hash').hash(`sha${bits}`, bytes, 'buffer').buffer;
  }
}
for (const name of UNSUPPORTED.split(' ')) {
  Reflect.set(SubtleCrypto.prototype, name, () =>
    Promise.reject(errors().ERR_UNSUPPORTED(`crypto.subtle.${name}()`)),
  );
}

const subtle = new SubtleCrypto();

class Crypto {
  get subtle() {
    return subtle;
  }

  /** @param {unknown} array */
  getRandomValues(array) {
    return require('./random').getRandomValues(array);
  }

  randomUUID() {
    return require('./random').randomUUID();
  }
}

defineInterface(SubtleCrypto);
defineInterface(Crypto);

module.exports = new Crypto();
