'use strict';
// The methods of strings, numbers and dates that depend on the locale. The engine's ignore it.

const { DateTimeFormat } = require('./dates');
const { NumberFormat } = require('./numbers');
const { Collator } = require('./text');

/**
 * Opening a formatter costs far more than using it, and a sort or a report asks for the same one
 * again and again. So the last is kept.
 * @template T
 * @param {(locales: unknown, options: unknown) => T} open
 * @returns {(locales: unknown, options: any, zone?: string) => T}
 */
function keepingLast(open) {
  /** @type {{key: unknown, opened: T} | undefined} */
  let last;
  return (locales, options, zone) => {
    if (options && Object.getPrototypeOf(options) !== Object.prototype)
      return open(locales, options);
    const plain = (locales ?? options ?? zone) === undefined;
    const key = plain ? '' : JSON.stringify([`${locales}`, options, zone]);
    if (last?.key !== key) last = { key, opened: open(locales, options) };
    return last.opened;
  };
}

const collator = keepingLast((locales, options) => new Collator(locales, options));
const numberFormat = keepingLast((locales, options) => new NumberFormat(locales, options));

/** @param {...('date' | 'time')} halves */
function dateMethod(...halves) {
  const dateFormat = keepingLast(
    (locales, options) => new DateTimeFormat(locales, options, halves),
  );
  /** @param {Date} date @param {unknown} [locales] @param {unknown} [options] */
  return (date, locales, options) =>
    Number.isNaN(Date.prototype.getTime.call(date))
      ? 'Invalid Date'
      : dateFormat(locales, options, process.env.TZ).format(date);
}

/** Each takes the receiver first. @type {Record<string, (self: any, ...args: any[]) => unknown>} */
module.exports = {
  compare(text, other, locales, options) {
    if (text == null) throw new TypeError('localeCompare called on null or undefined');
    return collator(locales, options).compare(text, other);
  },
  number: (number, locales, options) => numberFormat(locales, options).format(number.valueOf()),
  dateAndTime: dateMethod('date', 'time'),
  date: dateMethod('date'),
  time: dateMethod('time'),
};
