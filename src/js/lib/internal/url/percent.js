'use strict';
// Percent-encoding, with the URL Standard's sets.

const { decode, encode } = require('binding:buffer');
const { HEX, LATIN1, UTF8 } = require('../buffer/encodings');

/** @param {string} run */
const escapeAll = (run) =>
  decode(encode(run, UTF8), 0, undefined, HEX).toUpperCase().replace(/../g, '%$&');

/** @param {string} extra what is escaped besides controls and all beyond ASCII */
function encoder(extra) {
  const set = `[\\0-\\x1f\\x7f-\\uffff${extra}]`;
  const [any, runs] = [new RegExp(set), new RegExp(`${set}+`, 'g')];
  return (/** @type {string} */ text) => (any.test(text) ? text.replace(runs, escapeAll) : text);
}

const QUERY = ' "#<>';
const PATH = `${QUERY}?^\`{}`;
const USER = `${PATH}/:;=@[\\\\\\]|`;
const encodeFormBytes = encoder(`${USER.slice(1)}$%&+,!'()~`);

/**
 * A "%" without two digits stays, and broken UTF-8 becomes U+FFFD.
 * @param {string} text
 * @returns {Uint8Array}
 */
function percentDecodeBytes(text) {
  const bytes = decode(encode(text, UTF8), 0, undefined, LATIN1);
  const toByte = (/** @type {string} */ escape) =>
    String.fromCharCode(parseInt(escape.slice(1), 16));
  return encode(bytes.replace(/%[\da-f]{2}/gi, toByte), LATIN1);
}

/** @param {string} text @returns {string} */
function percentDecode(text) {
  try {
    return text.includes('%') ? decodeURIComponent(text) : text;
  } catch {
    return decode(percentDecodeBytes(text), 0, undefined, UTF8);
  }
}

module.exports = {
  percentDecode,
  percentDecodeBytes,
  encodeControls: encoder(''),
  encodeFragment: encoder(' "<>`'),
  encodeQuery: encoder(QUERY),
  encodeSpecialQuery: encoder(`${QUERY}'`),
  encodePath: encoder(PATH.replace('^', '')),
  encodeUser: encoder(USER),
  encodeForm: (/** @type {string} */ text) => encodeFormBytes(text).replaceAll(' ', '+'),
};
