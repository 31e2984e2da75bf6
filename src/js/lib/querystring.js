'use strict';
// A script may replace escape() and unescape(), so they are called through the exports.

const percent = () => require('./internal/url/percent');

/** @param {any} value @returns {string} */
function escape(value) {
  const text = typeof value === 'object' ? String(value) : value + '';
  if (text.isWellFormed()) return encodeURIComponent(text);
  throw require('./internal/errors').defineError('ERR_INVALID_URI', URIError, 'URI malformed')();
}

/** @param {string} text @param {boolean} [plusIsSpace] @returns {string} */
function unescape(text, plusIsSpace) {
  try {
    return decodeURIComponent(text);
  } catch {
    return unescapeBuffer(text, plusIsSpace).toString();
  }
}

/** @param {string} text @param {boolean} [plusIsSpace] */
function unescapeBuffer(text, plusIsSpace) {
  return percent().percentDecodeBytes(plusIsSpace ? text.replaceAll('+', ' ') : text);
}

/** @param {unknown} value @returns {string} */
function textOf(value) {
  const shown =
    typeof value === 'string' ||
    typeof value === 'bigint' ||
    typeof value === 'boolean' ||
    Number.isFinite(value);
  return shown ? `${value}` : '';
}

/**
 * @param {any} object
 * @param {string} [separator]
 * @param {string} [equals]
 * @param {{encodeURIComponent?: Function}} [options]
 */
function stringify(object, separator, equals, options) {
  if (typeof object !== 'object' || object === null) return '';
  const encode =
    typeof options?.encodeURIComponent === 'function'
      ? options.encodeURIComponent
      : querystring.escape;
  const fields = [];
  for (const [key, values] of Object.entries(object)) {
    const start = encode(key) + (equals || '=');
    for (const value of Array.isArray(values) ? values : [values])
      fields.push(start + encode(textOf(value)));
  }
  return fields.join(separator || '&');
}

/** @param {Function} decode @returns {(text: string) => string} */
function fieldDecoder(decode) {
  if (decode === unescape) {
    return (text) =>
      text.includes('%') ? unescape(text.replaceAll('+', ' ')) : text.replaceAll('+', ' ');
  }
  return (text) => {
    try {
      return text && decode(text.replaceAll('+', '%20'));
    } catch {
      return querystring.unescape(text, true);
    }
  };
}

/**
 * @param {unknown} query
 * @param {string} [separator]
 * @param {string} [equals]
 * @param {{maxKeys?: number, decodeURIComponent?: Function}} [options]
 */
function parse(query, separator, equals, options) {
  /** @type {Record<string, string | string[]>} */
  const object = Object.create(null);
  if (typeof query !== 'string') return object;
  const most = typeof options?.maxKeys === 'number' ? options.maxKeys : 1000;
  const decode = fieldDecoder(
    typeof options?.decodeURIComponent === 'function'
      ? options.decodeURIComponent
      : querystring.unescape,
  );
  const mark = String(equals || '=');
  for (const field of query.split(
    String(separator || '&'),
    most > 0 && most < Infinity ? most : undefined,
  )) {
    if (field === '') continue;
    const at = field.indexOf(mark);
    const key = decode(at < 0 ? field : field.slice(0, at));
    const value = at < 0 ? '' : decode(field.slice(at + mark.length));
    const earlier = object[key];
    if (Array.isArray(earlier)) earlier.push(value);
    else object[key] = earlier === undefined ? value : [earlier, value];
  }
  return object;
}

const querystring = {
  unescapeBuffer,
  unescape,
  escape,
  stringify,
  encode: stringify,
  parse,
  decode: parse,
};

module.exports = querystring;
