'use strict';
// util.promisify() and util.callbackify().

const { validateFunction } = require('../validators');

const CUSTOM = Symbol.for('nodejs.util.promisify.custom');
/** A function that calls back with several values lists their names under this key. */
const RESULT_NAMES = Symbol.for('eddy.promisify.names');

/** @param {Function} promised */
const markPromised = (promised) =>
  Object.defineProperty(promised, CUSTOM, { value: promised, configurable: true });

/** @param {any} original @returns {Function} */
function promisify(original) {
  validateFunction(original, 'original');
  if (original[CUSTOM]) {
    validateFunction(original[CUSTOM], 'util.promisify.custom');
    return markPromised(original[CUSTOM]);
  }
  /** @type {string[] | undefined} */
  const names = original[RESULT_NAMES];

  /** @this {unknown} @param {unknown[]} args */
  function promised(...args) {
    return new Promise((resolve, reject) => {
      original.call(
        this,
        ...args,
        (/** @type {unknown} */ error, /** @type {unknown[]} */ ...values) => {
          if (error) reject(error);
          else if (!names || values.length < 2) resolve(values[0]);
          else resolve(Object.fromEntries(names.map((name, i) => [name, values[i]])));
        },
      );
    });
  }
  Object.setPrototypeOf(promised, Object.getPrototypeOf(original));
  const { [CUSTOM]: _unset, ...descriptors } = /** @type {any} */ (
    Object.getOwnPropertyDescriptors(original)
  );
  return Object.defineProperties(markPromised(promised), descriptors);
}
promisify.custom = CUSTOM;

/**
 * A callback cannot tell a falsy reason from success.
 * @param {unknown} reason
 * @param {Function} callback
 */
function deliverRejection(reason, callback) {
  if (reason) return callback(reason);
  const { defineError } = require('../errors');
  const error = defineError(
    'ERR_FALSY_VALUE_REJECTION',
    Error,
    'Promise was rejected with falsy value',
  )();
  Error.captureStackTrace(error, deliverRejection);
  return callback(Object.assign(error, { reason }));
}

/** @param {Function} original @returns {Function} */
function callbackify(original) {
  validateFunction(original, 'original');

  /** @this {unknown} @param {any[]} args */
  function callbackified(...args) {
    const last = args.pop();
    validateFunction(last, 'last argument');
    const callback = last.bind(this);
    original.apply(this, args).then(
      (/** @type {unknown} */ value) => process.nextTick(callback, null, value),
      (/** @type {unknown} */ reason) => process.nextTick(deliverRejection, reason, callback),
    );
  }
  const descriptors = Object.getOwnPropertyDescriptors(original);
  if (typeof descriptors.length?.value === 'number') descriptors.length.value++;
  if (typeof descriptors.name?.value === 'string') descriptors.name.value += 'Callbackified';
  return Object.defineProperties(callbackified, descriptors);
}

module.exports = { promisify, callbackify };
