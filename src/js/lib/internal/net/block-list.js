'use strict';
// net.SocketAddress and net.BlockList.

const { parseIp } = require('binding:net');
const { defineError, ERR_INVALID_ARG_VALUE } = require('../errors');
const { validateInt32, validateObject, validateString, validateUint32 } = require('../validators');
const { isIP, validatePort } = require('./common');

const ERR_INVALID_ADDRESS = defineError('ERR_INVALID_ADDRESS', Error, 'Invalid socket address');
const INSPECT = Symbol.for('nodejs.util.inspect.custom');
const MAPPED_IPV4 = 0xffffn << 32n;

class SocketAddress {
  #parts;

  /** @param {import('./common').Options} [options] */
  constructor(options = {}) {
    validateObject(options, 'options');
    const { family: given = 'ipv4', port = 0, flowlabel = 0 } = options;
    const family = typeof given === 'string' ? given.toLowerCase() : given;
    if (family !== 'ipv4' && family !== 'ipv6')
      throw ERR_INVALID_ARG_VALUE('options.family', given);
    const { address = family === 'ipv4' ? '127.0.0.1' : '::' } = options;
    validateString(address, 'options.address');
    validatePort(port, 'options.port');
    validateUint32(flowlabel, 'options.flowlabel');
    if (`ipv${isIP(address)}` !== family) throw ERR_INVALID_ADDRESS();
    this.#parts = {
      address: parseIp(address.split('%')[0])[0],
      port: Number(port),
      family,
      flowlabel,
    };
  }

  /** @param {unknown} value */
  static isSocketAddress = (value) => value instanceof SocketAddress;

  get address() {
    return this.#parts.address;
  }
  get port() {
    return this.#parts.port;
  }
  get family() {
    return this.#parts.family;
  }
  get flowlabel() {
    return this.#parts.flowlabel;
  }
  toJSON() {
    return { ...this.#parts };
  }

  /** @param {number} depth @param {object} options @param {Function} inspect */
  [INSPECT](depth, options, inspect) {
    return `SocketAddress ${inspect(this.#parts, options)}`;
  }
}

/** @param {any} address @param {any} family @param {string} name @returns {SocketAddress} */
function toAddress(address, family, name) {
  if (address instanceof SocketAddress) return address;
  validateString(address, name);
  validateString(family, 'family');
  return new SocketAddress({ address, family });
}

/** An IPv4 address counts as its mapped form. @param {SocketAddress} address @returns {bigint} */
function toNumber({ address, family }) {
  const number = BigInt(`0x${parseIp(address)[1].toString('hex')}`);
  return family === 'ipv4' ? MAPPED_IPV4 | number : number;
}

/** @param {SocketAddress} address */
const describe = ({ address, family }) => `IPv${family.at(-1)} ${address}`;

class BlockList {
  /** @type {{text: string, first: bigint, last: bigint}[]} */
  #rules = [];

  /** @param {unknown} value */
  static isBlockList = (value) => value instanceof BlockList;

  /** @param {any} address */
  addAddress(address, family = 'ipv4') {
    const only = toAddress(address, family, 'address');
    const first = toNumber(only);
    this.#rules.unshift({ text: `Address: ${describe(only)}`, first, last: first });
  }

  /** @param {any} start @param {any} end */
  addRange(start, end, family = 'ipv4') {
    const ends = [toAddress(start, family, 'start'), toAddress(end, family, 'end')];
    const [first, last] = ends.map(toNumber);
    if (first > last) throw ERR_INVALID_ARG_VALUE('start', ends[0], 'must come before end');
    this.#rules.unshift({ text: `Range: ${describe(ends[0])}-${ends[1].address}`, first, last });
  }

  /** @param {any} network @param {number} prefix */
  addSubnet(network, prefix, family = 'ipv4') {
    const base = toAddress(network, family, 'network');
    const bits = base.family === 'ipv4' ? 32 : 128;
    validateInt32(prefix, 'prefix', 0, bits);
    const hosts = (1n << BigInt(bits - prefix)) - 1n;
    const last = toNumber(base) | hosts;
    this.#rules.unshift({ text: `Subnet: ${describe(base)}/${prefix}`, first: last - hosts, last });
  }

  /** @param {any} address */
  check(address, family = 'ipv4') {
    if (!(address instanceof SocketAddress)) {
      validateString(address, 'address');
      validateString(family, 'family');
      if (`ipv${isIP(address)}` !== family.toLowerCase()) return false;
    }
    const number = toNumber(toAddress(address, family, 'address'));
    return this.#rules.some(({ first, last }) => number >= first && number <= last);
  }

  get rules() {
    return this.#rules.map((rule) => rule.text);
  }

  /** @param {number} depth @param {object} options @param {Function} inspect */
  [INSPECT](depth, options, inspect) {
    return `BlockList ${inspect({ rules: this.rules }, options)}`;
  }
}

module.exports = { BlockList, SocketAddress };
