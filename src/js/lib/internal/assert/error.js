'use strict';

const { validateObject } = require('../validators');

/** Two errors differ in their stacks, which would drown the rest. @param {any} error */
function withoutStack(error) {
  const copy = Object.assign(Object.create(Object.getPrototypeOf(error)), error);
  for (const key of ['message', 'cause']) {
    if (key in error)
      Object.defineProperty(copy, key, {
        value: error[key] instanceof Error ? withoutStack(error[key]) : error[key],
      });
  }
  return copy;
}

/** @param {Record<string, any>} options @returns {string} */
function messageFor({ message, actual, expected, operator }) {
  const showsDifference = operator === 'strictEqual' || operator === 'deepStrictEqual';
  if (message != null && !showsDifference) return String(message);
  const stacked = [actual, expected].every((value) => value instanceof Error && 'stack' in value);
  const [ours, theirs] = stacked ? [actual, expected].map(withoutStack) : [actual, expected];
  return require('./diff').describeFailure(ours, theirs, operator, message);
}

/** @param {unknown} value @returns {unknown} a long string's start */
function abridged(value) {
  if (typeof value !== 'string') return value;
  const lines = value.split('\n', 11);
  if (lines.length > 10) return `${lines.slice(0, 10).join('\n')}\n...`;
  return value.length > 512 ? `${value.slice(0, 512)}...` : value;
}

class AssertionError extends Error {
  /** @param {Record<string, any>} options */
  constructor(options) {
    validateObject(options, 'options');
    super(messageFor(options));
    this.generatedMessage = !options.message;
    Object.defineProperty(this, 'name', {
      value: 'AssertionError [ERR_ASSERTION]',
      writable: true,
      configurable: true,
    });
    this.code = 'ERR_ASSERTION';
    this.actual = options.actual;
    this.expected = options.expected;
    this.operator = options.operator;
    Error.captureStackTrace(this, options.stackStartFn ?? options.stackStartFunction ?? new.target);
    this.name = 'AssertionError';
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }

  /**
   * The message shows the values already.
   * @param {number} _depth
   * @param {object} options
   * @param {Function} inspect
   */
  [Symbol.for('nodejs.util.inspect.custom')](_depth, options, inspect) {
    const { actual, expected } = this;
    Object.assign(this, { actual: abridged(actual), expected: abridged(expected) });
    try {
      return inspect(this, { ...options, customInspect: false, depth: 0 });
    } finally {
      Object.assign(this, { actual, expected });
    }
  }
}

/**
 * Returns what a failed assertion throws: the script's message if that is an Error.
 * @param {Function} stackStartFn @param {Record<string, any>} details
 * @param {string} [fallback] the message if the script gave none
 */
function failure(stackStartFn, details, fallback) {
  if (require('../inspect/errors').isError(details.message)) return details.message;
  const error = new AssertionError({
    operator: stackStartFn.name,
    ...details,
    message: details.message ?? fallback,
    stackStartFn,
  });
  error.generatedMessage = !details.message;
  return error;
}

module.exports = { AssertionError, failure };
