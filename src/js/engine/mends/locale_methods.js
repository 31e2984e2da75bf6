'use strict';
// The engine's toLocaleString() and its kin ignore their locale and options.

/** @type {Record<string, Function> | undefined} */
let methods;
const intl = () => (methods ??= require('../../lib/internal/intl/methods'));
const { getTime } = Date.prototype;

// These replace the engine's methods, and so stay hidden from for-in.
Object.assign(String.prototype, {
  /** @param {unknown} other */
  localeCompare(other, locales = undefined, options = undefined) {
    return intl().compare(this, other, locales, options);
  },
  toLocaleLowerCase(locales = undefined) {
    return intl().changeCase(this, locales, false);
  },
  toLocaleUpperCase(locales = undefined) {
    return intl().changeCase(this, locales, true);
  },
});
Object.assign(Date.prototype, {
  toLocaleString(locales = undefined, options = undefined) {
    return intl().dateAndTime(getTime.call(this), locales, options);
  },
  toLocaleDateString(locales = undefined, options = undefined) {
    return intl().date(getTime.call(this), locales, options);
  },
  toLocaleTimeString(locales = undefined, options = undefined) {
    return intl().time(getTime.call(this), locales, options);
  },
});

/** @param {object} prototype @param {string} method */
function replace(prototype, method) {
  const { toLocaleString: value } = {
    toLocaleString(locales = undefined, options = undefined) {
      return intl()[method](this, locales, options);
    },
  };
  Object.defineProperty(prototype, 'toLocaleString', { value, writable: true, configurable: true });
}
replace(Number.prototype, 'number');
replace(BigInt.prototype, 'bigInt');
replace(Array.prototype, 'array');
replace(Object.getPrototypeOf(Uint8Array.prototype), 'typedArray');
