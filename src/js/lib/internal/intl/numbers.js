'use strict';
// Intl.NumberFormat and PluralRules. Their options become a "skeleton", which is ICU's notation.

const binding = require('binding:intl');
const { chooseLocale } = require('./locales');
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
/**
 * `auto` leaves the choice to ICU, as Node does: compact numbers are then grouped less.
 * @type {Record<string, string>}
 */
const GROUPINGS = { always: 'group-on-aligned', auto: '', min2: 'group-min2', false: 'group-off' };
/** By UNumberFormatFields. */
const FIELDS = `integer fraction decimal exponentSeparator exponentMinusSign exponentInteger group
  currency percentSign literal sign unit compact`.split(/\s+/);
const DECIMAL = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;
const INCREMENTS = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];
const SIMPLE_UNIT = `(acre|celsius|day|degree|fahrenheit|fluid-ounce|foot|gallon|hectare|hour|inch|
  mile|mile-scandinavian|minute|month|ounce|percent|pound|stone|week|yard|year|(kilo)?gram|
  (milli)?liter|(kilo|centi|milli)?meter|(milli|micro|nano)?second|(kilo|mega|giga|tera)?(bit|byte)|
  petabyte)`.replace(/\s/g, '');
const UNIT = new RegExp(`^${SIMPLE_UNIT}(-per-${SIMPLE_UNIT})?$`);

/**
 * Returns the options that count digits. Where it has both kinds, `roundingPriority` chooses.
 * @param {string} owner @param {unknown} options
 * @param {number} least @param {number} most fraction digits by default
 * @returns {Record<string, any>}
 */
function readDigits(owner, options, least, most, compact = false) {
  const priorities = ['auto', 'morePrecision', 'lessPrecision'];
  const roundingPriority = optionReader(owner, options)('roundingPriority', priorities, 'auto');
  const integer = { minimumIntegerDigits: readCount(options, 'minimumIntegerDigits', 1, 21) ?? 1 };
  let min = readCount(options, 'minimumSignificantDigits', 1, 21);
  let max = readCount(options, 'maximumSignificantDigits', min ?? 1, 21);
  const significant = { minimumSignificantDigits: min ?? 1, maximumSignificantDigits: max ?? 21 };
  const isAuto = roundingPriority === 'auto';
  if (isAuto && (min ?? max)) return { ...integer, ...significant, roundingPriority };
  min = readCount(options, 'minimumFractionDigits', 0, 20);
  max = readCount(options, 'maximumFractionDigits', min ?? 0, 20);
  if (isAuto && compact && (min ?? max) === undefined) {
    const both = { maximumSignificantDigits: 2, maximumFractionDigits: 0 };
    return readDigits(owner, { ...integer, ...both, roundingPriority: 'morePrecision' }, 0, 0);
  }
  min ??= Math.min(least, max ?? least);
  max ??= Math.max(most, min);
  const fraction = { minimumFractionDigits: min, maximumFractionDigits: max };
  return { ...integer, ...(!isAuto && significant), ...fraction, roundingPriority };
}

/** Throws unless a `roundingIncrement` can go with them. @param {Record<string, any>} digits */
function checkFixedDigits(digits) {
  if (digits.maximumSignificantDigits)
    throw new TypeError('roundingIncrement needs fraction digits alone');
  if (digits.minimumFractionDigits !== digits.maximumFractionDigits)
    throw new RangeError('maximumFractionDigits value is out of range.');
}

/** @param {Record<string, any>} chosen @returns {string} the part of the skeleton about digits */
function digitStems(chosen) {
  const { minimumFractionDigits: min, maximumFractionDigits: max, roundingIncrement = 1 } = chosen;
  const significant = '@'
    .repeat(chosen.minimumSignificantDigits)
    .padEnd(chosen.maximumSignificantDigits, '#');
  let precision = max === undefined ? significant : `.${'0'.repeat(min).padEnd(max, '#')}`;
  if (roundingIncrement !== 1) {
    const digits = [...`${roundingIncrement}`.padStart(max + 1, '0')];
    if (max > 0) digits.splice(-max, 0, '.');
    precision = `precision-increment/${digits.join('')}`;
  } else if (chosen.roundingPriority !== 'auto') {
    precision += `/${significant}${chosen.roundingPriority === 'morePrecision' ? 'r' : 's'}`;
  }
  if (chosen.trailingZeroDisplay === 'stripIfInteger') precision += '/w';
  return `integer-width/*${'0'.repeat(chosen.minimumIntegerDigits)} ${precision}`;
}

/**
 * Returns the options that say what is counted, and their part of the skeleton.
 * @param {ReturnType<typeof optionReader>} option
 * @returns {[Record<string, any>, string]}
 */
