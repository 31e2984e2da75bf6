'use strict';
// The scripts' side of calls to and from the program that embeds the runtime.

const { parse, stringify } = JSON;
const LARGEST_ERRNO = 4095;

/** @param {any} value @returns {string | ArrayBufferLike | ArrayBufferView} JSON, or bytes */
function pack(value) {
  if (ArrayBuffer.isView(value)) return value;
  if (value instanceof ArrayBuffer || value instanceof SharedArrayBuffer) return value;
  const text = typeof value === 'object' ? stringify(value) : undefined;
  if (text === undefined) throw new TypeError(`This ${typeof value} cannot be passed to the host`);
  return text;
}

/** @param {any} thrown @returns {[number, string]} its errno or 0, and its text */
function describe(thrown) {
  const { errno, stack } = Object(thrown);
  const code = Number.isInteger(errno) && errno < 0 && errno >= -LARGEST_ERRNO ? errno : 0;
  if (typeof stack === 'string') return [code, stack];
  return [code, typeof thrown === 'string' ? thrown : require('node:util').inspect(thrown)];
}

/** @param {string} name @param {Function} fn @param {{ done?: boolean }} outcome */
function expose(name, fn, outcome) {
  const keys = name.split('.');
  if (keys.includes('')) return;
  const last = String(keys.pop());
  Object.defineProperty(fn, 'name', { value: last });
  try {
    /** @type {any} */
    let owner = globalThis;
    for (const key of keys) owner = owner[key] ??= {};
    owner[last] = fn;
    outcome.done = true;
  } catch {
    // Something on the way is frozen or no object, which the host is told.
  }
}

/** @param {string} name @param {unknown[]} args */
function apply(name, args) {
  /** @type {any} */
  let value = globalThis;
  let owner;
  for (const key of name.split('.')) {
    owner = value;
    value = owner?.[key];
  }
  if (typeof value !== 'function') throw new TypeError(`${name} is not a function`);
  return Reflect.apply(value, owner, args);
}

/**
 * @param {{ resolve(value: unknown): void, reject(error: unknown): void }} reply
 * @param {any[]} values the function's name, and then its arguments
 * @param {number[]} jsonIndexes of the values that are still JSON text
 */
async function call(reply, values, jsonIndexes) {
  try {
    for (const index of jsonIndexes) values[index] = parse(values[index]);
    reply.resolve(await apply(values.shift(), values));
  } catch (error) {
    reply.reject(error);
  }
}

module.exports = { pack, parse, describe, expose, call };
