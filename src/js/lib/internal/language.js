'use strict';
// What V8 has and the engine lacks.

/** @type {Record<string, Function> | undefined} */
let localized;
const intl = () => (localized ??= require('./intl/methods'));
const { toString, toTimeString } = Date.prototype;

// These replace the engine's methods, and so stay hidden from for-in.
Object.assign(String.prototype, {
  /** @param {unknown} other @param {unknown[]} rest */
  localeCompare(other, ...rest) {
    return intl().compare(this, other, rest[0], rest[1]);
  },
});
/** @this {unknown} @param {unknown[]} args */
function toLocaleString(...args) {
  return intl().number(this, ...args);
}
for (const { prototype } of [Number, BigInt])
  Object.defineProperty(prototype, 'toLocaleString', {
    value: toLocaleString,
    writable: true,
    configurable: true,
  });
Object.assign(Date.prototype, {
  /** @param {unknown[]} args */
  toLocaleString(...args) {
    return intl().dateAndTime(this, ...args);
  },
  /** @param {unknown[]} args */
  toLocaleDateString(...args) {
    return intl().date(this, ...args);
  },
  /** @param {unknown[]} args */
  toLocaleTimeString(...args) {
    return intl().time(this, ...args);
  },
  /** @this {Date} */
  toString() {
    return require('./intl/zones').withZoneName(this, toString.call(this));
  },
  /** @this {Date} */
  toTimeString() {
    return require('./intl/zones').withZoneName(this, toTimeString.call(this));
  },
});
