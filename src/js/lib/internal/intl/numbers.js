'use strict';
// Intl.NumberFormat and PluralRules. Their options become a "skeleton", which is ICU's notation.

const binding = require('binding:intl');
const { chooseLocale, withKeywords } = require('./locales');
const { defined, optionReader, readCount } = require('./options');
const { toParts } = require('./parts');

/** @type {Record<string, string>} */
const WIDTHS = {
  symbol: 'short',
  narrowSymbol: 'narrow',
  code: 'iso-code',
  name: 'full-name',
  short: 'short',
  narrow: 'narrow',
  long: 'full-name',
};
/** @type {Record<string, string>} */
const SIGNS = {
  auto: 'auto',
  always: 'always',
  never: 'never',
  exceptZero: 'except-zero',
  negative: 'negative',
};
/** @type {Record<string, string>} */
const ROUNDINGS = {
  ceil: 'ceiling',
  floor: 'floor',
  expand: 'up',
  trunc: 'down',
  halfCeil: 'half-ceiling',
  halfFloor: 'half-floor',
  halfExpand: 'half-up',
  halfTrunc: 'half-down',
  halfEven: 'half-even',
};
/** @type {Record<string, string>} */
const GROUPINGS = { always: 'on-aligned', auto: 'auto', min2: 'min2', false: 'off' };
/** By UNumberFormatFields. */
const FIELDS = `integer fraction decimal exponentSeparator exponentMinusSign exponentInteger group
  currency percentSign literal sign unit compact`.split(/\s+/);
const DECIMAL = /^[-+]?\d+(\.\d*)?$/;

/**
 * Returns the options that count digits, and their part of the skeleton.
 * @param {unknown} options @param {number} least @param {number} most fraction digits by default
 * @returns {[object, string]}
 */
function readDigits(options, least, most, compact = false) {
  const minimumIntegerDigits = readCount(options, 'minimumIntegerDigits', 1, 21) ?? 1;
  const width = `integer-width/*${'0'.repeat(minimumIntegerDigits)}`;
  let min = readCount(options, 'minimumSignificantDigits', 1, 21);
  let max = readCount(options, 'maximumSignificantDigits', min ?? 1, 21);
  if (min ?? max) {
    [min, max] = [min ?? 1, max ?? 21];
    return [
      { minimumIntegerDigits, minimumSignificantDigits: min, maximumSignificantDigits: max },
      `${width} ${'@'.repeat(min).padEnd(max, '#')}`,
    ];
  }
  min = readCount(options, 'minimumFractionDigits', 0, 20);
  max = readCount(options, 'maximumFractionDigits', min ?? 0, 20);
  if (compact && (min ?? max) === undefined) return [{ minimumIntegerDigits }, width];
  min ??= Math.min(least, max ?? least);
  max ??= Math.max(most, min);
  return [
    { minimumIntegerDigits, minimumFractionDigits: min, maximumFractionDigits: max },
    `${width} .${'0'.repeat(min).padEnd(max, '#')}`,
  ];
}

/**
 * Returns the options that say what is counted, and their part of the skeleton.
 * @param {ReturnType<typeof optionReader>} option
 * @returns {[Record<string, any>, string]}
 */
function readStyle(option) {
  const style = option('style', ['decimal', 'percent', 'currency', 'unit'], 'decimal');
  if (style === 'currency') {
    const currency = option('currency')?.toUpperCase();
    if (!currency) throw new TypeError('Currency code is required with currency style.');
    if (!/^[A-Z]{3}$/.test(currency)) throw new RangeError(`Invalid currency code : ${currency}`);
    const display = option('currencyDisplay', ['symbol', 'narrowSymbol', 'code', 'name'], 'symbol');
    const currencySign = option('currencySign', ['standard', 'accounting'], 'standard');
    return [
      { style, currency, currencyDisplay: display, currencySign },
      `currency/${currency} unit-width-${WIDTHS[display]}`,
    ];
  }
  if (style !== 'unit') return [{ style }, style === 'percent' ? 'percent scale/100' : ''];
  const unit = option('unit');
  if (!unit) throw new TypeError('Unit is required with unit style.');
  if (!/^[a-z-]+$/.test(unit)) throw new RangeError(`Invalid unit argument '${unit}'`);
  const unitDisplay = option('unitDisplay', ['short', 'narrow', 'long'], 'short');
  return [{ style, unit, unitDisplay }, `unit/${unit} unit-width-${WIDTHS[unitDisplay]}`];
}

