'use strict';
// expose: globalThis.URLSearchParams

const { validateFunction } = require('../validators');
const { INSPECT, defineInterface, requireArguments, toUSVString } = require('../web/interface');
const { encodeForm, percentDecode } = require('./percent');

const errors = () => require('../errors');

/** @typedef {{pairs: string[][], changed?: () => void}} State */

/** @param {string} query @returns {string[][]} */
function parseQuery(query) {
  const pairs = [];
  for (const field of query.replaceAll('+', ' ').split('&')) {
    const at = field.indexOf('=');
    if (at >= 0)
      pairs.push([percentDecode(field.slice(0, at)), percentDecode(field.slice(at + 1))]);
    else if (field !== '') pairs.push([percentDecode(field), '']);
  }
  return pairs;
}

/** @param {any} pair @returns {string[]} */
function toPair(pair) {
  const items =
    Object(pair) === pair && typeof pair[Symbol.iterator] === 'function' ? [...pair] : [];
  if (items.length === 2) return items.map(toUSVString);
  throw errors().defineError(
    'ERR_INVALID_TUPLE',
    TypeError,
    'Each query pair must be an iterable [name, value] tuple',
  )();
}

/** @param {any} init @returns {string[][]} */
function pairsOf(init) {
  if (init == null) return [];
  if (Object(init) !== init) return parseQuery(toUSVString(init).replace(/^\?/, ''));
  if (init[Symbol.iterator] == null) {
    const keys = Reflect.ownKeys(init).filter((key) =>
      Object.prototype.propertyIsEnumerable.call(init, key),
    );
    return [...new Map(keys.map((key) => [toUSVString(key), toUSVString(init[key])]))];
  }
  if (typeof init[Symbol.iterator] === 'function') return Array.from(init, toPair);
  throw errors().defineError('ERR_ARG_NOT_ITERABLE', TypeError, 'Query pairs must be iterable')();
}

/** @param {string[]} items @param {Record<string, any>} options @returns {string} */
function inBraces(items, { breakLength }) {
  const line = items.join(', ');
  if (line.length > breakLength) return `{\n  ${items.join(',\n  ')} }`;
  return line ? `{ ${line} }` : '{}';
}

class ParamsIterator {
  #state;
  #select;
  #index = 0;

  /** @param {State} state @param {(pair: string[]) => unknown} select */
  constructor(state, select) {
    this.#state = state;
    this.#select = select;
  }

