'use strict';
// Buffer's encodings: their names, and where their characters end.

/** Each one's index is its number in binding:buffer. */
const NAMES = ['utf8', 'utf16le', 'latin1', 'ascii', 'base64', 'base64url', 'hex'];
const [UTF8, UTF16LE, LATIN1, ASCII, BASE64, BASE64URL, HEX] = NAMES.keys();

/** @type {Record<string, number | undefined>} */
const numbers = Object.create(null);
NAMES.forEach((name, number) => (numbers[name] = number));
Object.assign(numbers, { 'utf-8': UTF8, binary: LATIN1 });
Object.assign(numbers, { 'utf-16le': UTF16LE, ucs2: UTF16LE, 'ucs-2': UTF16LE });

/** @param {any} name in any case @returns {number | undefined} */
const findEncoding = (name) => numbers[name] ?? numbers[`${name}`.toLowerCase()];

/** @param {any} name @returns {number} its number, where undefined means UTF-8 */
function encodingNumber(name) {
  if (name === undefined) return UTF8;
  const number = numbers[name] ?? findEncoding(name);
  if (number === undefined) throw require('../errors').ERR_UNKNOWN_ENCODING(name);
  return number;
}

/** @param {any} name @returns {string | undefined} its usual name; "utf8" if there is none */
function normalizeEncoding(name) {
  return name == null || name === '' ? 'utf8' : NAMES[findEncoding(name) ?? -1];
}

/** @param {number} lead @returns {number} the size of the UTF-8 sequence that it starts */
const sequenceSize = (lead) =>
  lead >= 0xf8 || lead < 0xc0 ? 1 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

/**
 * @param {Uint8Array} bytes
 * @param {number} encoding
 * @returns {number} how many at the end must wait
 */
function unfinishedBytes(bytes, encoding) {
  const { length } = bytes;
  if (encoding === UTF8) {
    for (let count = 1; count <= 3 && count <= length; count++) {
      const byte = bytes[length - count];
      if ((byte & 0xc0) !== 0x80) return sequenceSize(byte) > count ? count : 0;
    }
  } else if (encoding === UTF16LE) {
    const odd = length % 2;
    return (bytes[length - odd - 1] & 0xfc) === 0xd8 ? odd + 2 : odd;
  } else if (encoding === BASE64 || encoding === BASE64URL) {
    return length % 3;
  }
  return 0;
}

module.exports = {
  UTF8,
  UTF16LE,
  LATIN1,
  ASCII,
  BASE64,
  BASE64URL,
  HEX,
  findEncoding,
  encodingNumber,
  normalizeEncoding,
  sequenceSize,
  unfinishedBytes,
};