/** @param {string} display @param {boolean} accounting */
function signStem(display, accounting) {
  if (!accounting || display === 'never') return `sign-${SIGNS[display]}`;
  return display === 'auto' ? 'sign-accounting' : `sign-accounting-${SIGNS[display]}`;
}

/** @param {unknown} value @returns {number | string} digits stay exact */
const toDecimal = (value) =>
  typeof value === 'bigint' || (typeof value === 'string' && DECIMAL.test(value))
    ? `${value}`
    : Number(value);

class NumberFormat {
  #options;
  #formatter;
  /** @param {unknown} value @returns {string} */
  #format = (value) => this.#formatter.format(toDecimal(value))[0];

  /** @param {unknown} [locales] @param {any} [options] */
  constructor(locales, options) {
    const option = optionReader('NumberFormat', options);
    for (const name of ['roundingIncrement', 'roundingPriority']) {
      if (![undefined, '1', 'auto'].includes(option(name)))
        throw require('../errors').ERR_UNSUPPORTED(`the ${name} option of Intl.NumberFormat`);
    }
    const locale = chooseLocale(locales);
    const tag = withKeywords(locale, { nu: option('numberingSystem') });
    const [style, styleStems] = readStyle(option);
    const notation = option('notation', ['standard', 'scientific', 'engineering', 'compact']);
    const compact = notation === 'compact';
    const least = style.currency ? binding.currencyDigits(style.currency) : 0;
    const most = style.currency || style.style === 'percent' ? least : 3;
    const [digits, digitStems] = readDigits(options, least, most, compact);
    const { useGrouping = compact ? 'min2' : 'auto' } = options ?? {};
    const chosen = (this.#options = defined({
      locale,
      numberingSystem: binding.numberingSystem(tag),
      ...style,
      ...digits,
      useGrouping: Boolean(useGrouping) && (useGrouping in GROUPINGS ? useGrouping : 'always'),
      notation: notation ?? 'standard',
      compactDisplay: compact ? option('compactDisplay', ['short', 'long'], 'short') : undefined,
      signDisplay: option('signDisplay', Object.keys(SIGNS), 'auto'),
      roundingMode: option('roundingMode', Object.keys(ROUNDINGS), 'halfExpand'),
      trailingZeroDisplay: option('trailingZeroDisplay', ['auto', 'stripIfInteger'], 'auto'),
    }));
    const stripped = chosen.trailingZeroDisplay !== 'auto' && digitStems.includes(' ');
    const skeleton = [
      styleStems,
      stripped ? `${digitStems}/w` : digitStems,
      compact ? `compact-${chosen.compactDisplay}` : notation?.replace('standard', ''),
      `group-${GROUPINGS[chosen.useGrouping]}`,
      signStem(chosen.signDisplay, style.currencySign === 'accounting'),
      `rounding-mode-${ROUNDINGS[chosen.roundingMode]}`,
    ];
    this.#formatter = binding.numberFormatter(tag, skeleton.join(' '));
  }

  get format() {
    return this.#format;
  }

  /** @param {unknown} value */
  formatToParts(value) {
    const decimal = toDecimal(value);
    const number = Number(decimal);
    return toParts(this.#formatter.format(decimal), (field) => {
      const type = FIELDS[field];
      if (type === 'sign') return number < 0 || Object.is(number, -0) ? 'minusSign' : 'plusSign';
      if (type !== 'integer' || typeof decimal === 'string' || Number.isFinite(number)) return type;
      return Number.isNaN(number) ? 'nan' : 'infinity';
    });
  }

  resolvedOptions() {
    return { ...this.#options };
  }
}

class PluralRules {
  #options;
  #formatter;

  /** @param {unknown} [locales] @param {unknown} [options] */
  constructor(locales, options) {
    const type = optionReader('PluralRules', options)('type', ['cardinal', 'ordinal'], 'cardinal');
    const [digits, stems] = readDigits(options, 0, 3);
    this.#options = { locale: chooseLocale(locales), type, ...digits };
    this.#formatter = binding.numberFormatter('en', `${stems} rounding-mode-half-up`);
  }

  /** @param {unknown} value @returns {string} */
  select(value) {
    const { locale, type } = this.#options;
    return this.#formatter.plural(Number(value), locale, type === 'ordinal');
  }

  resolvedOptions() {
    return { ...this.#options };
  }
}

module.exports = { NumberFormat, PluralRules };
