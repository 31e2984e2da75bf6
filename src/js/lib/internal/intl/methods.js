'use strict';
// The methods that depend on the locale, for engine/mends/locale_methods.c. Each takes its
// receiver first, or a date's time. ICU is loaded only by those that need it.

const MOST_KEPT = 8;
/** The languages with their own rules for upper and lower case. */
const OWN_CASES = /^(az|el|lt|tr)(?![a-z])/i;
const { LC_ALL, LC_MESSAGES, LANG } = process.env;
const hostHasOwnCases = OWN_CASES.test(LC_ALL ?? LC_MESSAGES ?? LANG ?? '');

/**
 * Returns all that the arguments say, or undefined if they may say more than a look at them shows.
 * @param {any} locales @param {any} options @param {string} [zone]
 */
function keyOf(locales, options, zone) {
  const key = Array.isArray(locales) ? [zone, locales.length, ...locales] : [zone, locales];
  if (options !== undefined) {
    if (!options || Object.getPrototypeOf(options) !== Object.prototype) return undefined;
    for (const name in options) key.push(name, options[name]);
  }
  for (let i = 1; i < key.length; i++) if (typeof key[i] === 'object') return undefined;
  return key;
}

/** @param {unknown[]} a @param {unknown[]} b */
function areEqual(a, b) {
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return a.length === b.length;
}

/**
 * Opening a formatter costs far more than using it, and a sort or a report asks for the same few
 * again and again. So the latest are kept.
 * @template T
 * @param {(locales: unknown, options: unknown) => T} open
 * @returns {(locales: unknown, options?: unknown, zone?: string) => T}
 */
function keepingLatest(open) {
  /** @type {{key: unknown[], opened: T}[]} */
  const kept = [];
  /** @type {T | undefined} */
  let plain;
  return (locales, options, zone) => {
    if (locales === undefined && options === undefined && zone === undefined)
      return (plain ??= open(locales, options));
    const key = keyOf(locales, options, zone);
    if (!key) return open(locales, options);
    for (let i = 0; i < kept.length; i++) if (areEqual(kept[i].key, key)) return kept[i].opened;
    const opened = open(locales, options);
    if (kept.unshift({ key, opened }) > MOST_KEPT) kept.pop();
    return opened;
  };
}

/** Gives the language, if it has such rules. */
const caseLanguage = keepingLatest((locales) => {
  const { defaultLocale, getCanonicalLocales } = require('./locales');
  return OWN_CASES.exec(getCanonicalLocales(locales)[0] ?? defaultLocale())?.[0];
});
const collator = keepingLatest((...args) => new (require('./text').Collator)(...args));
const numberFormat = keepingLatest((...args) => new (require('./numbers').NumberFormat)(...args));

/** @param {...('date' | 'time')} halves */
function dateMethod(...halves) {
  const dateFormat = keepingLatest(
    (locales, options) => new (require('./dates').DateTimeFormat)(locales, options, halves),
  );
  /** @param {number} time @param {unknown} locales @param {unknown} options */
  return (time, locales, options) => {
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

/** @param {string} text @param {unknown} locales @param {boolean} toUpper @returns {string} */
function changeCase(text, locales, toUpper) {
  const language = (locales !== undefined || hostHasOwnCases) && caseLanguage(locales);
  if (language) return require('binding:intl').changeCase(language, text, toUpper);
  return toUpper ? text.toUpperCase() : text.toLowerCase();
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
  lowerCase: (text, locales) => changeCase(textOf(text), locales, false),
  upperCase: (text, locales) => changeCase(textOf(text), locales, true),
  number: numberMethod(Number.prototype.valueOf),
  bigInt: numberMethod(BigInt.prototype.valueOf),
  array,
  typedArray: (list, locales, options) =>
    array([...Uint8Array.prototype.values.call(list)], locales, options),
  dateAndTime: dateMethod('date', 'time'),
  date: dateMethod('date'),
  time: dateMethod('time'),
};
