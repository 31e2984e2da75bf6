'use strict';
// expose: globalThis.Buffer

class Buffer extends Uint8Array {
  /** Decodes UTF-8. */
  toString() {
    return decodeURIComponent(Array.from(this, (n) => `%${n.toString(16).padStart(2, '0')}`).join(''));
  }
}

module.exports = { Buffer };
