'use strict';
// expose: globalThis.atob globalThis.btoa

const { decode, encode } = require('binding:buffer');
const { BASE64, LATIN1 } = require('../buffer/encodings');

/** @param {string} message */
function invalid(message) {
  const { DOMException } = require('./dom-exception');
  return new DOMException(message, 'InvalidCharacterError');
}

/** @param {unknown} input @returns {string} */
function btoa(input) {
  if (arguments.length === 0) throw require('../errors').ERR_MISSING_ARGS('input');
  const text = `${input}`;
  if (/[\u0100-\uffff]/.test(text)) throw invalid('Invalid character');
  return decode(encode(text, LATIN1), 0, undefined, BASE64);
}

/** @param {unknown} input @returns {string} */
function atob(input) {
  if (arguments.length === 0) throw require('../errors').ERR_MISSING_ARGS('input');
  let text = `${input}`.replace(/[\t\n\f\r ]+/g, '');
  if (text.length % 4 === 0 && text.endsWith('='))
    text = text.slice(0, text.endsWith('==') ? -2 : -1);
  if (/[^A-Za-z0-9+/]/.test(text)) throw invalid('Invalid character');
  if (text.length % 4 === 1) throw invalid('The string to be decoded is not correctly encoded.');
  return decode(encode(text, BASE64), 0, undefined, LATIN1);
}

module.exports = { atob, btoa };
