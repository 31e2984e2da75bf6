'use strict';
// Intl.DateTimeFormat and RelativeTimeFormat.

const binding = require('binding:intl');
const { chooseLocale, keywordsOf } = require('./locales');
const { defined, optionReader, optionalFlag, readCount } = require('./options');
const { replaceField, toParts } = require('./parts');
const { chooseZone } = require('./zones');

/** @param {string} letter */
const inDigits = (letter) => ({ numeric: letter, '2-digit': letter.repeat(2) });
/** @param {string} letter */
const inWords = (letter) => ({
  short: letter.repeat(3),
  long: letter.repeat(4),
  narrow: letter.repeat(5),
});

/**
 * How each option is written in a "skeleton", for which ICU finds the locale's pattern.
 * @type {Record<string, Record<string, string>>}
 */
const COMPONENTS = {
  weekday: inWords('E'),
  era: inWords('G'),
  year: inDigits('y'),
  month: { ...inDigits('M'), ...inWords('M') },
  day: inDigits('d'),
  dayPeriod: inWords('B'),
  hour: inDigits('j'),
  minute: inDigits('m'),
  second: inDigits('s'),
  fractionalSecondDigits: { 1: 'S', 2: 'SS', 3: 'SSS' },
  timeZoneName: {
    short: 'z',
    long: 'zzzz',
    shortOffset: 'O',
    longOffset: 'OOOO',
    shortGeneric: 'v',
    longGeneric: 'vvvv',
  },
};
/** @typedef {{dateStyle?: string, timeStyle?: string}} Styles */
/** @typedef {'date' | 'time'} Half */
const HALVES = {
  date: { shownBy: ['weekday', 'year', 'month', 'day'], usual: ['year', 'month', 'day'] },
  time: {
    shownBy: ['dayPeriod', 'hour', 'minute', 'second', 'fractionalSecondDigits'],
    usual: ['hour', 'minute', 'second'],
  },
};
/** @type {Record<string, string>} */
const HOUR_LETTERS = { h11: 'K', h12: 'h', h23: 'H', h24: 'k' };
const LATEST_TIME = 8.64e15;
const QUOTED = /'[^']*'/g;

// These are in the order of ICU's enumerations.
const STYLES = ['full', 'long', 'medium', 'short'];
const RELATIVE_STYLES = ['long', 'short', 'narrow'];
const UNITS = ['year', 'quarter', 'month', 'week', 'day', 'hour', 'minute', 'second'];
const FIELDS = `era year month day hour hour minute second fractionalSecond weekday - - - -
  dayPeriod hour hour timeZoneName - weekday year - - timeZoneName timeZoneName weekday month - -
  timeZoneName yearName timeZoneName timeZoneName timeZoneName relatedYear dayPeriod
  dayPeriod`.split(/\s+/);

/** @param {string} pattern */
const hourCycleOf = (pattern) =>
  Object.keys(HOUR_LETTERS).find((key) => pattern.replace(QUOTED, '').includes(HOUR_LETTERS[key]));

const MOST_PATTERNS = 256;
/** Finding one takes half a millisecond. @type {Map<string, string>} */
const patterns = new Map();

/** @param {string} tag @param {string} skeleton @returns {string} */
function patternForSkeleton(tag, skeleton) {
  const key = `${tag} ${skeleton}`;
  const pattern = patterns.get(key) ?? binding.patternForSkeleton(tag, skeleton);
  if (patterns.size === MOST_PATTERNS) patterns.clear();
  patterns.set(key, pattern);
  return pattern;
}

/**
 * As on Node 20, `hour12` keeps whether the locale counts from 0 or from 1.
 * @param {string} tag @param {boolean | undefined} hour12
 * @param {string} written the request's own `hc`, which `tag` lacks if `hour12` is given
 * @returns {string}
 */
function chooseHourCycle(tag, hour12, written) {
  const asked = written in HOUR_LETTERS ? written : undefined;
  const usual = keywordsOf(tag).hc ?? asked ?? hourCycleOf(patternForSkeleton(tag, 'j'));
  if (hour12 === undefined) return usual;
  if (usual === 'h11' || usual === 'h23') return hour12 ? 'h11' : 'h23';
  return hour12 ? 'h12' : 'h24';
}

