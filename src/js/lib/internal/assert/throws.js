'use strict';
// Assertions about what is thrown or rejected.

const { validateFunction } = require('../validators');

const errors = () => require('../errors');
const isRegExp = (/** @type {unknown} */ value) => require('../../util/types').isRegExp(value);
const inspect = (/** @type {unknown} */ value, options = {}) =>
  require('../inspect/inspect').inspect(value, options);

/** @param {Function} assertion @param {Record<string, any>} details @param {string} [fallback] */
const failure = (assertion, details, fallback) =>
  require('./error').failure(assertion, details, fallback);

/** @typedef {{error: any} | undefined} Outcome */

/** Holds the compared properties, for the message. */
class Comparison {}

/** @param {Function} action @returns {Outcome} */
function outcomeOf(action) {
  validateFunction(action, 'fn');
  try {
    action();
    return undefined;
  } catch (error) {
    return { error };
  }
}

/** @param {any} source a promise, or a function that returns one @returns {Promise<Outcome>} */
async function settlementOf(source) {
  const called = typeof source === 'function';
  const promise = called ? source() : source;
  if (
    typeof promise !== 'object' ||
    typeof promise?.then !== 'function' ||
    typeof promise.catch !== 'function'
  ) {
    if (!called) throw errors().ERR_INVALID_ARG_TYPE('promiseFn', ['Function', 'Promise'], source);
    const message = `Expected instance of Promise to be returned from the "promiseFn" function but got ${errors().describeType(promise)}.`;
    throw errors().defineError('ERR_INVALID_RETURN_VALUE', TypeError, message)();
  }
  try {
    await promise;
    return undefined;
  } catch (error) {
    return { error };
  }
}

/**
 * @param {any} actual
 * @param {any} expected
 * @returns {string | undefined} how their properties differ
 */
function propertyMismatch(actual, expected) {
  const describe = (/** @type {unknown[]} */ [a, b]) =>
    require('./diff').describeFailure(a, b, 'deepStrictEqual');
  if (typeof actual !== 'object' || actual === null) return describe([actual, expected]);
  const keys = Object.keys(expected);
  if (expected instanceof Error) keys.push('name', 'message');
  else if (keys.length === 0)
    throw errors().ERR_INVALID_ARG_VALUE('error', expected, 'may not be an empty object');
  const { isDeepStrictEqual } = require('../util/deep-equal');
  const matches = (/** @type {string} */ key) =>
    typeof actual[key] === 'string' && isRegExp(expected[key]) && expected[key].test(actual[key]);
  if (
    keys.every(
      (key) => matches(key) || (key in actual && isDeepStrictEqual(actual[key], expected[key])),
    )
  )
    return undefined;
  const summary = (/** @type {any} */ source) => {
    const pairs = keys
      .filter((key) => key in source)
      .map((key) => [key, (matches(key) ? actual : source)[key]]);
    return Object.assign(new Comparison(), Object.fromEntries(pairs));
  };
  return describe([actual, expected].map(summary));
}

/** @param {any} actual @param {Function} Class */
function classMismatch(actual, Class) {
  const start = `The error is expected to be an instance of "${Class.name}". Received `;
  if (!(actual instanceof Error)) return `${start}"${inspect(actual, { depth: -1 })}"`;
  const name = actual.constructor?.name || actual.name;
  const received =
    name === Class.name ? 'an error with identical name but a different prototype.' : `"${name}"`;
  return start + received + (actual.message ? `\n\nError message:\n\n${actual.message}` : '');
}

/** @param {RegExp} pattern @param {string} text @param {boolean} wanted whether it should match */
function patternMismatch(pattern, text, wanted) {
  const problem = wanted ? 'did not match' : 'was expected to not match';
  return `The input ${problem} the regular expression ${inspect(pattern)}. Input:\n\n${inspect(text)}\n`;
}

/**
 * @param {any} actual
 * @param {any} expected
 * @returns {string | undefined} why it is not the expected error
 */
function mismatch(actual, expected) {
  if (typeof expected !== 'function') {
    if (!isRegExp(expected)) return propertyMismatch(actual, expected);
    return expected.test(String(actual))
      ? undefined
      : patternMismatch(expected, String(actual), true);
  }
  if (expected.prototype !== undefined && actual instanceof expected) return undefined;
  if (expected === Error || Object.prototype.isPrototypeOf.call(Error, expected))
    return classMismatch(actual, expected);
  const verdict = expected.call({}, actual);
  if (verdict === true) return undefined;
  const name = expected.name ? `"${expected.name}" ` : '';
  const caught = actual instanceof Error ? `\n\nCaught error:\n\n${actual}` : '';
  return `The ${name}validation function is expected to return "true". Received ${inspect(verdict)}${caught}`;
}

