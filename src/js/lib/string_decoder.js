'use strict';
// Decodes bytes that arrive in pieces, holding back a character that is cut in two.

const { decode } = require('binding:buffer');
const { Buffer } = require('./buffer');
const { bytesOf } = require('./internal/buffer/bytes');
const encodings = require('./internal/buffer/encodings');

const errors = () => require('./internal/errors');
const HELD = Symbol('held');
const NUMBER = Symbol('encoding');
const NOTHING = new Uint8Array(0);

/**
 * Not a class, because packages call it on their own objects.
 * @this {any} @param {string} [encoding]
 */
function StringDecoder(encoding) {
  this.encoding = encodings.normalizeEncoding(encoding);
  if (!this.encoding) throw errors().ERR_UNKNOWN_ENCODING(encoding);
  this[NUMBER] = encodings.encodingNumber(this.encoding);
  this[HELD] = NOTHING;
}

/** @this {any} @param {string | ArrayBufferView} input @returns {string} */
StringDecoder.prototype.write = function write(input) {
  if (typeof input === 'string') return input;
  if (!ArrayBuffer.isView(input)) {
    throw errors().ERR_INVALID_ARG_TYPE('buf', ['Buffer', 'TypedArray', 'DataView'], input);
  }
  if (!this[HELD]) throw errors().ERR_INVALID_THIS('StringDecoder');
  let bytes = /** @type {Uint8Array} */ (bytesOf(input));
  if (this[HELD] !== NOTHING) bytes = Buffer.concat([this[HELD], bytes]);
  const whole = bytes.length - encodings.unfinishedBytes(bytes, this[NUMBER]);
  this[HELD] = whole === bytes.length ? NOTHING : new Uint8Array(bytes.subarray(whole));
  return decode(bytes, 0, whole, this[NUMBER]);
};

/** @this {any} @param {string | ArrayBufferView} [input] @returns {string} */
StringDecoder.prototype.end = function end(input) {
  const text = input === undefined ? '' : this.write(input);
  const rest = decode(this[HELD], 0, undefined, this[NUMBER]);
  this[HELD] = NOTHING;
  return text + rest;
};

/** @this {any} @param {Uint8Array} bytes @param {number} offset @returns {string} */
StringDecoder.prototype.text = function text(bytes, offset) {
  this[HELD] = NOTHING;
  return this.write(bytes.subarray(offset));
};

/** @type {Record<string, (this: any) => unknown>} */
const progress = {
  lastChar() {
    return Buffer.concat([this[HELD]], 4);
  },
  lastNeed() {
    return this.lastTotal - this[HELD].length;
  },
  lastTotal() {
    if (this[HELD] === NOTHING) return 0;
    if (this[NUMBER] === encodings.UTF8) return encodings.sequenceSize(this[HELD][0]);
    if (this[NUMBER] === encodings.UTF16LE) return this[HELD].length > 1 ? 4 : 2;
    return 3;
  },
};
for (const [name, get] of Object.entries(progress)) {
  Object.defineProperty(StringDecoder.prototype, name, {
    get,
    configurable: true,
    enumerable: true,
  });
}

module.exports = { StringDecoder };
