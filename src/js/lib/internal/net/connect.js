'use strict';
// Opens a socket's connection: checks the options, looks the host up, and tries its addresses.

const { setTimeout, clearTimeout } = require('../../timers');
const { defineError, ERR_INVALID_ARG_TYPE } = require('../errors');
const { validateBoolean, validateFunction, validateInt32 } = require('../validators');
const { validateNumber, validateString } = require('../validators');
const { addressError, isIP, validatePort } = require('./common');

/** @typedef {import('./common').Options} Options */
/** @typedef {{address: string, family: number}} Candidate */

const ERR_INVALID_IP_ADDRESS = defineError(
  'ERR_INVALID_IP_ADDRESS',
  TypeError,
  (address) => `Invalid IP address: ${address}`,
);
const ERR_INVALID_ADDRESS_FAMILY = defineError(
  'ERR_INVALID_ADDRESS_FAMILY',
  RangeError,
  (family, host, port) => `Invalid address family: ${family} ${host}:${port}`,
);

const EADDRINUSE = -98;
const EADDRNOTAVAIL = -99;
const ETIMEDOUT = -110;
const ECANCELED = -125;
const SHORTEST_ATTEMPT = 10;

const defaults = { autoSelectFamily: true, attemptTimeout: 250 };

/** @param {any} value @param {string} name @returns {number} */
function readAttemptTimeout(value, name) {
  validateInt32(value, name, 1);
  return Math.max(value, SHORTEST_ATTEMPT);
}

/** @param {any} handle @param {(errno: number) => void} done @param {unknown[]} addresses */
function open(handle, done, ...addresses) {
  const errno = handle.connect(...addresses);
  if (errno < 0) process.nextTick(done, errno);
  else handle.onopen = done;
}

/** The families take turns, and no address comes twice. @param {Candidate[]} found */
function interleave(found) {
  const unique = [...new Map(found.map((each) => [each.address, each])).values()];
  const first = unique.filter((each) => each.family === found[0].family);
  const others = unique.filter((each) => each.family !== found[0].family);
  return unique.flatMap((_, i) => [first[i] ?? [], others[i] ?? []].flat());
}

/** One call of connect(). It goes quiet once the socket has released the handle. */
class Dialer {
  /** @type {import('./common').CodedError[]} */
  #errors = [];

  /** @param {any} socket @param {Options} options @param {() => void} connected */
  constructor(socket, options, connected) {
    const { localAddress, localPort, port = 0, autoSelectFamily, lookup } = options;
    if (localAddress && !isIP(localAddress)) throw ERR_INVALID_IP_ADDRESS(localAddress);
    if (localPort) validateNumber(localPort, 'options.localPort');
    if (typeof port !== 'number' && typeof port !== 'string') {
      throw ERR_INVALID_ARG_TYPE('options.port', ['number', 'string'], port);
    }
    this.port = validatePort(port);
    if (autoSelectFamily != null) validateBoolean(autoSelectFamily, 'options.autoSelectFamily');
    this.attemptTimeout = readAttemptTimeout(
      options.autoSelectFamilyAttemptTimeout ?? defaults.attemptTimeout,
      'options.autoSelectFamilyAttemptTimeout',
    );
    this.host = options.host || 'localhost';
    validateString(this.host, 'options.host');
    if (lookup != null && !isIP(this.host)) validateFunction(lookup, 'options.lookup');
    this.socket = socket;
    this.handle = socket._handle;
    this.options = options;
    this.connected = connected;
  }

  get #abandoned() {
    return this.socket._handle !== this.handle;
  }

  start() {
    const { host, options, socket } = this;
    const version = isIP(host);
    if (version) return process.nextTick(() => this.#attempt([{ address: host, family: version }]));
    const { family, hints = 0, localAddress } = options;
    const all =
      (options.autoSelectFamily ?? defaults.autoSelectFamily) &&
      family !== 4 &&
      family !== 6 &&
      !localAddress;
    /** @type {(error: any, found: any, family?: number) => void} */
    const resolved = (error, found, family) => {
      if (error) socket.emit('lookup', error, undefined, undefined, host);
      if (error) process.nextTick(() => this.#fail(error));
      else this.#resolved(all ? found : [{ address: found, family }]);
    };
    socket._host = host;
    const lookup = options.lookup ?? require('../../dns').lookup;
    lookup(host, all ? { family, hints, all } : { family, hints }, resolved);
  }

  /** @param {Error} error */
  #fail(error) {
    if (!this.#abandoned) this.socket.destroy(error);
  }

  /** @param {Candidate[]} found */
  #resolved(found) {
    const { host, port } = this;
    for (const each of found) this.socket.emit('lookup', null, each.address, each.family, host);
    const usable = Array.from(found).filter(
      ({ address, family }) => isIP(address) && (family === 4 || family === 6),
    );
    if (usable.length > 0) return this.#attempt(interleave(usable));
    const { address, family } = found[0] ?? {};
    const error = isIP(address)
      ? Object.assign(ERR_INVALID_ADDRESS_FAMILY(family, host, port), { host, port })
      : ERR_INVALID_IP_ADDRESS(address);
    process.nextTick(() => this.#fail(error));
  }

  /** @param {Candidate[]} candidates */
  #attempt([{ address, family }, ...rest]) {
    const { socket, handle, port } = this;
    if (this.#abandoned) return;
    if (rest.length > 0) socket.autoSelectFamilyAttemptedAddresses ??= [];
    socket.autoSelectFamilyAttemptedAddresses?.push(`${address}:${port}`);
    socket.emit('connectionAttempt', address, port, family);
    if (this.#abandoned) return;

    const { localAddress, localPort } = this.options;
    const local = localAddress || (localPort ? (family === 4 ? '0.0.0.0' : '::') : undefined);
    const giveUp = () => this.#abandoned || handle.abortOpening();
    const timer = rest.length > 0 ? setTimeout(giveUp, this.attemptTimeout).unref() : undefined;
    /** @param {number} errno */
    const done = (errno) => {
      clearTimeout(timer);
      if (this.#abandoned) return;
      if (errno === 0) return this.connected();
      const error =
        local && (errno === EADDRINUSE || errno === EADDRNOTAVAIL)
          ? addressError(errno, 'bind', local, localPort)
          : addressError(errno === ECANCELED ? ETIMEDOUT : errno, 'connect', address, port);
      const errors = this.#errors;
      errors.push(error);
      if (errno === ECANCELED) socket.emit('connectionAttemptTimeout', address, port, family);
      else socket.emit('connectionAttemptFailed', address, port, family, error);
      if (rest.length > 0) this.#attempt(rest);
      else if (errors.length === 1) this.#fail(error);
      else this.#fail(Object.assign(new AggregateError(errors), { code: errors[0].code }));
    };
    open(handle, done, address, port, local, localPort || 0);
  }
}

/**
 * Connects the socket's handle, and then calls `connected` or destroys the socket.
 * @param {any} socket @param {Options} options @param {() => void} connected
 */
function connect(socket, options, connected) {
  const { path } = options;
  if (!path) return new Dialer(socket, options, connected).start();
  validateString(path, 'options.path');
  /** @param {number} errno */
  const done = (errno) =>
    errno ? socket.destroy(addressError(errno, 'connect', path)) : connected();
  open(socket._handle, done, path);
}

module.exports = { connect, defaults, readAttemptTimeout, ERR_INVALID_IP_ADDRESS };
