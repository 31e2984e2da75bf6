'use strict';
// Checks of arguments, which throw Node's errors. The errors load only when one is thrown.

const errors = () => require('./errors');

/**
 * @param {string} type
 * @param {string} [label]
 * @returns {(value: unknown, name: string) => void}
 */
const typeValidator =
  (type, label = type) =>
  (value, name) => {
    if (typeof value !== type) throw errors().ERR_INVALID_ARG_TYPE(name, label, value);
  };

/** @param {any} value @param {string} name @param {number} [min] @param {number} [max] */
function validateNumber(value, name, min, max) {
  if (typeof value !== 'number') throw errors().ERR_INVALID_ARG_TYPE(name, 'number', value);
  if ((min === undefined || value >= min) && (max === undefined || value <= max)) return;
  const bounds = [min === undefined ? [] : `>= ${min}`, max === undefined ? [] : `<= ${max}`];
  throw errors().ERR_OUT_OF_RANGE(name, bounds.flat().join(' && '), value);
}

/** @param {any} value @param {string} name */
function validateInteger(
  value,
  name,
  min = Number.MIN_SAFE_INTEGER,
  max = Number.MAX_SAFE_INTEGER,
) {
  if (Number.isInteger(value) && value >= min && value <= max) return;
  validateNumber(value, name);
  if (!Number.isInteger(value)) throw errors().ERR_OUT_OF_RANGE(name, 'an integer', value);
  validateNumber(value, name, min, max);
}

/** @param {unknown} value @param {string} name */
function validateInt32(value, name, min = -(2 ** 31), max = 2 ** 31 - 1) {
  validateInteger(value, name, min, max);
}

/** @param {unknown} value @param {string} name */
function validateUint32(value, name, positive = false) {
  validateInteger(value, name, positive ? 1 : 0, 2 ** 32 - 1);
}

/**
 * @param {unknown} value
 * @param {string} name
 * @param {{nullable?: boolean, allowArray?: boolean, allowFunction?: boolean}} [allowed]
 */
function validateObject(value, name, allowed) {
  let valid = typeof value === 'object';
  if (value === null) valid = !!allowed?.nullable;
  else if (Array.isArray(value)) valid = !!allowed?.allowArray;
  else if (typeof value === 'function') valid = !!allowed?.allowFunction;
  if (!valid) throw errors().ERR_INVALID_ARG_TYPE(name, 'Object', value);
}

/** @param {unknown} value @param {string} name */
function validateArray(value, name) {
  if (!Array.isArray(value)) throw errors().ERR_INVALID_ARG_TYPE(name, 'Array', value);
}

/** Accepts any view of an ArrayBuffer. @param {unknown} value */
function validateBuffer(value, name = 'buffer') {
  if (ArrayBuffer.isView(value)) return;
  throw errors().ERR_INVALID_ARG_TYPE(name, ['Buffer', 'TypedArray', 'DataView'], value);
}

/** Accepts undefined too. @param {unknown} value @param {string} name */
function validateAbortSignal(value, name) {
  if (value === undefined || (typeof value === 'object' && value && 'aborted' in value)) return;
  throw errors().ERR_INVALID_ARG_TYPE(name, 'AbortSignal', value);
}

/** @param {unknown} value @param {string} name @param {readonly unknown[]} choices */
function validateOneOf(value, name, choices) {
  if (choices.includes(value)) return;
  const shown = choices.map((each) => (typeof each === 'string' ? `'${each}'` : String(each)));
  throw errors().ERR_INVALID_ARG_VALUE(name, value, `must be one of: ${shown.join(', ')}`);
}

/**
 * Returns a file mode given as a number or in octal digits.
 * @param {any} value @param {string} name @param {number} [fallback] @returns {number}
 */
function parseFileMode(value, name, fallback) {
  value ??= fallback;
  if (typeof value === 'string') {
    const reason = 'must be a 32-bit unsigned integer or an octal string';
    if (!/^[0-7]+$/.test(value)) throw errors().ERR_INVALID_ARG_VALUE(name, value, reason);
    value = parseInt(value, 8);
  }
  validateUint32(value, name);
  return value;
}

module.exports = {
  validateBoolean: typeValidator('boolean'),
  validateFunction: typeValidator('function', 'Function'),
  validateString: typeValidator('string'),
  validateNumber,
  validateInteger,
  validateInt32,
  validateUint32,
  validateObject,
  validateArray,
  validateBuffer,
  validateAbortSignal,
  validateOneOf,
  parseFileMode,
};
