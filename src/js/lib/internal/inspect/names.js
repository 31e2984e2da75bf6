'use strict';
// What an object's class is called.

const types = require('../../util/types');

/** The language's own classes, which are not worth showing methods of. */
const BUILT_IN =
  /^(Object|Function|Array|Number|Boolean|String|Symbol|Date|Promise|RegExp|(Aggregate|Eval|Range|Reference|Syntax|Type|URI)?Error|(Shared)?ArrayBuffer|(Big)?(Ui|I)nt\d+(Clamped)?Array|Float\d+Array|DataView|(Weak)?(Map|Set)|BigInt|WeakRef|FinalizationRegistry|Proxy)$/;

/** @param {any} holder @returns {Function | undefined} the constructor that it has as its own */
function ownConstructor(holder) {
  const found = Object.getOwnPropertyDescriptor(holder, 'constructor')?.value;
  return typeof found === 'function' ? found : undefined;
}

/** @param {object} holder a prototype */
const isBuiltInPrototype = (holder) => BUILT_IN.test(ownConstructor(holder)?.name ?? '');

/** @param {unknown} value @param {Function} Class */
function isInstance(value, Class) {
  try {
    return value instanceof Class;
  } catch {
    return false;
  }
}

/** @param {any} value @returns {string} the name of its kind, for when no prototype gives one */
function intrinsicName(value) {
  if (typeof value === 'function') return 'Function';
  if (Array.isArray(value)) return 'Array';
  return ['Map', 'Set', 'Date', 'RegExp'].find((name) => types[`is${name}`](value)) ?? 'Object';
}

/**
 * @param {object} value
 * @param {(prototype: object) => string} describe for a prototype that has no name either
 * @returns {string | null} null if it has no prototype
 */
function constructorName(value, describe) {
  for (let holder = value; holder !== null; holder = Object.getPrototypeOf(holder)) {
    const Class = ownConstructor(holder);
    if (Class && Class.name !== '' && isInstance(value, Class)) return String(Class.name);
  }
  const prototype = Object.getPrototypeOf(value);
  return prototype && `${intrinsicName(value)} <${describe(prototype)}>`;
}

/**
 * Returns such as "Map(2) " or "[Object: null prototype] [Tag] ".
 * @param {{name: string | null, tag: string}} identity @param {string} kind
 */
function heading({ name, tag }, kind, size = '') {
  const start = name === null ? `[${kind}${size}: null prototype] ` : `${name}${size} `;
  return tag === '' || tag === (name ?? kind) ? start : `${start}[${tag}] `;
}

module.exports = {
  BUILT_IN,
  constructorName,
  heading,
  intrinsicName,
  isBuiltInPrototype,
  isInstance,
};
