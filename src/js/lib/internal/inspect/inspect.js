'use strict';
// util.inspect() and its options. What walks objects loads only when there is one to show.

const { defineLazy } = require('../lazy');
const { describePrimitive } = require('./primitives');

const defaults = Object.seal({
  showHidden: false,
  depth: 2,
  colors: false,
  customInspect: true,
  showProxy: false,
  maxArrayLength: 100,
  maxStringLength: 10000,
  breakLength: 80,
  compact: 3,
  sorted: false,
  getters: false,
  numericSeparator: false,
});

/** @param {string} text */
const stylizeNoColor = (text) => text;

/** @param {string} text @param {string} style */
function stylizeWithColor(text, style) {
  const { colors, styles } = /** @type {any} */ (inspect);
  const codes = colors[styles[style]];
  return codes ? `\x1b[${codes[0]}m${text}\x1b[${codes[1]}m` : text;
}

/** @param {any} [given] @returns {Record<string, any>} every option */
function completeOptions(given) {
  /** @type {Record<string, any>} */
  const options = { stylize: stylizeNoColor, ...defaults, ...given };
  if (options.colors) options.stylize = stylizeWithColor;
  options.maxArrayLength ??= Infinity;
  options.maxStringLength ??= Infinity;
  return options;
}

/**
 * @param {unknown} value
 * @param {any} [given] options, or showHidden
 * @param {any[]} older depth and colors
 * @returns {string}
 */
function inspect(value, given, ...older) {
  if (typeof given === 'boolean') given = { showHidden: given };
  if (older[0] !== undefined) given = { depth: older[0], ...given };
  if (older[1] !== undefined) given = { colors: older[1], ...given };
  const options = completeOptions(given);
  if (Object(value) !== value) return describePrimitive(options, value, 0);
  return new (require('./printer').Printer)(options, inspect).value(value, 0);
}

inspect.custom = Symbol.for('nodejs.util.inspect.custom');
defineLazy(inspect, 'colors', () => require('./colors').colors);
defineLazy(inspect, 'styles', () => require('./colors').styles);
Object.defineProperty(inspect, 'defaultOptions', {
  get: () => defaults,
  set(options) {
    require('../validators').validateObject(options, 'options');
    Object.assign(defaults, options);
  },
});

module.exports = { inspect, defaults };
