'use strict';
// Language tags, and the choice of one.

const binding = require('binding:intl');
const { optionReader } = require('./options');

const PARTS = /^([a-z]+)(?:-([A-Z][a-z]{3}))?(?:-([A-Z]{2}|\d{3})\b)?(.*)$/;
/** The options of Intl.Locale that are keywords of the tag. */
const KEYWORDS = {
  calendar: 'ca',
  collation: 'co',
  hourCycle: 'hc',
  caseFirst: 'kf',
  numeric: 'kn',
  numberingSystem: 'nu',
};

/** @param {unknown} tag @returns {string} */
function canonical(tag) {
  if (typeof tag !== 'string' && Object(tag) !== tag)
    throw new TypeError('Language ID should be string or object.');
  try {
    return binding.canonicalize(`${tag}`);
  } catch {
    throw new RangeError('Incorrect locale information provided');
  }
}

/** @param {any} [locales] @returns {string[]} */
function getCanonicalLocales(locales = []) {
  const single = typeof locales === 'string' || locales instanceof Locale;
  return [...new Set(Array.from(single ? [locales] : locales, canonical))];
}

/** @param {unknown} locales */
const supportedLocalesOf = (locales) =>
  getCanonicalLocales(locales).filter((tag) => binding.hasLanguage(tag.split('-')[0]));

/** @type {string | undefined} */
let defaultLocale;

/** @param {unknown} locales @returns {string} the first that is supported, or the system's */
function chooseLocale(locales) {
  defaultLocale ??= binding.defaultLocale().replace(/^(und|en-US-u-va-posix)$/, 'en-US');
  return supportedLocalesOf(locales)[0] ?? defaultLocale;
}

/** @param {string} tag */
const baseName = (tag) => tag.split(/-\w-/)[0];

/** @param {string} tag @returns {Record<string, string>} what follows its "-u-" */
function keywordsOf(tag) {
  const extension = /-u((?:-\w\w+)+)/.exec(tag)?.[1] ?? '';
  const pairs = [...extension.matchAll(/-(\w\w)\b((?:-\w{3,})*)/g)];
  return Object.fromEntries(pairs.map(([, key, value]) => [key, value.slice(1) || 'true']));
}

/** @param {string} tag @param {Record<string, unknown>} keywords the undefined ones stay */
function withKeywords(tag, keywords) {
  const given = Object.entries(keywords).filter(([, value]) => value !== undefined);
  const all = Object.entries({ ...keywordsOf(tag), ...Object.fromEntries(given) });
  return all.length === 0 ? tag : canonical([baseName(tag), 'u', ...all.flat()].join('-'));
}

class Locale {
  #tag;

  /** @param {unknown} tag @param {unknown} [options] */
  constructor(tag, options) {
    const option = optionReader('Locale', options);
    const [, language, script, region, rest] = PARTS.exec(canonical(tag)) ?? [];
    const parts = Object.entries({ language, script, region }).map(([k, v]) => option(k) ?? v);
    const keywords = Object.entries(KEYWORDS).map(([name, key]) => [key, option(name)]);
    const changed = canonical(parts.filter(Boolean).join('-') + rest);
    this.#tag = withKeywords(changed, Object.fromEntries(keywords));
  }

  get baseName() {
    return baseName(this.#tag);
  }
  get language() {
    return PARTS.exec(this.#tag)?.[1];
  }
  get script() {
    return PARTS.exec(this.#tag)?.[2];
  }
  get region() {
    return PARTS.exec(this.#tag)?.[3];
  }
  maximize() {
    return new Locale(binding.maximize(this.#tag));
  }
  minimize() {
    return new Locale(binding.minimize(this.#tag));
  }
  toString() {
    return this.#tag;
  }

  static {
    for (const [name, key] of Object.entries(KEYWORDS)) {
      /** @this {Locale} */
      const get = function () {
        const value = keywordsOf(this.#tag)[key];
        return name === 'numeric' ? value === 'true' : value;
      };
      Object.defineProperty(this.prototype, name, { get, configurable: true });
    }
  }
}

module.exports = {
  Locale,
  chooseLocale,
  getCanonicalLocales,
  keywordsOf,
  supportedLocalesOf,
  withKeywords,
};
