'use strict';
// expose: globalThis.Intl

const { missingFunctions } = require('../missing');
const { DateTimeFormat, RelativeTimeFormat } = require('./dates');
const { Locale, getCanonicalLocales, supportedLocales } = require('./locales');
const { NumberFormat, PluralRules } = require('./numbers');
const { Collator, ListFormat, Segmenter } = require('./text');

const Intl = {};

/** @param {object} object @param {PropertyKey} key @param {unknown} value */
const define = (object, key, value) =>
  Object.defineProperty(object, key, { value, writable: true, configurable: true });

/** @param {Function} Class @param {string} [missing] the methods that eddy lacks */
function add(Class, missing) {
  const name = `Intl.${Class.name}`;
  define(Class.prototype, Symbol.toStringTag, name);
  /** @param {unknown} locales */
  const supportedLocalesOf = (locales, options = undefined) =>
    supportedLocales(Class.name, locales, options);
  if (Class !== Locale) define(Class, 'supportedLocalesOf', supportedLocalesOf);
  if (missing) Object.assign(Class.prototype, missingFunctions(name, missing));
  define(Intl, Class.name, Class);
}

/** The three oldest also work without `new`. @param {any} Class @returns {Function} */
const callable = (Class) =>
  new Proxy(Class, { apply: (_, self, [locales, options]) => new Class(locales, options) });

add(callable(Collator));
add(callable(DateTimeFormat), 'formatRange formatRangeToParts');
add(callable(NumberFormat), 'formatRange formatRangeToParts');
add(ListFormat, 'formatToParts');
add(Locale);
add(PluralRules, 'selectRange');
add(RelativeTimeFormat, 'formatToParts');
add(Segmenter);
define(Intl, 'getCanonicalLocales', getCanonicalLocales);
define(Intl, Symbol.toStringTag, 'Intl');

module.exports = { Intl };
