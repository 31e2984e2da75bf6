'use strict';
// expose: globalThis.URL

const { defineInterface, requireArguments } = require('../web/interface');
const { parseUrl, serializeUrl } = require('./parser');
const { PARTS } = require('./parts');

/** @typedef {import('./parser').UrlRecord} UrlRecord */

/** @param {string} input @param {string} [base] @returns {UrlRecord | undefined} */
function parse(input, base) {
  if (base === undefined) return parseUrl(input);
  const parsedBase = parseUrl(base);
  return parsedBase && parseUrl(input, parsedBase);
}

/** @param {string} input @param {string} [base] @returns {UrlRecord} */
function parseOrThrow(input, base) {
  const record = parse(input, base);
  if (record) return record;
  const error = require('../errors').defineError('ERR_INVALID_URL', TypeError, 'Invalid URL')();
  Reflect.deleteProperty(error, 'toString');
  throw Object.assign(error, base === undefined ? { input } : { input, base });
}

/** @param {unknown} value */
const optionalString = (value) => (value === undefined ? value : `${value}`);

class URL {
  #record;
  /** @type {any} */
  #params;
  /** Whether the query has yet to follow a change to the parameters. */
  #stale = false;

  /** @param {unknown} input @param {unknown} [base] */
  constructor(input, base = undefined) {
    if (arguments.length === 0) requireArguments(0, 'url');
    this.#record = parseOrThrow(`${input}`, optionalString(base));
  }

  /** @param {unknown} input @param {unknown} [base] */
  static canParse(input, base = undefined) {
    requireArguments(arguments.length, 'url');
    return parse(`${input}`, optionalString(base)) !== undefined;
  }

  /** @param {unknown} input @param {unknown} [base] */
  static parse(input, base = undefined) {
    requireArguments(arguments.length, 'url');
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  /** @param {unknown} blob */
  static createObjectURL(blob) {
    return require('../web/blob').createObjectURL(blob);
  }

  /** @param {string} url */
  static revokeObjectURL(url) {
    requireArguments(arguments.length, 'url');
    require('../web/blob').revokeObjectURL(url);
  }

  #current() {
    if (this.#stale) PARTS.search.write?.(this.#record, this.#params.toString());
    this.#stale = false;
    return this.#record;
  }

  #updateParams() {
    if (this.#params)
      require('./search-params').replaceQuery(this.#params, this.#record.query ?? '');
  }

  toString() {
    return serializeUrl(this.#current());
  }

  get href() {
    return serializeUrl(this.#current());
  }

  set href(value) {
    this.#record = parseOrThrow(`${value}`);
    this.#stale = false;
    this.#updateParams();
  }

  get searchParams() {
    this.#params ??= require('./search-params').watchedParams(
      this.#record.query ?? '',
      () => (this.#stale = true),
    );
    return this.#params;
  }

  toJSON() {
    return serializeUrl(this.#current());
  }

  static {
    for (const [name, { read, write }] of Object.entries(PARTS)) {
      /** @this {URL} */
      const get = function () {
        return read(this.#current());
      };
      /** @this {URL} @param {unknown} value */
      const set = function (value) {
        write?.(this.#current(), `${value}`);
        if (name === 'search') this.#updateParams();
      };
      Object.defineProperty(this.prototype, name, { get, set: write && set, configurable: true });
    }
  }
}

defineInterface(URL, ['href', ...Object.keys(PARTS).slice(0, -1), 'searchParams', 'hash']);

module.exports = { URL };
