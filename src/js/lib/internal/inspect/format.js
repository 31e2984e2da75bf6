'use strict';
// util.format(). Plain strings need nothing else to be loaded.

/** @typedef {Record<string, any> | undefined} Options */

/** @param {unknown} value @param {Options} options @returns {string} */
const inspect = (value, options) => require('./inspect').inspect(value, options);

/** @param {number | bigint} value @param {Options} options */
const number = (value, options) => inspect(value, { ...options, colors: false });

/** Whether the script has said how the object turns into a string. @param {any} value */
function hasOwnWording(value) {
  const { isBuiltInPrototype } = require('./names');
  if (require('../../util/types').isProxy(value))
    value = require('binding:types').proxyParts(value)[0];
  if (value === null) return false;
  return [Symbol.toPrimitive, 'toString'].some((key) => {
    if (typeof value[key] !== 'function') return false;
    let holder = value;
    while (holder && !Object.hasOwn(holder, key)) holder = Object.getPrototypeOf(holder);
    return holder === value || !holder || !isBuiltInPrototype(holder);
  });
}

/** @param {unknown} value */
function json(value) {
  try {
    return `${JSON.stringify(value)}`;
  } catch (error) {
    if (error instanceof TypeError && /circular/.test(error.message)) return '[Circular]';
    throw error;
  }
}

/** @param {(value: any) => number} convert @returns {(value: any, options: Options) => string} */
const numeric = (convert) => (value, options) => {
  if (typeof value === 'symbol') return 'NaN';
  return number(
    typeof value === 'bigint' && convert !== parseFloat ? value : convert(value),
    options,
  );
};

/** @type {Record<string, (value: any, options: Options) => string>} */
const SPECIFIERS = {
  s(value, options) {
    if (typeof value === 'number' || typeof value === 'bigint') return number(value, options);
    if (typeof value !== 'object' || value === null || hasOwnWording(value)) return String(value);
    return inspect(value, { ...options, compact: 3, colors: false, depth: 0 });
  },
  d: numeric(Number),
  i: numeric(parseInt),
  f: numeric(parseFloat),
  j: json,
  o: (value, options) =>
    inspect(value, { ...options, showHidden: true, showProxy: true, depth: 4 }),
  O: inspect,
  c: () => '',
};

/** @param {Options} options @param {unknown[]} values @returns {string} */
function formatValues(options, values) {
  const first = values[0];
  let text = '';
  let used = 0;
  if (typeof first === 'string') {
    used = 1;
    text = first;
    if (values.length > 1 && first.includes('%')) {
      text = first.replace(/%([%sdifjoOc])/g, (whole, letter) => {
        if (letter === '%') return '%';
        return used < values.length ? SPECIFIERS[letter](values[used++], options) : whole;
      });
    }
  }
  for (; used < values.length; used++) {
    const value = values[used];
    text += `${used > 0 ? ' ' : ''}${typeof value === 'string' ? value : inspect(value, options)}`;
  }
  return text;
}

module.exports = { formatValues };