function readStyle(option) {
  const style = option('style', ['decimal', 'percent', 'currency', 'unit'], 'decimal');
  const currency = option('currency', /^[a-z]{3}$/i)?.toUpperCase();
  const currencyDisplay = option(
    'currencyDisplay',
    ['symbol', 'narrowSymbol', 'code', 'name'],
    'symbol',
  );
  const currencySign = option('currencySign', ['standard', 'accounting'], 'standard');
  if (style === 'currency' && !currency)
    throw new TypeError('Currency code is required with currency style.');
  const unit = option('unit', UNIT);
  const unitDisplay = option('unitDisplay', ['short', 'narrow', 'long'], 'short');
  if (style === 'currency') {
    const stems = `currency/${currency} unit-width-${WIDTHS[currencyDisplay]}`;
    return [{ style, currency, currencyDisplay, currencySign }, stems];
  }
  if (style !== 'unit') return [{ style }, style === 'percent' ? 'percent scale/100' : ''];
  if (!unit) throw new TypeError('Unit is required with unit style.');
  return [{ style, unit, unitDisplay }, `unit/${unit} unit-width-${WIDTHS[unitDisplay]}`];
}

/** @param {any} options @param {string} usual @returns {string | false} */
function readGrouping(options, usual) {
  const given = options?.useGrouping;
  if (given === undefined || given === 'true' || given === 'false') return usual;
  if (given === true) return 'always';
  return (
    Boolean(given) &&
    optionReader('NumberFormat', options)('useGrouping', ['always', 'auto', 'min2'])
  );
}

/** @param {string} display @param {boolean} accounting */
function signStem(display, accounting) {
  if (!accounting || display === 'never') return `sign-${SIGNS[display]}`;
  return display === 'auto' ? 'sign-accounting' : `sign-accounting-${SIGNS[display]}`;
}

/** @param {any} value @returns {number | string} digits stay exact */
function toDecimal(value) {
  if (typeof value === 'number') return value;
  const primitive = Object(value) === value ? value.valueOf() : value;
  if (typeof primitive === 'bigint') return `${primitive}`;
  const number = Number(value);
  if (typeof primitive !== 'string' || number === 0 || Number.isNaN(number)) return number;
  const text = primitive.trim();
  if (/^0[box]/i.test(text)) return `${BigInt(text)}`;
  return DECIMAL.test(text) && Number.isFinite(number) ? text : number;
}

class NumberFormat {
  #options;
  #formatter;
  /** @param {unknown} value @returns {string} */
  #format = (value) => this.#formatter.format(toDecimal(value))[0];

  /** @param {unknown} [locales] @param {any} [options] */
  constructor(locales, options) {
    const option = optionReader('NumberFormat', options);
    const { locale, tag } = chooseLocale('NumberFormat', locales, options, ['nu']);
    const [style, styleStems] = readStyle(option);
    const notation = option('notation', ['standard', 'scientific', 'engineering', 'compact']);
    const compact = notation === 'compact';
    const least = style.currency ? binding.currencyDigits(style.currency) : 0;
    const roundingIncrement = readCount(options, 'roundingIncrement', 1, 5000) ?? 1;
    if (!INCREMENTS.includes(roundingIncrement))
      throw new RangeError('roundingIncrement value is out of range.');
    const most = style.currency || style.style === 'percent' || roundingIncrement !== 1 ? least : 3;
    const { roundingPriority, ...digits } = readDigits(
      'NumberFormat',
      options,
      least,
      most,
      compact,
    );
    if (roundingIncrement !== 1) checkFixedDigits(digits);
    const compactDisplay = option('compactDisplay', ['short', 'long'], 'short');
    const chosen = (this.#options = defined({
      locale,
      numberingSystem: binding.numberingSystem(tag),
      ...style,
      ...digits,
      useGrouping: readGrouping(options, compact ? 'min2' : 'auto'),
      notation: notation ?? 'standard',
      compactDisplay: compact ? compactDisplay : undefined,
      signDisplay: option('signDisplay', Object.keys(SIGNS), 'auto'),
      roundingMode: option('roundingMode', Object.keys(ROUNDINGS), 'halfExpand'),
      roundingIncrement,
      trailingZeroDisplay: option('trailingZeroDisplay', ['auto', 'stripIfInteger'], 'auto'),
      roundingPriority,
    }));
    const skeleton = [
      styleStems,
      digitStems(chosen),
      compact ? `compact-${chosen.compactDisplay}` : notation?.replace('standard', ''),
      GROUPINGS[chosen.useGrouping],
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
      if (type === 'percentSign' && this.#options.unit) return 'unit';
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
    const option = optionReader('PluralRules', options);
    const { locale } = chooseLocale('PluralRules', locales, options);
    const type = option('type', ['cardinal', 'ordinal'], 'cardinal');
    const { roundingPriority, ...digits } = readDigits('PluralRules', options, 0, 3);
    this.#options = { locale, type, ...digits };
    const stems = digitStems({ roundingPriority, ...digits });
    this.#formatter = binding.numberFormatter('en', `${stems} rounding-mode-half-up`);
  }

  /** @param {any} value @returns {string} */
  select(value) {
    const { locale, type } = this.#options;
    return this.#formatter.plural(+value, locale, type === 'ordinal');
  }

  resolvedOptions() {
    const { locale, type } = this.#options;
    const pluralCategories = binding.pluralCategories(locale, type === 'ordinal');
    return { ...this.#options, pluralCategories };
  }
}

module.exports = { NumberFormat, PluralRules };
