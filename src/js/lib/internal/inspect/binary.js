'use strict';
// Bytes, in hexadecimal.

const { decode } = require('binding:buffer');
const { namedKeys } = require('binding:types');
const { HEX } = require('../buffer/encodings');
const { counted } = require('./text');

/** @param {Uint8Array} bytes @param {number} most */
function describeBytes(bytes, most) {
  const shown = decode(bytes, 0, most, HEX).replace(/..(?!$)/g, '$& ');
  return bytes.length > most ? `${shown} ... ${counted(bytes.length - most, 'more byte')}` : shown;
}

/** @param {any} buffer @param {Record<string, any>} [options] */
function describeBuffer(buffer, options) {
  const parts =
    buffer.length > 0 ? [describeBytes(buffer, require('node:buffer').INSPECT_MAX_BYTES)] : [];
  const keys = options ? namedKeys(buffer, options.showHidden) : [];
  if (keys.length > 0) {
    const extras = Object.fromEntries(keys.map((/** @type {string} */ key) => [key, buffer[key]]));
    const oneLine = { ...options, breakLength: Infinity, compact: true };
    parts.push(require('./inspect').inspect(extras, oneLine).slice('{ '.length, -' }'.length));
  }
  return `<${buffer.constructor.name} ${parts.join(', ')}>`;
}

module.exports = { describeBytes, describeBuffer };
