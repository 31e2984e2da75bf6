'use strict';
// The first half of a structured clone: a value as a tree that JSON can hold.
//
// A string, boolean, null or finite number stands for itself. Anything else is an array that starts
// with its kind. Objects are numbered in the order they are met, and ["ref", n] repeats one.

const { classOf } = require('binding:types');
const types = require('../../util/types');

const TRANSFER = Symbol.for('eddy.transfer');
/** Objects that are copied even if a transfer list has them. */
const untransferable = new WeakSet();
const PLAIN_OBJECT = classOf({});
const UNCLONEABLE_HOSTS = /^(URL|URLSearchParams|(Readable|Writable|Transform)Stream)$/;

/** @param {string} message */
const cloneError = (message) =>
  new (require('../web/dom-exception').DOMException)(message, 'DataCloneError');

/** @param {any} value */
function uncloneable(value) {
  const plain = typeof value === 'object';
  const text = plain ? `#<${value.constructor?.name ?? 'Object'}>` : String(value);
  return cloneError(`${text} could not be cloned.`);
}

/** @template T @param {T[]} list */
const placesOf = (list) => new Map(list.map((item, i) => [item, i]));

class Flattener {
  /** @type {Map<object, number>} */
  #numbers = new Map();
  /** @type {Uint8Array[]} the bytes that are copied */
  copied = [];

  /**
   * @param {ArrayBufferLike[]} buffers those being transferred, to which shared ones are added
   * @param {object[]} hosts
   */
  constructor(buffers, hosts) {
    this.buffers = placesOf(buffers);
    this.hosts = placesOf(hosts);
  }

  /** @param {any} value @returns {unknown} */
  flatten(value) {
    switch (typeof value) {
      case 'string':
      case 'boolean':
        return value;
      case 'number':
        if (Object.is(value, -0)) return ['number', '-0'];
        return Number.isFinite(value) ? value : ['number', `${value}`];
      case 'bigint':
        return ['bigint', `${value}`];
      case 'undefined':
        return ['undefined'];
      case 'object':
        break;
      default:
        throw uncloneable(value);
    }
    if (value === null) return null;
    if (this.#numbers.has(value)) return ['ref', this.#numbers.get(value)];
    this.#numbers.set(value, this.#numbers.size);
    return classOf(value) === PLAIN_OBJECT ? this.#ordinary(value) : this.#exotic(value);
  }

  /** @param {any} value @param {unknown[]} node gets each key and its value */
  #properties(value, node) {
    for (const key of Object.keys(value)) node.push(key, this.flatten(value[key]));
    return node;
  }

  /** @param {Uint8Array} bytes @returns {number} */
  #copy(bytes) {
    return this.copied.push(new Uint8Array(bytes)) - 1;
  }

  /** @param {any} value */
  #ordinary(value) {
    if (value[TRANSFER]) {
      if (this.hosts.has(value)) return ['host', this.hosts.get(value)];
      const message =
        'Object that needs transfer was found in message but not listed in transferList';
      throw require('../errors').defineError(
        'ERR_MISSING_TRANSFERABLE_IN_TRANSFER_LIST',
        TypeError,
        message,
      )();
    }
    const tag = value[Symbol.toStringTag];
    if (typeof tag === 'string' && UNCLONEABLE_HOSTS.test(tag)) throw uncloneable(value);
    const bytes =
      tag === 'Blob' || tag === 'File' ? require('../web/blob').blobBytes(value) : undefined;
    if (bytes) return [tag, this.#copy(bytes), value.type, value.name, value.lastModified];
    return this.#properties(value, ['object']);
  }

  /** @param {any} array */
  #array(array) {
    const keys = Object.keys(array);
    const dense =
      keys.length === array.length && (keys.length === 0 || keys.at(-1) === `${keys.length - 1}`);
    if (!dense) return this.#properties(array, ['sparse', array.length]);
    /** @type {unknown[]} */
    const node = ['array'];
    for (let i = 0; i < keys.length; i++) node.push(this.flatten(array[i]));
    return node;
  }

  /** @param {any} memory */
  #memory(memory) {
    if (types.isSharedArrayBuffer(memory) && !this.buffers.has(memory))
      this.buffers.set(memory, this.buffers.size);
    const room = memory.resizable ? [memory.maxByteLength] : [];
    if (this.buffers.has(memory)) return ['buffer', this.buffers.get(memory), ...room];
    if (memory.detached) throw cloneError('An ArrayBuffer is detached and could not be cloned.');
    return ['bytes', this.#copy(new Uint8Array(memory)), ...room];
  }

  /** @param {any} error */
  #error(error) {
    const own = ['stack', 'message', 'cause'].filter((key) => Object.hasOwn(error, key));
    if (error[Symbol.toStringTag] === 'DOMException')
      return ['DOMException', error.message, error.name, error.stack];
    return this.#properties(Object.fromEntries(own.map((key) => [key, error[key]])), [
      'error',
      String(error.name),
    ]);
  }

  /** @param {any} value @returns {unknown[]} */
  #exotic(value) {
    const each = (/** @type {unknown} */ item) => this.flatten(item);
    if (value === process.env) return this.#ordinary(value);
    if (types.isProxy(value)) throw uncloneable(value);
    if (Array.isArray(value)) return this.#array(value);
    if (ArrayBuffer.isView(value)) {
      const kind = Reflect.get(Uint8Array.prototype, Symbol.toStringTag, value) ?? 'DataView';
      return [
        'view',
        kind,
        each(value.buffer),
        value.byteOffset,
        Reflect.get(value, 'length') ?? value.byteLength,
      ];
    }
    if (types.isAnyArrayBuffer(value)) return this.#memory(value);
    if (types.isDate(value)) return ['date', each(Date.prototype.getTime.call(value))];
    if (types.isMap(value))
      return ['map', [...Map.prototype.entries.call(value)].map((pair) => pair.map(each))];
    if (types.isSet(value)) return ['set', [...Set.prototype.values.call(value)].map(each)];
    if (types.isRegExp(value)) return ['regexp', value.source, value.flags];
    if (types.isNativeError(value)) return this.#error(value);
    if (types.isBoxedPrimitive(value)) return ['box', each(value.valueOf())];
    throw uncloneable(value);
  }
}

/**
 * Flattens a value, and then takes the memory of the ArrayBuffers that are to be transferred.
 * @param {unknown} value @param {Iterable<any>} [transferList]
 */
function flatten(value, transferList = []) {
  const listed = [...transferList].filter((item) => !untransferable.has(item));
  if (new Set(listed).size < listed.length)
    throw cloneError('Transfer list contains duplicate entries');
  const hosts = listed.filter((item) => !types.isArrayBuffer(item));
  if (!hosts.every((item) => item?.[TRANSFER])) {
    throw require('../errors').defineError(
      'ERR_INVALID_TRANSFER_OBJECT',
      TypeError,
      'Found invalid object in transferList',
    )();
  }
  const moved = listed.filter(types.isArrayBuffer);
  if (moved.some((memory) => memory.detached))
    throw cloneError('An ArrayBuffer is detached and could not be cloned.');
  const flattener = new Flattener(moved, hosts);
  const tree = flattener.flatten(value);
  const buffers = [...flattener.buffers.keys()].map((memory) =>
    memory instanceof ArrayBuffer ? memory.transfer() : memory,
  );
  return { tree, copied: flattener.copied, buffers, hosts };
}

module.exports = { flatten, cloneError, untransferable, TRANSFER };
