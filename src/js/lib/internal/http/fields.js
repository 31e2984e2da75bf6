'use strict';
// Header fields: checking those that go out, and gathering those that came in.

const { isField, reasonFor } = require('binding:http');
const { defineError } = require('../errors');

const ERR_INVALID_HTTP_TOKEN = defineError(
  'ERR_INVALID_HTTP_TOKEN',
  TypeError,
  (label, text) => `${label} must be a valid HTTP token ["${String(text)}"]`,
);
const ERR_HTTP_INVALID_HEADER_VALUE = defineError(
  'ERR_HTTP_INVALID_HEADER_VALUE',
  TypeError,
  (value, name) => `Invalid value "${value}" for header "${name}"`,
);
const ERR_INVALID_CHAR = defineError(
  'ERR_INVALID_CHAR',
  TypeError,
  (place, name = undefined) =>
    `Invalid character in ${place}${name === undefined ? '' : ` ["${name}"]`}`,
);

const MAX_HEADER_SIZE = Number(require('../options').flagValues('--max-http-header-size').at(-1) ?? 16 * 1024);

/** Of these, a second one is dropped. */
const SINGLE = new Set(
  `age authorization content-length content-type etag expires from host if-modified-since
  if-unmodified-since last-modified location max-forwards proxy-authorization referer retry-after
  server user-agent`.split(/\s+/),
);

/** @type {Record<number, string>} */
const STATUS_CODES = {};
for (let status = 100; status < 600; status++) {
  const reason = reasonFor(status);
  if (reason) STATUS_CODES[status] = reason;
}
// Node knows more codes, and keeps some wording that RFC 9110 replaced.
Object.assign(STATUS_CODES, {
  102: 'Processing',
  207: 'Multi-Status',
  208: 'Already Reported',
  226: 'IM Used',
  305: 'Use Proxy',
  413: 'Payload Too Large',
  418: "I'm a Teapot",
  422: 'Unprocessable Entity',
  423: 'Locked',
  424: 'Failed Dependency',
  506: 'Variant Also Negotiates',
  508: 'Loop Detected',
  509: 'Bandwidth Limit Exceeded',
  510: 'Not Extended',
  511: 'Network Authentication Required',
});

/** @param {unknown} name */
function validateHeaderName(name, label = 'Header name') {
  if (!isField(name, '')) throw ERR_INVALID_HTTP_TOKEN(label, name);
}

/** @param {string} name @param {unknown} value */
function validateHeaderValue(name, value) {
  if (value === undefined) throw ERR_HTTP_INVALID_HEADER_VALUE(value, name);
  if (!isField('name', value)) throw ERR_INVALID_CHAR('header content', name);
}

/** Throws the error for a field that isField() refused. @param {string} name @param {unknown} value */
function rejectField(name, value) {
  validateHeaderName(name);
  validateHeaderValue(name, value);
  throw ERR_INVALID_CHAR('header content', name);
}

/** @param {any} fields an object, a flat list or a list of pairs @returns {[string, any][]} */
function pairsOf(fields) {
  if (!Array.isArray(fields)) return Object.entries(fields);
  if (Array.isArray(fields[0])) return fields;
  if (fields.length % 2) throw require('../errors').ERR_INVALID_ARG_VALUE('headers', fields);
  return Array.from({ length: fields.length / 2 }, (_, i) => [fields[2 * i], fields[2 * i + 1]]);
}

/** @param {string[]} raw @param {boolean} joinAll @returns {Record<string, any>} */
function gather(raw, joinAll) {
  /** @type {Record<string, any>} */
  const fields = {};
  for (let i = 0; i < raw.length; i += 2) {
    const name = raw[i].toLowerCase();
    const value = raw[i + 1];
    if (name === 'set-cookie') (fields[name] ??= []).push(value);
    else if (typeof fields[name] !== 'string') fields[name] = value;
    else if (joinAll || !SINGLE.has(name))
      fields[name] += (name === 'cookie' ? '; ' : ', ') + value;
  }
  return fields;
}

/** @param {string[]} raw @returns {Record<string, string[]>} */
function gatherDistinct(raw) {
  const fields = Object.create(null);
  for (let i = 0; i < raw.length; i += 2) (fields[raw[i].toLowerCase()] ??= []).push(raw[i + 1]);
  return fields;
}

/** Puts a parser's error in Node's form. @param {any} error @param {Uint8Array} [rawPacket] */
function parseError(error, rawPacket) {
  const reason =
    error.code === 'HPE_HEADER_OVERFLOW'
      ? 'Header overflow'
      : error.message.replace('bad HTTP message: ', '');
  return Object.assign(new Error(`Parse Error: ${reason}`), {
    code: error.code,
    reason,
    rawPacket,
  });
}

module.exports = {
  ERR_INVALID_CHAR,
  MAX_HEADER_SIZE,
  STATUS_CODES,
  gather,
  gatherDistinct,
  pairsOf,
  parseError,
  rejectField,
  validateHeaderName,
  validateHeaderValue,
};
