'use strict';
// Intl.Collator, Segmenter and ListFormat.

const binding = require('binding:intl');
const { countWhile } = require('./bisect');
const { chooseLocale, keywordsOf, withKeywords } = require('./locales');
const { optionReader, optionalFlag } = require('./options');

/** @type {Record<string, string>} */
const STRENGTHS = { base: 'level1', accent: 'level2', case: 'level1', variant: 'level3' };
// These are in the order of ICU's enumerations.
const BREAKS = ['grapheme', 'word', 'line', 'sentence'];
const LIST_TYPES = ['conjunction', 'disjunction', 'unit'];
const LIST_STYLES = ['long', 'short', 'narrow'];

class Collator {
  #options;
  #compare;

  /** @param {unknown} [locales] @param {any} [options] */
  constructor(locales, options) {
    const option = optionReader('Collator', options);
    const { locale, tag } = chooseLocale('Collator', locales, options, ['co', 'kf', 'kn']);
    const usage = option('usage', ['sort', 'search'], 'sort');
    const sensitivity = option('sensitivity', Object.keys(STRENGTHS), 'variant');
    const ignorePunctuation = optionalFlag(options?.ignorePunctuation);
    const collator = binding.collator(
      withKeywords(tag, {
        co: usage === 'search' ? 'search' : undefined,
        ks: STRENGTHS[sensitivity],
        kc: sensitivity === 'case',
        ka:
          ignorePunctuation === undefined ? undefined : ignorePunctuation ? 'shifted' : 'noignore',
        kk: true,
      }),
    );
    const { co = 'default', kn } = keywordsOf(tag);
    const settings = collator.settings();
    this.#options = {
      locale,
      usage,
      sensitivity,
      ignorePunctuation: settings.ignorePunctuation,
      collation: usage === 'search' ? 'default' : co,
      numeric: kn === 'true',
      caseFirst: settings.caseFirst,
    };
    /** @param {unknown} a @param {unknown} b @returns {number} */
    this.#compare = (a, b) => collator.compare(`${a}`, `${b}`);
  }

  get compare() {
    return this.#compare;
  }
  resolvedOptions() {
    return { ...this.#options };
  }
}

class Segmenter {
  #options;

  /** @param {unknown} [locales] @param {unknown} [options] */
  constructor(locales, options) {
    const option = optionReader('Segmenter', options);
    const { locale } = chooseLocale('Segmenter', locales, options);
    const granularity = option('granularity', ['grapheme', 'word', 'sentence'], 'grapheme');
    this.#options = { locale, granularity };
  }

  /** @param {unknown} text */
  segment(text) {
    const input = `${text}`;
    const { locale, granularity } = this.#options;
    /** @type {number[]} */
    const ends = binding.segmentEnds(locale, BREAKS.indexOf(granularity), input);
    /** @param {number} n */
    const nth = (n) => {
      const index = Math.abs(ends[n - 1] ?? 0);
      const found = { segment: input.slice(index, Math.abs(ends[n])), index, input };
      return granularity === 'word' ? { ...found, isWordLike: ends[n] < 0 } : found;
    };
    return {
      containing(index = 0) {
        const at = Math.trunc(index) || 0;
        if (at < 0 || at >= input.length) return undefined;
        return nth(countWhile(ends.length, (n) => Math.abs(ends[n]) <= at));
      },
      *[Symbol.iterator]() {
        for (let n = 0; n < ends.length; n++) yield nth(n);
      },
    };
  }

  resolvedOptions() {
    return { ...this.#options };
  }
}

class ListFormat {
  #options;

  /** @param {unknown} [locales] @param {unknown} [options] */
  constructor(locales, options) {
    const option = optionReader('ListFormat', options);
    this.#options = {
      locale: chooseLocale('ListFormat', locales, options).locale,
      type: option('type', LIST_TYPES, 'conjunction'),
      style: option('style', LIST_STYLES, 'long'),
    };
  }

  /** @param {Iterable<string>} list @returns {string} */
  format(list = []) {
    const items = [...list];
    const lengths = Int32Array.from(items, (item) => {
      if (typeof item === 'string') return item.length;
      throw new TypeError(`Iterable yielded ${String(item)} which is not a string`);
    });
    const { locale, type, style } = this.#options;
    const form = [LIST_TYPES.indexOf(type), LIST_STYLES.indexOf(style)];
    return binding.formatList(locale, ...form, items.join(''), lengths);
  }

  resolvedOptions() {
    return { ...this.#options };
  }
}

module.exports = { Collator, ListFormat, Segmenter };
