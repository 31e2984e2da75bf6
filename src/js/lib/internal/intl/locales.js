'use strict';
// Language tags, and the choice of one.

const binding = require('binding:intl');
const { defined, optionReader, optionalFlag } = require('./options');

const PARTS = /^([a-z]+)(?:-([A-Z][a-z]{3})\b)?(?:-([A-Z]{2}|\d{3})\b)?(.*)$/;
const [LANGUAGE, SCRIPT, REGION] = ['[a-z]{2,3}|[a-z]{5,8}', '[a-z]{4}', '[a-z]{2}|\\d{3}'];
/** @param {string} pattern */
const whole = (pattern) => new RegExp(`^(?:${pattern})$`, 'i');
/** Stricter than ICU, which also takes such tags as "root" and "i-klingon". */
const TAG = whole(
  `(${LANGUAGE})(-${SCRIPT})?(-(${REGION}))?(-([a-z\\d]{5,8}|\\d[a-z\\d]{3}))*(-[a-z\\d](-.*))?`,
);
const KEYWORD_VALUE = whole('[a-z\\d]{3,8}(-[a-z\\d]{3,8})*');
const HOUR_CYCLES = ['h11', 'h12', 'h23', 'h24'];
const CASE_ORDERS = ['upper', 'lower', 'false'];

/** @param {string[]} names ICU's own @param {string} key @returns {string[]} as tags have them */
const inTags = (names, key) => names.map((name) => binding.keywordValue(key, name));

/**
 * The keywords that a tag may have after "-u-": the option that stands for each, the form of that
 * option, and whether a locale supports a value.
 * @typedef {(value: string, locale: string) => boolean} Supports
 * @type {Record<string, [string, string[] | RegExp | undefined, Supports]>}
 */
const KEYWORDS = {
  ca: [
    'calendar',
    KEYWORD_VALUE,
    (value, tag) => inTags(binding.calendars(tag), 'ca').includes(value),
  ],
  co: [
    'collation',
    KEYWORD_VALUE,
    (value, tag) =>
      !/^(standard|search)$/.test(value) && inTags(binding.collations(tag), 'co').includes(value),
  ],
  hc: ['hourCycle', HOUR_CYCLES, (value) => HOUR_CYCLES.includes(value)],
  kf: ['caseFirst', CASE_ORDERS, (value) => CASE_ORDERS.includes(value)],
  kn: ['numeric', undefined, (value) => value === 'true' || value === 'false'],
  nu: ['numberingSystem', KEYWORD_VALUE, (value) => binding.hasDigits(value)],
};

/** @param {string} owner @param {any} options @param {string} key @returns {string | undefined} */
function readKeyword(owner, options, key) {
  if (key === 'kn') return optionalFlag(options?.numeric)?.toString();
  const [name, form] = KEYWORDS[key];
  const value = optionReader(owner, options)(name, form);
  return value && binding.keywordValue(key, value.toLowerCase());
}

/** @param {string} tag @returns {(string | undefined)[]} language, script, region, the rest */
const partsOf = (tag) => PARTS.exec(tag)?.slice(1) ?? [];

/** @param {(string | undefined)[]} parts */
const joined = ([language, script, region, rest = '']) =>
  [language, script, region].filter(Boolean).join('-') + rest;

/** Also replaces outdated codes, such as "iw" for Hebrew. @param {unknown} tag @returns {string} */
function canonical(tag) {
  if (typeof tag !== 'string' && Object(tag) !== tag)
    throw new TypeError('Language ID should be string or object.');
  const text = `${tag}`;
  /** @type {string | undefined} */
  let cased;
  try {
    if (TAG.test(text)) cased = binding.canonicalize(text);
  } catch {
    // Such as a variant that comes twice.
  }
  if (!cased) throw new RangeError('Incorrect locale information provided');
  const [language, script, region, rest] = partsOf(cased);
  const newer = partsOf(
    binding.replacement('language', language)?.replaceAll('_', '-') ?? language,
  );
  const regions = region && binding.replacement('territory', region)?.split(' ');
  const likely = regions && partsOf(binding.maximize(joined([newer[0], script])))[2];
  const newRegion = regions?.includes(likely) ? likely : regions?.[0];
  return joined([newer[0], script ?? newer[1], newRegion ?? region ?? newer[2], rest]);
}

/** @param {any} [locales] @returns {string[]} */
function getCanonicalLocales(locales = []) {
  if (typeof locales === 'string' || locales instanceof Locale) return [canonical(locales)];
  return [...new Set(Array.prototype.map.call(locales, canonical).filter(Boolean))].map(String);
}

/** @param {string} tag */
const baseName = (tag) => tag.split(/-\w-/)[0];

