'use strict';
// Buffer's errors. The binding calls the functions that throw.

const { defineError, ERR_OUT_OF_RANGE } = require('../errors');
const { validateNumber } = require('../validators');

const ERR_BUFFER_OUT_OF_BOUNDS = defineError('ERR_BUFFER_OUT_OF_BOUNDS', RangeError, (name) =>
  name ? `"${name}" is outside of buffer bounds` : 'Attempt to access memory outside buffer bounds',
);
const ERR_INVALID_BUFFER_SIZE = defineError(
  'ERR_INVALID_BUFFER_SIZE',
  RangeError,
  (bits) => `Buffer size must be a multiple of ${bits}-bits`,
);
const ERR_STRING_TOO_LONG = defineError(
  'ERR_STRING_TOO_LONG',
  Error,
  'Cannot create a string longer than 0x1fffffe8 characters',
);

/** @param {number} value @param {string} name @param {number} least @param {number} most */
function rejectInteger(value, name, least, most) {
  validateNumber(value, name);
  if (Math.floor(value) !== value) throw ERR_OUT_OF_RANGE(name, 'an integer', value);
  if (most < 0) throw ERR_BUFFER_OUT_OF_BOUNDS(undefined);
  throw ERR_OUT_OF_RANGE(name, `>= ${least} and <= ${most}`, value);
}

/** @param {number | undefined} offset @param {number} width @param {number} size */
function rejectOffset(offset, width, size) {
  rejectInteger(offset === undefined ? 0 : offset, 'offset', 0, size - width);
}

/**
 * @param {number | bigint} value
 * @param {number} width
 * @param {number} _size
 * @param {boolean} signed
 */
function rejectValue(value, width, _size, signed) {
  const bits = width * 8 - Number(signed);
  const n = typeof value === 'bigint' ? 'n' : '';
  const power = `2${n} ** ${bits}${n}`;
  const range =
    width > 4
      ? `>= ${signed ? `-(${power})` : `0${n}`} and < ${power}`
      : `>= ${signed ? -(2 ** bits) : 0} and <= ${2 ** bits - 1}`;
  throw ERR_OUT_OF_RANGE('value', range, value);
}

function rejectLongString() {
  throw ERR_STRING_TOO_LONG();
}

module.exports = {
  ERR_BUFFER_OUT_OF_BOUNDS,
  ERR_INVALID_BUFFER_SIZE,
  rejectInteger,
  rejectOffset,
  rejectValue,
  rejectLongString,
};