/**
 * ICU 72 alone gives Canada the dates of the United States. Programs ask for en-CA to get ISO's.
 * @param {string} pattern @param {boolean} styled
 */
const inIsoOrder = (pattern, styled) =>
  pattern
    .replace(/M+\/d+\/(y+)/, styled ? 'y-MM-dd' : '$1-MM-dd')
    .replace(/M+\/d+/, 'MM-dd')
    .replace(/M+\/(y+)/, '$1-MM');

/** @param {string} pattern @returns {Record<string, string | number>} the options that it shows */
function componentsOf(pattern) {
  const runs = pattern
    .replace(QUOTED, '')
    .replace(/[KhHk]/g, 'j')
    .replace(/L/g, 'M')
    .replace(/c/g, 'E')
    .replace(/\b([EGB])\b/g, '$1$1$1')
    .match(/([a-z])\1*/gi);
  return defined(
    Object.fromEntries(
      Object.entries(COMPONENTS).map(([name, forms]) => {
        const form = Object.keys(forms).find((key) => runs?.includes(forms[key]));
        return [name, Number(form) || form];
      }),
    ),
  );
}

/**
 * @param {ReturnType<typeof optionReader>} option
 * @param {unknown} options
 * @param {Half[]} wanted the halves, of which the options must show one
 * @param {Half[]} usual what is shown if they do not
 */
function readSkeleton(option, options, wanted, usual) {
  const chosen = Object.fromEntries(
    Object.entries(COMPONENTS).map(([name, forms]) => [
      name,
      name === 'fractionalSecondDigits'
        ? readCount(options, name, 1, 3)
        : option(name, Object.keys(forms)),
    ]),
  );
  if (!wanted.some((half) => HALVES[half].shownBy.some((name) => chosen[name]))) {
    for (const name of usual.flatMap((half) => HALVES[half].usual)) chosen[name] = 'numeric';
  }
  return Object.keys(chosen)
    .map((name) => COMPONENTS[name][chosen[name]])
    .join('');
}

/**
 * @param {ReturnType<typeof optionReader>} option
 * @returns {Styles | undefined}
 */
function readStyles(option) {
  const styles = defined({
    dateStyle: option('dateStyle', STYLES),
    timeStyle: option('timeStyle', STYLES),
  });
  const [style] = Object.keys(styles);
  if (!style) return undefined;
  const clashing = Object.keys(COMPONENTS).find((name) => option(name));
  if (clashing) throw new TypeError(`Can't set option ${clashing} when ${style} is used`);
  return styles;
}

/** @param {string} tag @param {Styles} styles @param {string} cycle */
function patternForStyles(tag, { dateStyle = '', timeStyle = '' }, cycle) {
  /** @type {string} */
  const pattern = binding.patternForStyles(
    tag,
    STYLES.indexOf(dateStyle),
    STYLES.indexOf(timeStyle),
  );
  if (!timeStyle || cycle === hourCycleOf(pattern)) return pattern;
  const skeleton = binding.skeletonOf(pattern).replace(/[abB]/g, '');
  return patternForSkeleton(tag, skeleton.replace(/[KhHk]/g, HOUR_LETTERS[cycle]));
}

class DateTimeFormat {
  #options;
  #zone;
  #tag;
  #pattern;
  #dateStyle;
  /** By the zone that each shows. @type {Record<string, any>} */
  #formatters = {};
  /**
   * As V8 does, this has plain spaces for the sake of programs that parse "1:00 PM".
   * @param {unknown} [date] @returns {string}
   */
  #format = (date) => this.#formatted(date)[0].replaceAll('\u202f', ' ');

