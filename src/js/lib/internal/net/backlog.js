'use strict';
// A write that a connection cannot take at once. The connection copies what the kernel has no room
// for, so it gets a slice at a time, and the rest stays in the script's own Buffer or string.

const { Buffer } = require('../../buffer');

/** @typedef {{chunk: any, encoding: string}} Piece */

/** The most bytes, or characters, that a connection is given at once. */
const SLICE_LENGTH = 128 * 1024;
const EFAULT = -14;

/** @param {Piece} piece @returns {any} UTF-8 text or bytes */
const dataOf = ({ chunk, encoding }) =>
  typeof chunk !== 'string' || encoding === 'utf8' ? chunk : Buffer.from(chunk, encoding);

/** @param {string} text @param {number} start @param {number} end @returns {string} */
function wholeCharacters(text, start, end) {
  const cutsPair = /** @type {number} */ (text.codePointAt(end - 1)) > 0xffff;
  return text.slice(start, cutsPair ? end + 1 : end);
}

class Backlog {
  /** @param {Piece[]} pieces */
  constructor(pieces) {
    /** The last comes first. A Buffer's length changes if its memory is transferred or resized. */
    this.parts = pieces
      .map((piece) => {
        const data = dataOf(piece);
        return { data, length: data.length, written: 0 };
      })
      .filter((part) => part.length > 0)
      .reverse();
  }

  /** How many bytes the handle has yet to get. */
  get size() {
    return this.parts.reduce(
      (sum, { data, length, written }) =>
        sum + (typeof data === 'string' ? Buffer.byteLength(data.slice(written)) : length - written),
      0,
    );
  }

  /**
   * Writes until the handle is full.
   * @param {any} handle @returns {number} 0 once all is written, or else as its write() does
   */
  writeTo(handle) {
    let result = 0;
    for (let part; result === 0 && (part = this.parts.at(-1)); ) {
      const { data, length, written } = part;
      if (data.length < length) return EFAULT;
      const end = Math.min(written + SLICE_LENGTH, length);
      const slice =
        typeof data === 'string' ? wholeCharacters(data, written, end) : data.subarray(written, end);
      result = handle.write(slice);
      part.written += slice.length;
      if (part.written === length) this.parts.pop();
    }
    return result;
  }
}

module.exports = { Backlog, SLICE_LENGTH, dataOf };
