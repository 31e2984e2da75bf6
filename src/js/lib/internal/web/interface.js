'use strict';
// Giving a class the shape of a web interface.

const INSPECT = Symbol.for('nodejs.util.inspect.custom');

/**
 * Makes the members enumerable and sets the tag.
 * @param {Function} Class
 * @param {string[]} [shown] the properties that util.inspect() lists
 */
function defineInterface(Class, shown) {
  const { prototype } = Class;
  for (const name of Object.getOwnPropertyNames(prototype)) {
    if (name !== 'constructor') Object.defineProperty(prototype, name, { enumerable: true });
  }
  Object.defineProperty(prototype, Symbol.toStringTag, { value: Class.name, configurable: true });
  if (!shown) return;
  /** @this {any} @param {number} depth @param {object} options @param {Function} inspect */
  const value = function (depth, options, inspect) {
    const { name } = this.constructor;
    if (depth < 0) return `[${name}]`;
    const members = Object.fromEntries(shown.map((key) => [key, this[key]]));
    return `${name} ${inspect(members, { ...options, depth })}`;
  };
  Object.defineProperty(prototype, INSPECT, { value, writable: true, configurable: true });
}

/** @param {number} given @param {string[]} names of the arguments that are needed */
function requireArguments(given, ...names) {
  if (given < names.length) throw require('../errors').ERR_MISSING_ARGS(...names);
}

/** @param {unknown} value @returns {string} with U+FFFD for each lone surrogate */
const toUSVString = (value) => `${value}`.toWellFormed();

module.exports = { INSPECT, defineInterface, requireArguments, toUSVString };
