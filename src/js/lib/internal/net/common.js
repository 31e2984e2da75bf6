'use strict';
// Addresses, ports, arguments and errors, for everything that uses sockets.

const { ipVersion } = require('binding:net');
const { defineError, describeType, ERR_UNSUPPORTED } = require('../errors');

/** @typedef {Record<string, any>} Options */
/** @typedef {Error & Record<string, any>} CodedError */

const ERR_SOCKET_BAD_PORT = defineError(
  'ERR_SOCKET_BAD_PORT',
  RangeError,
  (name, port, allowZero) =>
    `${name} should be ${allowZero ? '>=' : '>'} 0 and < 65536. Received ${describeType(port)}.`,
);

/** Takes any zone, whether or not there is such an interface. @param {unknown} text @returns {number} */
function isIP(text) {
  const address = `${text}`;
  if (!address.includes('%')) return ipVersion(address);
  return ipVersion(address.replace(/%[\w.:-]+$/, '')) === 6 ? 6 : 0;
}

/** @param {any} port @returns {number} */
function validatePort(port, name = 'Port', allowZero = true) {
  const given = typeof port === 'number' || (typeof port === 'string' && port.trim() !== '');
  const number = given ? Number(port) : NaN;
  if (Number.isInteger(number) && number >= (allowZero ? 0 : 1) && number <= 0xffff) return number;
  throw ERR_SOCKET_BAD_PORT(name, port, allowZero);
}

/** @param {unknown} value @returns {boolean} true for a string that is not a port */
const isPath = (value) => typeof value === 'string' && !(Number(value) >= 0);

/**
 * Reads the arguments of connect() and listen(): options, a path, or a port and a host.
 * @param {any[]} args @returns {[Options, Function | null]}
 */
function normalizeArguments(args) {
  const [first, second] = args;
  const last = args.at(-1);
  /** @type {Options} */
  let options = {};
  if (typeof first === 'object' && first !== null) options = first;
  else if (isPath(first)) options.path = first;
  else if (args.length > 0) options.port = first;
  if ('port' in options && options !== first && typeof second === 'string') options.host = second;
  return [options, typeof last === 'function' ? last : null];
}

/** @param {number} errno @param {string} syscall @param {string} [detail] @returns {CodedError} */
const errnoError = (errno, syscall, detail) =>
  require('../system-errors').errnoError(errno, syscall, detail);

/** @param {string | undefined} address @param {number} [port] */
const formatAddress = (address, port) => (port && port > 0 ? `${address}:${port}` : address);

/**
 * Such as "connect ECONNREFUSED 127.0.0.1:80".
 * @param {number} errno @param {string} syscall @param {string} [address] @param {number} [port]
 */
function addressError(errno, syscall, address, port) {
  const error = errnoError(errno, syscall, formatAddress(address, port));
  return Object.assign(error, { address }, port ? { port } : {});
}

/** @param {string} message @returns {CodedError} */
const resetError = (message) => Object.assign(new Error(message), { code: 'ECONNRESET' });

/** Throws if one of the options is set. @param {Options} options @param {string[]} names @param {string} owner */
function refuseOptions(options, names, owner) {
  const name = names.find((each) => options[each]);
  if (name) throw ERR_UNSUPPORTED(`the option ${name} of ${owner}`);
}

/**
 * Makes a constructor function inherit from another. Classes would not do, as programs call these
 * constructors without `new`, and on objects of their own.
 * @param {Function} Derived @param {Function} Base @param {object} members
 */
function extend(Derived, Base, members) {
  Object.setPrototypeOf(Derived, Base);
  Object.setPrototypeOf(Derived.prototype, Base.prototype);
  Object.defineProperties(Derived.prototype, Object.getOwnPropertyDescriptors(members));
}

/** @param {any} emitter @param {string} name @param {unknown[]} args */
function emitSoon(emitter, name, ...args) {
  process.nextTick(() => emitter.emit(name, ...args));
}

/**
 * Calls `abort` when the signal fires, or soon if it has, unless `owner` closes first.
 * @param {any} signal @param {any} owner @param {() => void} abort
 */
function onAbort(signal, owner, abort) {
  if (signal.aborted) return void process.nextTick(abort);
  signal.addEventListener('abort', abort, { once: true });
  owner.once('close', () => signal.removeEventListener('abort', abort));
}

/** @param {string} name @returns {any} a diagnostics channel */
const channel = (name) => require('../../diagnostics_channel').channel(name);

module.exports = {
  addressError,
  channel,
  emitSoon,
  errnoError,
  extend,
  formatAddress,
  isIP,
  isPath,
  normalizeArguments,
  onAbort,
  refuseOptions,
  resetError,
  validatePort,
};
