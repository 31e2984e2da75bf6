'use strict';
// Moving a terminal's cursor and clearing its screen.

const { defineError, ERR_INVALID_ARG_VALUE } = require('../errors');
const { validateFunction } = require('../validators');

const CSI = '\x1b[';

/** The escape sequence for each action. */
const sequences = {
  cursorTo: (/** @type {number} */ x, /** @type {number | undefined} */ y) =>
    typeof y === 'number' ? `${CSI}${y + 1};${x + 1}H` : `${CSI}${x + 1}G`,
  moveCursor: (/** @type {number} */ dx, /** @type {number} */ dy) =>
    (dx ? `${CSI}${Math.abs(dx)}${dx < 0 ? 'D' : 'C'}` : '') +
    (dy ? `${CSI}${Math.abs(dy)}${dy < 0 ? 'A' : 'B'}` : ''),
  clearLine: (/** @type {number} */ direction) =>
    `${CSI}${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`,
  clearScreenDown: () => `${CSI}0J`,
};

/** @param {any} stream @param {string} text @param {any} callback @returns {boolean} */
function send(stream, text, callback) {
  if (callback !== undefined) validateFunction(callback, 'callback');
  if (stream != null && text) return stream.write(text, callback);
  if (callback) process.nextTick(callback, null);
  return true;
}

/** @param {any} stream @param {any} x @param {any} [y] @param {any} [callback] */
function cursorTo(stream, x, y, callback) {
  if (typeof y === 'function') [y, callback] = [undefined, y];
  if (Number.isNaN(x)) throw ERR_INVALID_ARG_VALUE('x', x);
  if (Number.isNaN(y)) throw ERR_INVALID_ARG_VALUE('y', y);
  if (stream != null && typeof x !== 'number' && typeof y === 'number') {
    throw defineError(
      'ERR_INVALID_CURSOR_POS',
      TypeError,
      'Cannot set cursor row without setting its column',
    )();
  }
  return send(stream, typeof x === 'number' ? sequences.cursorTo(x, y) : '', callback);
}

/** @param {any} stream @param {number} dx @param {number} dy @param {any} [callback] */
const moveCursor = (stream, dx, dy, callback) =>
  send(stream, sequences.moveCursor(dx, dy), callback);

/** @param {any} stream @param {number} direction @param {any} [callback] */
const clearLine = (stream, direction, callback) =>
  send(stream, sequences.clearLine(direction), callback);

/** @param {any} stream @param {any} [callback] */
const clearScreenDown = (stream, callback) => send(stream, sequences.clearScreenDown(), callback);

module.exports = { sequences, cursorTo, moveCursor, clearLine, clearScreenDown };
