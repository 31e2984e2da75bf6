'use strict';
// Structured clones, within a runtime or as bytes for another.
// expose: globalThis.structuredClone

const { decode, encode } = require('binding:buffer');
const { UTF8 } = require('./buffer/encodings');
const { flatten, TRANSFER } = require('./clone/flatten');
const { rebuild } = require('./clone/rebuild');

/**
 * `data` holds a line of JSON, and then the copied bytes. The receiver must be given the memory of
 * `buffers`, which are transferred or shared, and a counterpart for each of `hosts`.
 * @typedef {{data: ArrayBufferLike, buffers: ArrayBufferLike[], hosts: any[]}} Serialized
 */

/** @param {unknown} value @param {Iterable<unknown>} [transferList] @returns {Serialized} */
function serialize(value, transferList) {
  const { tree, copied, buffers, hosts } = flatten(value, transferList);
  const line = encode(`${JSON.stringify([tree, copied.map((bytes) => bytes.length)])}\n`, UTF8);
  const whole =
    copied.length === 0 ? line : require('node:buffer').Buffer.concat([line, ...copied]);
  return { data: whole.buffer, buffers, hosts };
}

/** @param {Serialized} serialized @returns {any} */
function deserialize({ data, buffers, hosts }) {
  const whole = new Uint8Array(data);
  let done = whole.indexOf('\n'.charCodeAt(0)) + 1;
  const [tree, sizes] = JSON.parse(decode(whole, 0, done, UTF8));
  const copied = sizes.map((/** @type {number} */ size) => whole.slice(done, (done += size)));
  return rebuild({ tree, copied, buffers, hosts });
}

/** @param {unknown} value @param {{transfer?: Iterable<unknown>}} [options] */
function structuredClone(value, options = undefined) {
  if (arguments.length === 0) throw require('./errors').ERR_MISSING_ARGS('value');
  if (options != null) require('./validators').validateObject(options, 'options');
  const transfer = options?.transfer ?? [];
  if (typeof transfer !== 'object' || !transfer[Symbol.iterator]) {
    throw require('./errors').ERR_INVALID_ARG_TYPE('options.transfer', 'Iterable', transfer);
  }
  const parts = flatten(value, transfer);
  return rebuild({ ...parts, hosts: parts.hosts.map((host) => host[TRANSFER]()) });
}

module.exports = { serialize, deserialize, structuredClone };
