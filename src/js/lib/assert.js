'use strict';
// Assertions. What words their messages loads only when one fails.

const { AssertionError, failure } = require('./internal/assert/error');

const deep = () => require('./internal/util/deep-equal');

/** @param {Function} assertion @param {unknown[]} args */
function falsy(assertion, args) {
  const [actual, message] = args;
  let fallback;
  if (args.length === 0) fallback = 'No value argument passed to `assert.ok()`';
  else if (message == null) fallback = require('./internal/assert/source').describeCall(assertion);
  return failure(assertion, { actual, expected: true, message, operator: '==' }, fallback);
}

/** @param {unknown[]} args */
function ok(...args) {
  if (!args[0]) throw falsy(ok, args);
}

/** @param {unknown[]} args */
function strict(...args) {
  if (!args[0]) throw falsy(strict, args);
}

/**
 * @param {any[]} args a message; or actual, expected, message, operator and where the stack starts
 */
function fail(...args) {
  if (args.length <= 1) throw failure(fail, { message: args[0] }, 'Failed');
  const [actual, expected, message, operator = args.length === 2 ? '!=' : 'fail', start = fail] =
    args;
  throw failure(start, { actual, expected, message, operator });
}

/** @param {any} value */
function ifError(value) {
  if (value == null) return;
  const described = typeof value === 'object' && typeof value.message === 'string';
  const what = described
    ? value.message || value.constructor?.name
    : require('node:util').inspect(value);
  const error = failure(ifError, {
    actual: value,
    expected: null,
    message: `ifError got unwanted exception: ${what}`,
  });
  const frames = typeof value.stack === 'string' ? value.stack.indexOf('\n    at') : -1;
  if (frames >= 0) error.stack += value.stack.slice(frames);
  throw error;
}

/**
 * @param {string} name @param {(a: any, b: any) => boolean} same
 * @param {boolean} wanted whether they should be the same
 */
function comparison(name, same, wanted, operator = name) {
  /** @param {unknown} actual @param {unknown} expected @param {unknown} [message] */
  function assertion(actual, expected, message) {
    if (arguments.length < 2)
      throw require('./internal/errors').ERR_MISSING_ARGS('actual', 'expected');
    if (same(actual, expected) !== wanted)
      throw failure(assertion, { actual, expected, message, operator });
  }
  return Object.defineProperty(assertion, 'name', { value: name });
}

/** @type {Record<string, (a: unknown, b: unknown) => boolean>} */
const sameness = {
  // eslint-disable-next-line eqeqeq
  loose: (a, b) => a == b || Object.is(a, b),
  deep: (a, b) => deep().isDeepEqual(a, b),
  deepStrict: (a, b) => deep().isDeepStrictEqual(a, b),
};

const methods = {
  AssertionError,
  ok,
  fail,
  ifError,
  strict,
  equal: comparison('equal', sameness.loose, true, '=='),
  notEqual: comparison('notEqual', sameness.loose, false, '!='),
  deepEqual: comparison('deepEqual', sameness.deep, true),
  notDeepEqual: comparison('notDeepEqual', sameness.deep, false),
  strictEqual: comparison('strictEqual', Object.is, true),
  notStrictEqual: comparison('notStrictEqual', Object.is, false),
  deepStrictEqual: comparison('deepStrictEqual', sameness.deepStrict, true),
  notDeepStrictEqual: comparison('notDeepStrictEqual', sameness.deepStrict, false),
  ...require('./internal/assert/throws'),
  CallTracker: function CallTracker() {
    throw require('./internal/errors').ERR_UNSUPPORTED('assert.CallTracker');
  },
};

Object.assign(strict, methods, {
  equal: methods.strictEqual,
  notEqual: methods.notStrictEqual,
  deepEqual: methods.deepStrictEqual,
  notDeepEqual: methods.notDeepStrictEqual,
});

module.exports = Object.assign(ok, methods);
