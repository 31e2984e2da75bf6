'use strict';
// Intl.DateTimeFormat and RelativeTimeFormat.

const binding = require('binding:intl');
const { chooseLocale, keywordsOf, withKeywords } = require('./locales');
const { defined, optionReader, optionalFlag, readCount } = require('./options');
const { toParts } = require('./parts');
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

/**
 * As on Node 20, `hour12` keeps whether the locale counts from 0 or from 1.
 * @param {string} locale @param {boolean} hour12
 */
function hourCycleFor(locale, hour12) {
  const fromZero = /[KH]/.test(binding.patternForSkeleton(locale, 'j').replace(QUOTED, ''));
  if (fromZero) return hour12 ? 'h11' : 'h23';
  return hour12 ? 'h12' : 'h24';
}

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
 * @param {Half[]} wanted the halves, of which the options must show one
 * @param {Half[]} usual what is shown if they do not
 */
function readSkeleton(option, wanted, usual) {
  const chosen = Object.fromEntries(
    Object.entries(COMPONENTS).map(([name, forms]) => [name, option(name, Object.keys(forms))]),
  );
  if (!wanted.some((half) => HALVES[half].shownBy.some((name) => chosen[name]))) {
    for (const name of usual.flatMap((half) => HALVES[half].usual)) chosen[name] = 'numeric';
  }
  return Object.keys(chosen)
    .map((name) => COMPONENTS[name][chosen[name]])
    .join('');
}

class DateTimeFormat {
  #options;
  #formatter;
  /** @param {unknown} [date] @returns {string} */
  #format = (date) => this.#formatted(date)[0];

  /**
   * @param {unknown} [locales] @param {any} [options]
   * @param {Half[]} [halves] for Date's own methods: what to show, unless the options do
   */
  constructor(locales, options, halves) {
    const option = optionReader('DateTimeFormat', options);
    const locale = chooseLocale(locales);
    const hour12 = optionalFlag(options?.hour12);
    const hc =
      hour12 === undefined
        ? option('hourCycle', Object.keys(HOUR_LETTERS), keywordsOf(locale).hc)
        : hourCycleFor(locale, hour12);
    const tag = withKeywords(locale, { ca: option('calendar'), nu: option('numberingSystem'), hc });
    readCount(options, 'fractionalSecondDigits', 1, 3);
    const [dateStyle, timeStyle] = [option('dateStyle', STYLES), option('timeStyle', STYLES)];
    const styled = dateStyle ?? timeStyle;
    const clashing = styled && Object.keys(COMPONENTS).find((name) => option(name));
    if (clashing) throw new TypeError(`Can't set option ${clashing} with dateStyle or timeStyle`);

    /** @type {string} */
    let pattern = styled
      ? binding.patternForStyles(tag, STYLES.indexOf(dateStyle), STYLES.indexOf(timeStyle))
      : binding.patternForSkeleton(
          tag,
          readSkeleton(option, halves ?? ['date', 'time'], halves ?? ['date']),
        );
    if (hc) pattern = pattern.replace(/('[^']*')|[KhHk]/g, (_, text) => text ?? HOUR_LETTERS[hc]);
    const timeZone = chooseZone(option('timeZone'));
    // As V8 does, for the sake of programs that parse "1:00 PM".
    this.#formatter = binding.dateFormatter(tag, timeZone, pattern.replaceAll('\u202f', ' '));
    const hourCycle = hourCycleOf(pattern);
    this.#options = defined({
      locale,
      calendar: this.#formatter.calendar(),
      numberingSystem: binding.numberingSystem(tag),
      timeZone,
      hourCycle,
      hour12: hourCycle && hourCycle < 'h23',
      ...(styled ? { dateStyle, timeStyle } : componentsOf(pattern)),
    });
  }

  /** @param {unknown} date */
  #formatted(date = Date.now()) {
    const time = new Date(Number(date)).getTime();
    if (Number.isNaN(time)) throw new RangeError('Invalid time value');
    return this.#formatter.format(time);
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

  /** @param {unknown} [locales] @param {unknown} [options] */
  constructor(locales, options) {
    const option = optionReader('RelativeTimeFormat', options);
    this.#options = {
      locale: chooseLocale(locales),
      style: option('style', RELATIVE_STYLES, 'long'),
      numeric: option('numeric', ['always', 'auto'], 'always'),
    };
  }

  /** @param {unknown} value @param {unknown} unit @returns {string} */
  format(value, unit) {
    const count = Number(value);
    const index = UNITS.indexOf(`${unit}`.replace(/s$/, ''));
    if (!Number.isFinite(count)) throw new RangeError('Invalid count: it must be finite');
    if (index < 0) throw new RangeError(`Invalid unit argument for format() '${unit}'`);
    const { locale, style, numeric } = this.#options;
    const width = RELATIVE_STYLES.indexOf(style);
    return binding.formatRelative(locale, width, index, count, numeric === 'always');
  }

  resolvedOptions() {
    return { ...this.#options };
  }
}

module.exports = { DateTimeFormat, RelativeTimeFormat };
