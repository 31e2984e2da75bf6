'use strict';

/**
 * Defines a property whose value is computed when it is first read, and is an ordinary one after.
 * @param {object} object
 * @param {PropertyKey} name
 * @param {() => unknown} compute
 */
function defineLazy(object, name, compute, enumerable = true) {
  /** @param {unknown} value */
  const set = (value) => {
    Reflect.defineProperty(object, name, { value, writable: true, configurable: true, enumerable });
    return value;
  };
  Object.defineProperty(object, name, {
    get: () => set(compute()),
    set,
    configurable: true,
    enumerable,
  });
}

module.exports = { defineLazy };
