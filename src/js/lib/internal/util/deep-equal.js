'use strict';
// Deep equality, for assert and util.isDeepStrictEqual().

const { compare } = require('binding:buffer');
const { classOf, namedKeys } = require('binding:types');
const types = require('../../util/types');
const { bytesOf } = require('../buffer/bytes');
const { isError } = require('../inspect/errors');

const { propertyIsEnumerable, toString } = Object.prototype;
const PLAIN_OBJECT = classOf({});
const BOXES = [Number, String, Boolean, BigInt, Symbol];

/** @param {unknown} value */
const isObject = (value) => typeof value === 'object' && value !== null;

/** @param {unknown} value @returns {string} objects of different kinds are never equal */
function kindOf(value) {
  if (isError(value)) return 'Error';
  if (classOf(value) === PLAIN_OBJECT)
    return Object(value)[Symbol.toStringTag] === 'URL' ? 'URL' : '';
  if (Array.isArray(value)) return 'Array';
  const kinds = [
    'ArrayBufferView',
    'AnyArrayBuffer',
    'Date',
    'RegExp',
    'Set',
    'Map',
    'BoxedPrimitive',
  ];
  return kinds.find((kind) => types[`is${kind}`](value)) ?? '';
}

/** @param {unknown} box @returns {unknown} */
function unbox(box) {
  const Box = BOXES.find(({ name }) => types[`is${name}Object`](box)) ?? Object;
  return Reflect.apply(Box.prototype.valueOf, box, []);
}

class Comparison {
  /** The objects being compared on each side, and how deep each lies. */
  #left = new Map();
  #right = new Map();

  /** @param {boolean} strict */
  constructor(strict) {
    this.strict = strict;
  }

  /** @param {any} a @param {any} b @returns {boolean} */
  equal(a, b) {
    if (Object.is(a, b)) return true;
    // eslint-disable-next-line eqeqeq
    if (!isObject(a) || !isObject(b)) return !this.strict && !isObject(a) && !isObject(b) && a == b;
    if (this.strict && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
    const kind = kindOf(a);
    if (kind !== kindOf(b) || toString.call(a) !== toString.call(b)) return false;
    const left = this.#left.get(a);
    const right = this.#right.get(b);
    if (left !== undefined && right !== undefined) return left === right;
    const depth = this.#left.size + this.#right.size;
    this.#left.set(a, depth);
    this.#right.set(b, depth);
    const same = this.#sameContents(kind, a, b) && this.#sameProperties(kind, a, b);
    this.#restore(this.#left, a, left);
    this.#restore(this.#right, b, right);
    return same;
  }

  /** @param {Map<object, number>} side @param {object} key @param {number | undefined} depth */
  #restore(side, key, depth) {
    if (depth === undefined) side.delete(key);
    else side.set(key, depth);
  }

  /** @param {string} kind @param {any} a @param {any} b */
  #sameContents(kind, a, b) {
    switch (kind) {
      case 'Array':
        return a.length === b.length && this.#sameElements(a, b);
      case 'ArrayBufferView':
        if (!this.strict && (types.isFloat32Array(a) || types.isFloat64Array(a))) {
          return (
            a.length === b.length &&
            a.every((/** @type {number} */ item, /** @type {number} */ i) => item === b[i])
          );
        }
      // falls through
      case 'AnyArrayBuffer':
        return compare(bytesOf(a), bytesOf(b)) === 0;
      case 'Date':
        return Date.prototype.getTime.call(a) === Date.prototype.getTime.call(b);
      case 'RegExp':
        return a.source === b.source && a.flags === b.flags && a.lastIndex === b.lastIndex;
      case 'Error':
        return (
          ['message', 'name', 'cause', 'errors'].every((key) => this.equal(a[key], b[key])) &&
          Object.hasOwn(a, 'cause') === Object.hasOwn(b, 'cause')
        );
      case 'BoxedPrimitive':
        return Object.is(unbox(a), unbox(b));
      case 'URL':
        return a.href === b.href;
      case 'Set':
      case 'Map':
        return a.size === b.size && this.#sameMembers(a, b, kind === 'Map');
      default:
        return true;
    }
  }

  /** @param {unknown[]} a @param {unknown[]} b */
  #sameElements(a, b) {
    for (let i = 0; i < a.length; i++) {
      // An array with holes may be vast, so only its keys are visited.
      if (!Object.hasOwn(a, i)) return this.#sameUnder(Object.keys(a), Object.keys(b), a, b);
      if (!Object.hasOwn(b, i) || !this.equal(a[i], b[i])) return false;
    }
    return true;
  }

  /** Pairs each entry with an equal one. @param {any} a @param {any} b @param {boolean} keyed */
  #sameMembers(a, b, keyed) {
    const shared = (/** @type {unknown} */ key) =>
      a.has(key) && b.has(key) && (!keyed || this.equal(a.get(key), b.get(key)));
    const pending = [...a.keys()].filter((key) => !shared(key));
    if (this.strict && !pending.every(isObject)) return false;
    const pendingKeys = new Set(pending);
    const candidates = new Set([...b.keys()].filter((key) => !a.has(key) || pendingKeys.has(key)));
    return pending.every((key) => {
      for (const other of candidates) {
        if (this.equal(key, other) && (!keyed || this.equal(a.get(key), b.get(other))))
          return candidates.delete(other);
      }
      return false;
    });
  }

  /** @param {string} kind @param {object} value @returns {PropertyKey[]} */
  #keysOf(kind, value) {
    if (kind === '' && Object.getOwnPropertySymbols(value).length === 0) return Object.keys(value);
    const indexed = kind === 'Array' || kind === 'ArrayBufferView';
    const keys =
      indexed && !types.isProxy(value) ? namedKeys(value, false) : Reflect.ownKeys(value);
    return keys.filter(
      (/** @type {PropertyKey} */ key) =>
        (this.strict || typeof key === 'string') && propertyIsEnumerable.call(value, key),
    );
  }

  /** @param {string} kind @param {object} a @param {object} b */
  #sameProperties(kind, a, b) {
    if (kind === 'Array' && (types.isProxy(a) || types.isProxy(b))) kind = '';
    return this.#sameUnder(this.#keysOf(kind, a), this.#keysOf(kind, b), a, b);
  }

  /** @param {PropertyKey[]} keys @param {PropertyKey[]} others @param {any} a @param {any} b */
  #sameUnder(keys, others, a, b) {
    return (
      keys.length === others.length &&
      keys.every((key) => propertyIsEnumerable.call(b, key) && this.equal(a[key], b[key]))
    );
  }
}

/** @param {unknown} a @param {unknown} b */
const isDeepStrictEqual = (a, b) => new Comparison(true).equal(a, b);

/** @param {unknown} a @param {unknown} b */
const isDeepEqual = (a, b) => new Comparison(false).equal(a, b);

module.exports = { isDeepStrictEqual, isDeepEqual };