/**
 * A string in the place of the expected error is the message.
 * @param {any} error
 * @param {string} text
 */
function refuseAmbiguity(error, text) {
  const isObject = typeof error === 'object' && error !== null;
  if ((isObject ? error.message : error) !== text) return;
  const message = `The "error/message" argument is ambiguous. The error ${isObject ? 'message ' : ''}"${text}" is identical to the message.`;
  throw errors().defineError('ERR_AMBIGUOUS_ARGUMENT', TypeError, message)();
}

/** @param {Function} assertion @param {Outcome} outcome @param {any[]} args */
function expectError(assertion, outcome, args) {
  let [expected, message] = args;
  if (typeof expected === 'string' && args.length === 1) {
    if (outcome) refuseAmbiguity(outcome.error, expected);
    [expected, message] = [undefined, expected];
  } else if (expected != null && Object(expected) !== expected) {
    throw errors().ERR_INVALID_ARG_TYPE(
      'error',
      ['Object', 'Error', 'Function', 'RegExp'],
      expected,
    );
  }
  if (!outcome) {
    const missing = `${assertion === rejects ? 'rejection' : 'exception'}${expected?.name ? ` (${expected.name})` : ''}`;
    throw failure(assertion, {
      expected,
      message: `Missing expected ${missing}${message ? `: ${message}` : '.'}`,
    });
  }
  const problem = expected ? mismatch(outcome.error, expected) : undefined;
  if (problem) throw failure(assertion, { actual: outcome.error, expected, message }, problem);
}

/** @param {Function} assertion @param {Outcome} outcome @param {any[]} args */
function expectNoError(assertion, outcome, args) {
  if (!outcome) return;
  const [expected, message] = typeof args[0] === 'string' ? [undefined, args[0]] : args;
  if (expected && typeof expected !== 'function' && !isRegExp(expected)) {
    throw errors().ERR_INVALID_ARG_TYPE('expected', ['Function', 'RegExp'], expected);
  }
  const { error } = outcome;
  if (expected && mismatch(error, expected)) throw error;
  const unwanted = `${assertion === doesNotReject ? 'rejection' : 'exception'}${message ? `: ${message}` : '.'}`;
  throw failure(assertion, {
    actual: error,
    expected,
    message: `Got unwanted ${unwanted}\nActual message: "${error?.message}"`,
  });
}

/** @param {Function} action @param {unknown[]} args */
function throws(action, ...args) {
  expectError(throws, outcomeOf(action), args);
}

/** @param {unknown} source @param {unknown[]} args */
async function rejects(source, ...args) {
  expectError(rejects, await settlementOf(source), args);
}

/** @param {Function} action @param {unknown[]} args */
function doesNotThrow(action, ...args) {
  expectNoError(doesNotThrow, outcomeOf(action), args);
}

/** @param {unknown} source @param {unknown[]} args */
async function doesNotReject(source, ...args) {
  expectNoError(doesNotReject, await settlementOf(source), args);
}

/** @param {Function} assertion @param {boolean} wanted @param {any[]} args */
function expectMatch(assertion, wanted, [actual, expected, message]) {
  if (!isRegExp(expected)) throw errors().ERR_INVALID_ARG_TYPE('regexp', 'RegExp', expected);
  if (
    typeof actual === 'string' &&
    (RegExp.prototype.exec.call(expected, actual) !== null) === wanted
  )
    return;
  const problem =
    typeof actual === 'string'
      ? patternMismatch(expected, actual, wanted)
      : `The "string" argument must be of type string. Received type ${typeof actual} (${inspect(actual)})`;
  throw failure(assertion, { actual, expected, message }, problem);
}

/** @param {unknown[]} args */
function match(...args) {
  expectMatch(match, true, args);
}

/** @param {unknown[]} args */
function doesNotMatch(...args) {
  expectMatch(doesNotMatch, false, args);
}

module.exports = { throws, rejects, doesNotThrow, doesNotReject, match, doesNotMatch };
