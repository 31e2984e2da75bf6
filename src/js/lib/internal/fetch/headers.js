'use strict';
// expose: globalThis.Headers

const { defineInterface, requireArguments, INSPECT } = require('../web/interface');

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

/** @param {unknown} name @returns {string} in lower case */
function toKey(name) {
  if (!TOKEN.test(`${name}`)) throw new TypeError(`"${name}" is an invalid header name.`);
  return `${name}`.toLowerCase();
}

/** @param {unknown} value @returns {string} */
function toValue(value) {
  const text = `${value}`.replace(/^[\t\n\r ]+|(?<![\t\n\r ])[\t\n\r ]+$/g, '');
  if (/[\0\r\n\u0100-\uffff]/.test(text))
    throw new TypeError(`"${text}" is an invalid header value.`);
  return text;
}

/** @type {(headers: Headers) => Headers} makes them immutable */
let freeze;
/** @type {(headers: Headers) => [string, string][]} in their order and spelling */
let toWire;

class Headers {
  /** @type {Map<string, {name: string, values: string[]}>} */
  #fields = new Map();
  #frozen = false;

  static {
    freeze = (headers) => {
      headers.#frozen = true;
      return headers;
    };
    toWire = (headers) =>
      Array.from(headers.#fields, ([key, { name }]) => [name, headers.get(key) ?? '']);
  }

  /** @param {any} [init] */
  constructor(init = {}) {
    if (Object(init) !== init)
      throw new TypeError('Headers must be made of an object or of pairs.');
    const pairs =
      #fields in init ? init.#pairs() : init[Symbol.iterator] ? init : Object.entries(init);
    for (const pair of pairs) {
      const items = typeof pair === 'object' ? [...pair] : [];
      if (items.length !== 2) throw new TypeError('A header must be a pair of a name and a value.');
      this.append(items[0], items[1]);
    }
  }

  #pairs() {
    return [...this.#fields.values()].flatMap(({ name, values }) =>
      values.map((value) => [name, value]),
    );
  }

  /** @param {unknown} name */
  #keyToChange(name) {
    if (this.#frozen) throw new TypeError('immutable');
    return toKey(name);
  }

  /** @param {string} name @param {string} value */
  append(name, value) {
    requireArguments(arguments.length, 'name', 'value');
    const key = this.#keyToChange(name);
    const field = this.#fields.get(key);
    if (field) field.values.push(toValue(value));
    else this.#fields.set(key, { name: `${name}`, values: [toValue(value)] });
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    requireArguments(arguments.length, 'name', 'value');
    this.#fields.set(this.#keyToChange(name), { name: `${name}`, values: [toValue(value)] });
  }

  /** @param {string} name */
  delete(name) {
    this.#fields.delete(this.#keyToChange(name));
  }

  /** @param {string} name */
  get(name) {
    const key = toKey(name);
    return this.#fields.get(key)?.values.join(key === 'cookie' ? '; ' : ', ') ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.#fields.has(toKey(name));
  }

  getSetCookie() {
    return [...(this.#fields.get('set-cookie')?.values ?? [])];
  }

  /** @returns {Generator<[string, string]>} */
  *entries() {
    for (const key of [...this.#fields.keys()].sort()) {
      const values = key === 'set-cookie' ? this.getSetCookie() : [this.get(key) ?? []].flat();
      for (const value of values) yield [key, value];
    }
  }

  *keys() {
    for (const [key] of this) yield key;
  }

  *values() {
    for (const [, value] of this) yield value;
  }

  /** @param {Function} callback @param {unknown} [self] */
  forEach(callback, self) {
    for (const [key, value] of this) callback.call(self, value, key, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  /** @param {number} depth @param {object} options @param {Function} inspect */
  [INSPECT](depth, options, inspect) {
    return `Headers ${inspect(Object.fromEntries(toWire(this)), options)}`;
  }
}
defineInterface(Headers);

module.exports = { Headers, TOKEN, freeze, toWire };
