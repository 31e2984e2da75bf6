'use strict';
// What eddy's own modules share: checking options, abort signals and waiting for a binding.

const { cancel } = require('binding:loop');
const validators = require('../validators');

/** @typedef {(value: any, name: string) => void} Check */

/** @type {(min: number, max?: number) => Check} */
const integer =
  (min, max = 2 ** 31 - 1) =>
  (value, name) =>
    validators.validateInteger(value, name, min, max);

/** @type {Check} */
const milliseconds = (value, name) => validators.validateNumber(value, name, 0);

/** Text that C takes up to its first NUL. @type {Check} */
function cString(value, name) {
  validators.validateString(value, name);
  if (value === '' || value.includes('\0')) {
    throw require('../errors').ERR_INVALID_ARG_VALUE(name, value, 'must be text without null bytes');
  }
}

/**
 * Returns a plain copy of the options. A mistyped one is refused, since it could widen a deletion.
 * @param {any} options @param {Record<string, Check>} checks @returns {Record<string, any>}
 */
function checkOptions(options, checks) {
  if (options === undefined) return {};
  validators.validateObject(options, 'options');
  const copy = { ...options };
  for (const name of Object.keys(copy)) {
    if (!Object.hasOwn(checks, name)) {
      const reason = `is not an option; those are ${Object.keys(checks).join(', ')}`;
      throw require('../errors').ERR_INVALID_ARG_VALUE(`options.${name}`, copy[name], reason);
    }
    if (copy[name] !== undefined) checks[name](copy[name], `options.${name}`);
  }
  return copy;
}

/**
 * Waits for a request, which the signal cancels.
 * @param {(callback: (error: unknown, result: any) => void) => bigint} start
 * @param {import('eddy:queue').Signal} [signal]
 * @returns {Promise<any>}
 */
function request(start, signal) {
  return new Promise((resolve, reject) => {
    if (signal?.aborted) throw signal.reason;
    const id = start((error, result) => {
      signal?.removeEventListener('abort', abort);
      if (error !== null) reject(signal?.aborted ? signal.reason : error);
      else resolve(result);
    });
    const abort = () => cancel(id);
    signal?.addEventListener('abort', abort);
  });
}

const STOP = Symbol('stop');

const newController = () => new (require('../web/abort').AbortController)();

/** Work that can be asked to stop. Most never looks at its signal, so that is made on demand. */
class Stoppable {
  /** @type {any} */
  #controller;

  /** @returns {import('eddy:queue').Signal} */
  get signal() {
    return (this.#controller ??= newController()).signal;
  }

  /** @param {string} message */
  [STOP](message) {
    (this.#controller ??= newController()).abort(new (require('../errors').AbortError)(message));
  }
}

module.exports = { integer, milliseconds, cString, checkOptions, request, Stoppable, STOP };
