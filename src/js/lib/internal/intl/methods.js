'use strict';
// The methods that depend on the locale, for engine/mends/locale_methods.js. Each takes its
// receiver first. ICU is loaded only by those that need it.

/** The languages with their own rules for upper and lower case. */
const OWN_CASES = /^(az|el|lt|tr)(?![a-z])/i;
const { LC_ALL, LC_MESSAGES, LANG } = process.env;
const hostHasOwnCases = OWN_CASES.test(LC_ALL ?? LC_MESSAGES ?? LANG ?? '');
const { getTime } = Date.prototype;

/** @param {unknown} value */
const isPrimitive = (value) => Object(value) !== value;

/** @param {any} options @returns {unknown[] | undefined} all that they say, if that is plain */
function contentsOf(options) {
  if (options === undefined) return [];
  if (!options || Object.getPrototypeOf(options) !== Object.prototype) return undefined;
  const contents = Object.entries(options).flat();
  return contents.every(isPrimitive) ? contents : undefined;
}

/**
 * Opening a formatter costs far more than using it, and a sort or a report asks for the same few
 * again and again. So the latest are kept.
 * @template T
 * @param {(locales: unknown, options: unknown) => T} open
 * @returns {(locales: any, options: unknown, zone?: string) => T}
 */
function keepingLatest(open) {
  const MOST_KEPT = 8;
  /** @type {{key: unknown[], opened: T}[]} */
  const kept = [];
  /** @type {T | undefined} */
  let plain;
  return (locales, options, zone) => {
    if (locales === undefined && options === undefined && zone === undefined)
      return (plain ??= open(locales, options));
    const contents = contentsOf(options);
    const tags = Array.isArray(locales) ? [locales.length, ...locales] : [locales];
    if (!contents || !tags.every(isPrimitive)) return open(locales, options);
    const key = [zone, ...tags, ...contents];
    let found = kept.find(
      (each) => each.key.length === key.length && each.key.every((part, i) => part === key[i]),
    );
    if (!found && kept.unshift((found = { key, opened: open(locales, options) })) > MOST_KEPT)
      kept.pop();
    return found.opened;
  };
}

const collator = keepingLatest((...args) => new (require('./text').Collator)(...args));
const numberFormat = keepingLatest((...args) => new (require('./numbers').NumberFormat)(...args));

/** @param {...('date' | 'time')} halves */
function dateMethod(...halves) {
  const dateFormat = keepingLatest(
    (locales, options) => new (require('./dates').DateTimeFormat)(locales, options, halves),
  );
  /** @param {Date} date @param {unknown} locales @param {unknown} options */
  return (date, locales, options) => {
    const time = getTime.call(date);
    if (Number.isNaN(time)) return 'Invalid Date';
    return dateFormat(locales, options, require('binding:intl').zoneSetting()).format(time);
  };
}

/** @param {Function} valueOf which refuses a receiver of another type */
const numberMethod =
  (valueOf) =>
  /** @param {unknown} number @param {unknown} locales @param {unknown} options */
  (number, locales, options) => {
    const value = valueOf.call(number);
    return numberFormat(locales, options).format(value);
  };

/** @param {unknown} receiver @returns {string} */
function textOf(receiver) {
  if (receiver == null) throw new TypeError('String.prototype method called on null or undefined');
  return `${receiver}`;
}

/** The arrays whose text is being made: one that holds itself shows as empty there. */
const unfinished = new Set();

/** @param {any} list @param {unknown} locales @param {unknown} options */
function array(list, locales, options) {
  if (unfinished.has(list)) return '';
  const length = Math.trunc(+list.length);
  unfinished.add(list);
  try {
    const texts = [];
    for (let i = 0; i < length; i++) {
      const item = list[i];
      texts.push(item == null ? '' : `${item.toLocaleString(locales, options)}`);
    }
    return texts.join();
  } finally {
    unfinished.delete(list);
  }
}

/** @type {Record<string, (self: any, ...args: any[]) => unknown>} */
module.exports = {
  compare(receiver, other, locales, options) {
    const text = textOf(receiver);
    return collator(locales, options).compare(text, other);
  },
  changeCase(receiver, locales, toUpper) {
    const text = textOf(receiver);
    if (locales !== undefined || hostHasOwnCases) {
      const { defaultLocale, getCanonicalLocales } = require('./locales');
      const [locale = defaultLocale()] = getCanonicalLocales(locales);
      if (OWN_CASES.test(locale)) return require('binding:intl').changeCase(locale, text, toUpper);
    }
    return toUpper ? text.toUpperCase() : text.toLowerCase();
  },
  number: numberMethod(Number.prototype.valueOf),
  bigInt: numberMethod(BigInt.prototype.valueOf),
  array,
  typedArray: (list, ...args) =>
    array([...Uint8Array.prototype.values.call(list)], args[0], args[1]),
  dateAndTime: dateMethod('date', 'time'),
  date: dateMethod('date'),
  time: dateMethod('time'),
};
