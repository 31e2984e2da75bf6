'use strict';
// util.MIMEType and util.MIMEParams.

const { defineError } = require('../errors');

const NOT_TOKEN = /[^\w!#$%&'*+.^`|~-]/;
const NOT_QUOTABLE = /[^\t -~\x80-\xff]/;
const PARAMETER = /;[\t\n\r ]*([^;=]*)(?:=(?:"((?:[^"\\]|\\[^]?)*)"?[^;]*|([^;]*)))?/g;

const ERR_INVALID_MIME_SYNTAX = defineError(
  'ERR_INVALID_MIME_SYNTAX',
  TypeError,
  (part, text, index) =>
    `The MIME syntax for a ${part} in "${text}" is invalid${index < 0 ? '' : ` at ${index}`}`,
);

/** @param {unknown} value @param {string} part @param {string} [whole] @returns {string} */
function token(value, part, whole) {
  const text = `${value}`;
  if (text !== '' && !NOT_TOKEN.test(text)) return text;
  throw ERR_INVALID_MIME_SYNTAX(part, whole ?? text, text.search(NOT_TOKEN));
}

/** @param {string} text */
const trimEnd = (text) => text.replace(/(?<![\t\n\r ])[\t\n\r ]+$/, '');

class MIMEParams {
  /** @type {Map<string, string>} */
  #values = new Map();

  /** @param {string} name */
  delete(name) {
    this.#values.delete(name);
  }

  /** @param {string} name */
  get(name) {
    return this.#values.get(name) ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.#values.has(name);
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    const [key, text] = [token(name, 'parameter name'), `${value}`];
    if (NOT_QUOTABLE.test(text))
      throw ERR_INVALID_MIME_SYNTAX('parameter value', text, text.search(NOT_QUOTABLE));
    this.#values.set(key, text);
  }

  entries() {
    return this.#values.entries();
  }

  keys() {
    return this.#values.keys();
  }

  values() {
    return this.#values.values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    const quoted = (/** @type {string} */ text) =>
      text && !NOT_TOKEN.test(text) ? text : `"${text.replace(/["\\]/g, '\\$&')}"`;
    return Array.from(this.#values, ([name, value]) => `${name}=${quoted(value)}`).join(';');
  }

  toJSON() {
    return this.toString();
  }
}

class MIMEType {
  #type;
  #subtype;
  #params = new MIMEParams();

  /** @param {unknown} input */
  constructor(input) {
    const text = `${input}`;
    const [, type = '', subtype, rest] =
      /^[\t\n\r ]*([^/]*)\/([^;]*)(.*)$/s.exec(trimEnd(text)) ?? [];
    this.#type = token(type, 'type', text).toLowerCase();
    this.#subtype = token(trimEnd(subtype), 'subtype', text).toLowerCase();
    for (const [, written, quoted, bare = ''] of rest.matchAll(PARAMETER)) {
      const name = written.toLowerCase();
      const value = quoted?.replace(/\\([^])/g, '$1') ?? (trimEnd(bare) || undefined);
      if (!name || NOT_TOKEN.test(written) || value === undefined || NOT_QUOTABLE.test(value))
        continue;
      if (!this.#params.has(name)) this.#params.set(name, value);
    }
  }

  get type() {
    return this.#type;
  }

  set type(value) {
    this.#type = token(value, 'type').toLowerCase();
  }

  get subtype() {
    return this.#subtype;
  }

  set subtype(value) {
    this.#subtype = token(value, 'subtype').toLowerCase();
  }

  get essence() {
    return `${this.#type}/${this.#subtype}`;
  }

  get params() {
    return this.#params;
  }

  toString() {
    return [this.essence, `${this.#params}`].filter(Boolean).join(';');
  }

  toJSON() {
    return this.toString();
  }
}

module.exports = { MIMEType, MIMEParams };