/** @param {string} tag @returns {Record<string, string>} what follows its "-u-" */
function keywordsOf(tag) {
  const extension = /-u((?:-\w\w+)+)/.exec(tag.split('-x-')[0])?.[1] ?? '';
  const pairs = [...extension.matchAll(/-(\w\w)\b((?:-\w{3,})*)/g)];
  return Object.fromEntries(pairs.map(([, key, value]) => [key, value.slice(1) || 'true']));
}

/** @param {string} tag @param {Record<string, unknown>} keywords the undefined ones stay */
function withKeywords(tag, keywords) {
  const given = defined(keywords);
  if (Object.keys(given).length === 0) return tag;
  const [start, ...privateUse] = tag.split(/(?=-x-)/);
  const all = Object.entries({ ...keywordsOf(tag), ...given }).flat();
  return canonical([start.replace(/-u(-\w\w+)+/, ''), 'u', ...all].join('-') + privateUse.join(''));
}

/** ICU's names for the locales that it has, between spaces. @type {Record<string, string>} */
const available = {};

/**
 * Returns the longest start of the tag that ICU has data for. It lists zh-TW as zh_Hant_TW.
 * @param {string} tag @param {string} owner @returns {string | undefined}
 */
function availablePart(tag, owner) {
  const kind = owner === 'Collator' ? 'collation' : 'other';
  if (!available[kind]) {
    const names = ` ${binding.locales(kind === 'collation').join(' ')} `;
    available[kind] = names + names.replace(/_[A-Z][a-z]{3}_/g, '_');
  }
  const subtags = baseName(tag).split('-');
  // Only in Portugal do the plurals differ from those of the language.
  if (owner === 'PluralRules') subtags.splice(tag.startsWith('pt-PT') ? 2 : 1);
  while (subtags.length > 0 && !available[kind].includes(` ${subtags.join('_')} `)) subtags.pop();
  return subtags.join('-') || undefined;
}

/** Both ways to match give the same here. @param {string} owner @param {unknown} options */
const checkMatcher = (owner, options) =>
  optionReader(owner, options)('localeMatcher', ['lookup', 'best fit']);

/** @param {string} owner @param {unknown} locales @param {unknown} [options] */
function supportedLocales(owner, locales, options) {
  const tags = getCanonicalLocales(locales);
  checkMatcher(owner, options);
  return tags.filter((tag) => availablePart(tag, owner));
}

/** @type {string | undefined} */
let hostLocale;

/** @returns {string} */
const defaultLocale = () =>
  (hostLocale ??= `${binding.defaultLocale()}`.replace(/^(und|c|en-US-u-va-posix)$/, 'en-US'));

/**
 * Chooses the first locale that is supported, or the system's. An option overrules the same keyword
 * in the tag, and the standard drops a value of either that the locale does not support.
 * @param {string} owner @param {unknown} locales @param {unknown} options
 * @param {string[]} [keys] of the keywords that matter to the owner
 * @returns {{locale: string, tag: string, written: Record<string, string>}} the name to report;
 *   ICU's, with all keywords; and the keywords as the request had them
 */
function chooseLocale(owner, locales, options, keys = []) {
  const [requested] = supportedLocales(owner, locales, options);
  const base = (requested && availablePart(requested, owner)) ?? defaultLocale();
  const written = keywordsOf(requested ?? '');
  /** @type {Record<string, string | undefined>[]} */
  const [kept, used] = [{}, {}];
  for (const key of keys) {
    const [, , supports] = KEYWORDS[key];
    const choices = [readKeyword(owner, options, key), written[key]];
    used[key] = choices.find((value) => value && supports(value, base));
    if (used[key] === written[key]) kept[key] = used[key];
  }
  return { locale: withKeywords(base, kept), tag: withKeywords(base, used), written };
}

class Locale {
  #tag;

  /** @param {unknown} tag @param {unknown} [options] */
  constructor(tag, options) {
    const option = optionReader('Locale', options);
    const [language, script, region, rest] = partsOf(canonical(tag));
    const changed = joined([
      option('language', whole(LANGUAGE), language),
      option('script', whole(SCRIPT), script),
      option('region', whole(REGION), region),
      rest,
    ]);
    const keywords = Object.keys(KEYWORDS).map((key) => [key, readKeyword('Locale', options, key)]);
    this.#tag = withKeywords(canonical(changed), Object.fromEntries(keywords));
  }

  get baseName() {
    return baseName(this.#tag);
  }
  get language() {
    return partsOf(this.#tag)[0];
  }
  get script() {
    return partsOf(this.#tag)[1];
  }
  get region() {
    return partsOf(this.#tag)[2];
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
    for (const [key, [name]] of Object.entries(KEYWORDS)) {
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
  defaultLocale,
  getCanonicalLocales,
  keywordsOf,
  supportedLocales,
  withKeywords,
};