  next() {
    if (!(#index in Object(this))) throw errors().ERR_INVALID_THIS('URLSearchParamsIterator');
    const pair = this.#state.pairs[this.#index];
    if (pair) this.#index++;
    return { value: pair && this.#select(pair), done: !pair };
  }

  /** @param {number} depth @param {object} options @param {Function} inspect */
  [INSPECT](depth, options, inspect) {
    if (depth < 0) return '[Object]';
    const list = inspect(this.#state.pairs.slice(this.#index).map(this.#select), options);
    return `URLSearchParams Iterator {${list.slice(1, -1).trimEnd() || ' '} }`;
  }
}
Object.setPrototypeOf(
  ParamsIterator.prototype,
  Object.getPrototypeOf(Object.getPrototypeOf([].keys())),
);
Object.defineProperty(ParamsIterator.prototype, Symbol.toStringTag, {
  value: 'URLSearchParams Iterator',
  configurable: true,
});

/** @type {(params: any) => State} */
let stateOf;

/** @param {State} state @param {string[][]} pairs */
function update(state, pairs) {
  state.pairs = pairs;
  state.changed?.();
}

/** @param {unknown} name @param {unknown} [value] @returns {(pair: string[]) => boolean} */
function matcher(name, value) {
  const [wantedName, wantedValue] = [
    toUSVString(name),
    value === undefined ? value : toUSVString(value),
  ];
  return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue);
}

class URLSearchParams {
  /** @type {State} */
  #state;

  static {
    stateOf = (params) => {
      if (#state in Object(params)) return params.#state;
      throw errors().ERR_INVALID_THIS('URLSearchParams');
    };
  }

  /** @param {unknown} [init] */
  constructor(init = undefined) {
    this.#state = { pairs: pairsOf(init) };
  }

  get size() {
    return stateOf(this).pairs.length;
  }

  /** @param {string} name @param {string} value */
  append(name, value) {
    const state = stateOf(this);
    requireArguments(arguments.length, 'name', 'value');
    state.pairs.push([toUSVString(name), toUSVString(value)]);
    state.changed?.();
  }

  /** @param {string} name @param {string} [value] */
  delete(name, value = undefined) {
    const state = stateOf(this);
    requireArguments(arguments.length, 'name');
    const matches = matcher(name, value);
    update(
      state,
      state.pairs.filter((pair) => !matches(pair)),
    );
  }

  /** @param {string} name */
  get(name) {
    const { pairs } = stateOf(this);
    requireArguments(arguments.length, 'name');
    return pairs.find(matcher(name))?.[1] ?? null;
  }

  /** @param {string} name */
  getAll(name) {
    const { pairs } = stateOf(this);
    requireArguments(arguments.length, 'name');
    return pairs.filter(matcher(name)).map((pair) => pair[1]);
  }

  /** @param {string} name @param {string} [value] */
  has(name, value = undefined) {
    const { pairs } = stateOf(this);
    requireArguments(arguments.length, 'name');
    return pairs.some(matcher(name, value));
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    const state = stateOf(this);
    requireArguments(arguments.length, 'name', 'value');
    const added = [toUSVString(name), toUSVString(value)];
    const first = state.pairs.findIndex((pair) => pair[0] === added[0]);
    const others = state.pairs.filter((pair) => pair[0] !== added[0]);
    update(state, others.toSpliced(first < 0 ? others.length : first, 0, added));
  }

  sort() {
    const state = stateOf(this);
    update(
      state,
      state.pairs.sort(([a], [b]) => Number(a > b) - Number(a < b)),
    );
  }

  entries() {
    return new ParamsIterator(stateOf(this), (pair) => [...pair]);
  }

  /** @param {Function} callback @param {unknown} [self] */
  forEach(callback, self = undefined) {
    const state = stateOf(this);
    validateFunction(callback, 'callback');
    for (let i = 0; i < state.pairs.length; i++)
      callback.call(self, state.pairs[i][1], state.pairs[i][0], this);
  }

  keys() {
    return new ParamsIterator(stateOf(this), (pair) => pair[0]);
  }

  values() {
    return new ParamsIterator(stateOf(this), (pair) => pair[1]);
  }

  toString() {
    return stateOf(this)
      .pairs.map((pair) => pair.map(encodeForm).join('='))
      .join('&');
  }

  /** @param {number} depth @param {Record<string, any>} options @param {Function} inspect */
  [INSPECT](depth, options, inspect) {
    const { pairs } = stateOf(this);
    if (depth < 0) return options.stylize('[Object]', 'special');
    const items = pairs.map((pair) => pair.map((text) => inspect(text, options)).join(' => '));
    return `${this.constructor.name} ${inBraces(items, options)}`;
  }
}

defineInterface(URLSearchParams);
Object.defineProperty(URLSearchParams.prototype, Symbol.iterator, {
  value: URLSearchParams.prototype.entries,
  writable: true,
  configurable: true,
});

/** @param {URLSearchParams} params @param {string} query */
function replaceQuery(params, query) {
  stateOf(params).pairs = parseQuery(query);
}

/** Returns a URL's own parameters. @param {string} query @param {() => void} changed */
function watchedParams(query, changed) {
  const params = new URLSearchParams();
  Object.assign(stateOf(params), { pairs: parseQuery(query), changed });
  return params;
}

module.exports = { URLSearchParams, replaceQuery, watchedParams };
