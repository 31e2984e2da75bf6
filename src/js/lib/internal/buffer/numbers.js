'use strict';
// Buffer's methods for numbers. Those of a fixed width are in the binding.

const binding = require('binding:buffer');

const WIDEST = 6;

/** @param {Uint8Array} bytes @param {number} offset @param {number} width */
function checkPlace(bytes, offset, width) {
  if (!(Number.isInteger(width) && width >= 1 && width <= WIDEST)) {
    require('./errors').rejectInteger(width, 'byteLength', 1, WIDEST);
  }
  if (!(Number.isInteger(offset) && offset >= 0 && offset + width <= bytes.length)) {
    require('./errors').rejectInteger(offset, 'offset', 0, bytes.length - width);
  }
}

/** @param {boolean} signed @param {boolean} big whether the first byte is the highest */
const reader = (signed, big) =>
  /** @this {Uint8Array} @param {number} offset @param {number} width */
  function read(offset, width) {
    checkPlace(this, offset, width);
    let value = 0;
    for (let i = 0; i < width; i++) value = value * 256 + this[offset + (big ? i : width - 1 - i)];
    const span = 256 ** width;
    return signed && value >= span / 2 ? value - span : value;
  };

/** @param {boolean} signed @param {boolean} big */
const writer = (signed, big) =>
  /** @this {Uint8Array} @param {number} value @param {number} offset @param {number} width */
  function write(value, offset, width) {
    checkPlace(this, offset, width);
    const span = 256 ** width;
    const least = signed ? -span / 2 : 0;
    if (value < least || value > least + span - 1) {
      require('./errors').rejectValue(+value, width, 0, signed);
    }
    let rest = Math.trunc(value);
    for (let i = 0; i < width; i++, rest = Math.floor(rest / 256)) {
      this[offset + (big ? width - 1 - i : i)] = rest;
    }
    return offset + width;
  };

/** @type {Record<string, Function>} */
const methods = {};
for (const name of Object.getOwnPropertyNames(binding)) {
  if (name.startsWith('read') || (name.startsWith('write') && name !== 'write')) {
    methods[name] = binding[name];
  }
}
for (const type of ['UInt', 'Int']) {
  for (const order of ['LE', 'BE']) {
    methods[`read${type}${order}`] = reader(type === 'Int', order === 'BE');
    methods[`write${type}${order}`] = writer(type === 'Int', order === 'BE');
  }
}
for (const name of Object.keys(methods)) methods[name.replace('UInt', 'Uint')] = methods[name];

module.exports = methods;