  /**
   * @param {unknown} [locales] @param {any} [options]
   * @param {Half[]} [halves] for Date's own methods: what to show, unless the options do
   */
  constructor(locales, options, halves) {
    const option = optionReader('DateTimeFormat', options);
    const unwanted = halves?.length === 1 && (halves[0] === 'date' ? 'timeStyle' : 'dateStyle');
    if (unwanted && option(unwanted) !== undefined)
      throw new TypeError(`Invalid option : ${unwanted}`);
    const hour12 = optionalFlag(options?.hour12);
    const keys = hour12 === undefined ? ['ca', 'hc', 'nu'] : ['ca', 'nu'];
    const { locale, tag, written } = chooseLocale('DateTimeFormat', locales, options, keys);
    option('hourCycle', Object.keys(HOUR_LETTERS));
    this.#zone = chooseZone(option('timeZone'));
    const skeleton = readSkeleton(option, options, halves ?? ['date', 'time'], halves ?? ['date']);
    option('formatMatcher', ['basic', 'best fit']);
    const styles = readStyles(option);

    const cycle = chooseHourCycle(tag, hour12, written.hc);
    const hour = HOUR_LETTERS[cycle];
    /** @type {string} */
    let pattern = styles
      ? patternForStyles(tag, styles, cycle)
      : patternForSkeleton(tag, skeleton.replaceAll('j', hour));
    pattern = pattern.replace(/('[^']*')|[KhHk]/g, (_, text) => text ?? hour);
    if (locale.startsWith('en-CA') && !pattern.includes('G'))
      pattern = inIsoOrder(pattern, !!styles);
    this.#tag = tag;
    this.#pattern = pattern;
    this.#dateStyle = STYLES.indexOf(styles?.dateStyle ?? '');
    const hourCycle = hourCycleOf(pattern);
    this.#options = defined({
      locale,
      calendar: this.#formatterFor(this.#zone.id ?? 'UTC').calendar(),
      numberingSystem: binding.numberingSystem(tag),
      timeZone: this.#zone.name,
      hourCycle,
      hour12: hourCycle && hourCycle < 'h23',
      ...(styles ?? componentsOf(pattern)),
    });
  }

  /** @param {string} id */
  #formatterFor(id) {
    return (this.#formatters[id] ??= binding.dateFormatter(
      this.#tag,
      id,
      this.#pattern,
      this.#dateStyle,
    ));
  }

  /** @param {any} date @returns {any[]} the text and its fields */
  #formatted(date = Date.now()) {
    const time = Math.trunc(+date);
    if (!(Math.abs(time) <= LATEST_TIME)) throw new RangeError('Invalid time value');
    const id = this.#zone.idAt(time);
    const letters = id !== this.#zone.id && /[zv]+/.exec(this.#pattern.replace(QUOTED, ''))?.[0];
    const name = letters && this.#zone.nameAt(time, this.#tag, letters.length < 4);
    const formatted = this.#formatterFor(id).format(time);
    return name
      ? replaceField(formatted, (field) => FIELDS[field] === 'timeZoneName', name)
      : formatted;
  }

  get format() {
    return this.#format;
  }
  /** @param {unknown} [date] */
  formatToParts(date) {
    return toParts(this.#formatted(date), (field) => FIELDS[field]);
  }
  resolvedOptions() {
    return { ...this.#options };
  }
}

class RelativeTimeFormat {
  #options;
  #tag;

  /** @param {unknown} [locales] @param {unknown} [options] */
  constructor(locales, options) {
    const option = optionReader('RelativeTimeFormat', options);
    const { locale, tag } = chooseLocale('RelativeTimeFormat', locales, options, ['nu']);
    this.#tag = tag;
    this.#options = {
      locale,
      style: option('style', RELATIVE_STYLES, 'long'),
      numeric: option('numeric', ['always', 'auto'], 'always'),
      numberingSystem: binding.numberingSystem(tag),
    };
  }

  /** @param {unknown} value @param {unknown} unit @returns {string} */
  format(value, unit) {
    const count = Number(value);
    const index = UNITS.indexOf(`${unit}`.replace(/s$/, ''));
    if (!Number.isFinite(count)) throw new RangeError('Invalid count: it must be finite');
    if (index < 0) throw new RangeError(`Invalid unit argument for format() '${unit}'`);
    const { style, numeric } = this.#options;
    const width = RELATIVE_STYLES.indexOf(style);
    return binding.formatRelative(this.#tag, width, index, count, numeric === 'always');
  }

  resolvedOptions() {
    return { ...this.#options };
  }
}

module.exports = { DateTimeFormat, RelativeTimeFormat };
