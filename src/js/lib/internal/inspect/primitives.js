'use strict';

const { counted, quote } = require('./text');

const SHORTEST_SPLIT = 16;

/** @param {string} digits @returns {string} with "_" between each three */
function separateDigits(digits) {
  if (/[^-.\d]/.test(digits)) return digits;
  const [whole, fraction] = digits.split('.');
  const grouped = whole.replace(/\B(?=(\d{3})+$)/g, '_');
  return fraction ? `${grouped}.${fraction.replace(/\d{3}(?=\d)/g, '$&_')}` : grouped;
}

/** @param {number | bigint} value @param {boolean} [separated] */
function describeNumber(value, separated) {
  const digits = Object.is(value, -0) ? '-0' : `${value}`;
  return (separated ? separateDigits(digits) : digits) + (typeof value === 'bigint' ? 'n' : '');
}

/** @param {Record<string, any>} options @param {string} text @param {number} indent */
function describeString({ stylize, maxStringLength, compact, breakLength }, text, indent) {
  const cut = text.length - maxStringLength;
  const shown = cut > 0 ? text.slice(0, maxStringLength) : text;
  const rest = cut > 0 ? `... ${counted(cut, 'more character')}` : '';
  if (compact === true || shown.length <= Math.max(SHORTEST_SPLIT, breakLength - indent - 4)) {
    return stylize(quote(shown), 'string') + rest;
  }
  const lines = (shown.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) =>
    stylize(quote(line), 'string'),
  );
  return lines.join(` +\n${' '.repeat(indent + 2)}`) + rest;
}

/**
 * @param {Record<string, any>} options
 * @param {any} value
 * @param {number} indent
 * @returns {string}
 */
function describePrimitive(options, value, indent) {
  const type = value === null ? 'null' : typeof value;
  if (type === 'string') return describeString(options, value, indent);
  const numeric = type === 'number' || type === 'bigint';
  return options.stylize(
    numeric ? describeNumber(value, options.numericSeparator) : String(value),
    type,
  );
}

module.exports = { describeNumber, describePrimitive };
