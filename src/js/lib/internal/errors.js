'use strict';
// Node's coded errors. Each export is a function that returns a new error, with or without `new`.
// A module defines the codes that only it throws with defineError().

/** @param {unknown} value @param {object} [options] @returns {string} */
function inspect(value, options) {
  return require('node:util').inspect(value, options);
}

/** @this {Error & {code: string}} */
function toString() {
  return `${this.name} [${this.code}]: ${this.message}`;
}

/**
 * @template {any[]} Arguments
 * @param {string} code
 * @param {ErrorConstructor} Base
 * @param {string | ((...args: Arguments) => string)} message
 * @returns {(...args: Arguments) => Error & {code: string} & Record<string, any>}
 */
function defineError(code, Base, message) {
  return function codedError(...args) {
    const error = new Base(typeof message === 'string' ? message : message(...args));
    const hidden = { writable: true, configurable: true };
    Object.defineProperty(error, 'name', { ...hidden, value: `${Base.name} [${code}]` });
    Error.captureStackTrace(error, codedError);
    Reflect.deleteProperty(error, 'name');
    Object.defineProperty(error, 'toString', { ...hidden, value: toString });
    return Object.assign(error, { code });
  };
}

class AbortError extends Error {
  /** @param {string} [message] @param {ErrorOptions} [options] */
  constructor(message = 'The operation was aborted', options = undefined) {
    super(message, options);
    this.code = 'ABORT_ERR';
    this.name = 'AbortError';
  }
}

/** @param {string[]} items @param {string} [word] @returns {string} "a, b, or c" */
function formatList(items, word = 'or') {
  if (items.length < 3) return items.join(` ${word} `);
  return `${items.slice(0, -1).join(', ')}, ${word} ${items.at(-1)}`;
}

/** @param {any} value @returns {string} what follows "Received" */
function describeType(value) {
  if (value == null) return String(value);
  if (typeof value === 'function') return `function ${value.name}`;
  if (typeof value === 'object') {
    const name = value.constructor?.name;
    return name ? `an instance of ${name}` : inspect(value, { depth: -1 });
  }
  const text = inspect(value, { colors: false });
  return `type ${typeof value} (${text.length > 28 ? `${text.slice(0, 25)}...` : text})`;
}

const TYPE_NAMES = /^(string|function|number|object|boolean|bigint|symbol|Function|Object)$/;
const CLASS_NAME = /^([A-Z][a-z0-9]*)+$/;

/** @param {string[]} expected @returns {string} */
function describeExpected(expected) {
  let types = expected.filter((each) => TYPE_NAMES.test(each)).map((each) => each.toLowerCase());
  const rest = expected.filter((each) => !TYPE_NAMES.test(each));
  const classes = rest.filter((each) => CLASS_NAME.test(each));
  const others = rest.filter((each) => !CLASS_NAME.test(each));
  if (classes.length > 0 && types.includes('object')) {
    types = types.filter((type) => type !== 'object');
    classes.push('Object');
  }
  const parts = [];
  if (types.length > 0) parts.push(`${types.length > 1 ? 'one ' : ''}of type ${formatList(types)}`);
  if (classes.length > 0) parts.push(`an instance of ${formatList(classes)}`);
  if (others.length > 1) parts.push(`one of ${formatList(others)}`);
  else if (others.length > 0) parts.push(`${/[A-Z]/.test(others[0]) ? 'an ' : ''}${others[0]}`);
  return parts.join(' or ');
}

/** @param {string} name */
const roleOf = (name) => (name.includes('.') ? 'property' : 'argument');

/** @param {string} name @param {string | string[]} expected @param {unknown} actual */
function invalidType(name, expected, actual) {
  const subject = name.endsWith(' argument') ? name : `"${name}" ${roleOf(name)}`;
  const wanted = describeExpected([expected].flat());
  return `The ${subject} must be ${wanted}. Received ${describeType(actual)}`;
}

/** @param {string} name @param {unknown} value @param {string} [reason] */
function invalidValue(name, value, reason = 'is invalid') {
  const text = inspect(value);
  const shown = text.length > 128 ? `${text.slice(0, 128)}...` : text;
  return `The ${roleOf(name)} '${name}' ${reason}. Received ${shown}`;
}

/** @param {string} name @param {string} range @param {any} value */
function outOfRange(name, range, value) {
  const whole = Number.isInteger(value) || typeof value === 'bigint';
  const large = whole && Math.abs(Number(value)) > 2 ** 32;
  const grouped = () => String(value).replace(/(?<=[^-])(?=(.{3})+$)/g, '_');
  const shown = large ? grouped() + (typeof value === 'bigint' ? 'n' : '') : inspect(value);
  return `The value of "${name}" is out of range. It must be ${range}. Received ${shown}`;
}

/** @param {(string | string[])[]} names */
function missingArguments(...names) {
  const quoted = names.map((name) => `"${[name].flat().join('" or "')}"`);
  return `The ${formatList(quoted, 'and')} argument${names.length > 1 ? 's' : ''} must be specified`;
}

module.exports = {
  defineError,
  describeType,
  formatList,
  AbortError,
  ERR_INVALID_ARG_TYPE: defineError('ERR_INVALID_ARG_TYPE', TypeError, invalidType),
  ERR_INVALID_ARG_VALUE: defineError('ERR_INVALID_ARG_VALUE', TypeError, invalidValue),
  ERR_INVALID_ARG_RANGE: defineError('ERR_INVALID_ARG_VALUE', RangeError, invalidValue),
  ERR_OUT_OF_RANGE: defineError('ERR_OUT_OF_RANGE', RangeError, outOfRange),
  ERR_MISSING_ARGS: defineError('ERR_MISSING_ARGS', TypeError, missingArguments),
  ERR_ILLEGAL_CONSTRUCTOR: defineError('ERR_ILLEGAL_CONSTRUCTOR', TypeError, 'Illegal constructor'),
  ERR_INVALID_THIS: defineError(
    'ERR_INVALID_THIS',
    TypeError,
    (type) => `Value of "this" must be of type ${type}`,
  ),
  ERR_INVALID_STATE: defineError('ERR_INVALID_STATE', Error, (why) => `Invalid state: ${why}`),
  ERR_METHOD_NOT_IMPLEMENTED: defineError(
    'ERR_METHOD_NOT_IMPLEMENTED',
    Error,
    (name) => `The ${name} method is not implemented`,
  ),
  ERR_UNKNOWN_ENCODING: defineError(
    'ERR_UNKNOWN_ENCODING',
    TypeError,
    (name) => `Unknown encoding: ${typeof name === 'object' ? inspect(name) : name}`,
  ),
  ERR_UNKNOWN_SIGNAL: defineError(
    'ERR_UNKNOWN_SIGNAL',
    TypeError,
    (name) => `Unknown signal: ${name}`,
  ),
  /** For any function or option of Node's that eddy lacks. */
  ERR_UNSUPPORTED: defineError(
    'ERR_FEATURE_UNAVAILABLE_ON_PLATFORM',
    Error,
    (feature) => `eddy does not support ${feature}`,
  ),
  ERR_UNSUPPORTED_MODULE: defineError(
    'ERR_UNKNOWN_BUILTIN_MODULE',
    Error,
    (id) => `eddy does not have the built-in module ${id}`,
  ),
};
