'use strict';

const binding = require('binding:udp');
const { Buffer } = require('./buffer');
const EventEmitter = require('./events');
const { defineError, ERR_INVALID_ARG_TYPE, ERR_MISSING_ARGS } = require('./internal/errors');
const common = require('./internal/net/common');
const validators = require('./internal/validators');

const { addressError, emitSoon, errnoError, isIP, validatePort } = common;
const { validateAbortSignal, validateFunction, validateNumber, validateString } = validators;

/** @typedef {import('./internal/net/common').Options} Options */

const ERR_SOCKET_BAD_TYPE = defineError(
  'ERR_SOCKET_BAD_TYPE',
  TypeError,
  'Bad socket type specified. Valid types are: udp4, udp6',
);
const ERR_SOCKET_BAD_BUFFER_SIZE = defineError(
  'ERR_SOCKET_BAD_BUFFER_SIZE',
  TypeError,
  'Buffer size must be a positive integer',
);
const ERR_SOCKET_BUFFER_SIZE = defineError(
  'ERR_SOCKET_BUFFER_SIZE',
  Error,
  (cause) => `Could not get or set buffer size: ${cause.message}`,
);
const ERR_BUFFER_OUT_OF_BOUNDS = defineError(
  'ERR_BUFFER_OUT_OF_BOUNDS',
  RangeError,
  (name) => `"${name}" is outside of buffer bounds`,
);
const ERR_SOCKET_ALREADY_BOUND = defineError(
  'ERR_SOCKET_ALREADY_BOUND',
  Error,
  'Socket is already bound',
);
const ERR_NOT_RUNNING = defineError('ERR_SOCKET_DGRAM_NOT_RUNNING', Error, 'Not running');
const ERR_IS_CONNECTED = defineError('ERR_SOCKET_DGRAM_IS_CONNECTED', Error, 'Already connected');
const ERR_NOT_CONNECTED = defineError('ERR_SOCKET_DGRAM_NOT_CONNECTED', Error, 'Not connected');

const EBADF = -9;
const ENODEV = -19;
const EINVAL = -22;
const BYTES = ['Buffer', 'TypedArray', 'DataView', 'string'];

/** @param {any} value @param {string} name @param {unknown} shown @returns {Uint8Array} */
function toBytes(value, name = 'buffer', shown = value) {
  if (typeof value === 'string') return Buffer.from(value);
  if (ArrayBuffer.isView(value))
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  throw ERR_INVALID_ARG_TYPE(name, BYTES, shown);
}

/** @param {unknown} message @param {number} offset @param {number} length */
function slice(message, offset, length) {
  const bytes = toBytes(message);
  const [start, end] = [offset >>> 0, (offset >>> 0) + (length >>> 0)];
  if (end > bytes.length)
    throw ERR_BUFFER_OUT_OF_BOUNDS(start > bytes.length ? 'offset' : 'length');
  return bytes.subarray(start, end);
}

/** @param {unknown} message @returns {Uint8Array} */
const join = (message) =>
  Array.isArray(message)
    ? Buffer.concat(message.map((each) => toBytes(each, 'buffer list arguments', message)))
    : toBytes(message);

/** @param {any} result @param {string} syscall */
function check(result, syscall) {
  if (result < 0) throw errnoError(result, syscall);
  return result;
}

/** Node names an interface by an address of it, or as "::%eth0". @param {string | undefined} address @param {string} syscall */
function interfaceName(address, syscall) {
  if (address === undefined || /^(0\.0\.0\.0|::)%?$/.test(address)) return undefined;
  if (!isIP(address)) throw errnoError(EINVAL, syscall);
  /** @type {[string, {address: string}[]][]} */
  const all = Object.entries(require('node:os').networkInterfaces());
  const found = all.find(([, addresses]) => addresses.some((each) => each.address === address));
  return address.split('%')[1] ?? found?.[0] ?? check(ENODEV, syscall);
}

class Socket extends EventEmitter {
  /** @type {any} */
  #handle = null;
  /** @type {(() => void)[] | null} what waits for the bind that is under way */
  #waiting = null;
  /** @type {'no' | 'soon' | 'yes'} */
  #connected = 'no';
  #closed = false;
  #referenced = true;
  #queued = { count: 0, size: 0 };
  #options;

  /** @param {any} options @param {Function} [listener] */
  constructor(options, listener) {
    super();
    /** @type {Options} */
    const given = (this.#options =
      typeof options === 'object' ? { ...options } : { type: options });
    if (given.lookup !== undefined) validateFunction(given.lookup, 'lookup');
    if (given.type !== 'udp4' && given.type !== 'udp6') throw ERR_SOCKET_BAD_TYPE();
    this.type = given.type;
    if (typeof listener === 'function') this.on('message', listener);
    validateAbortSignal(given.signal, 'options.signal');
    if (given.signal) common.onAbort(given.signal, this, () => this.#closed || this.close());
  }

  get #anyAddress() {
    return this.type === 'udp4' ? '0.0.0.0' : '::';
  }

  #checkRunning() {
    if (this.#closed) throw ERR_NOT_RUNNING();
  }

  /** @param {string | undefined} host @param {(error: Error | null, ip: string) => void} callback */
  #lookup(host, callback) {
    const lookup = this.#options.lookup ?? require('./dns').lookup;
    const [loopback, family] = this.type === 'udp4' ? ['127.0.0.1', 4] : ['::1', 6];
    lookup(host || loopback, family, (/** @type {Error} */ error, /** @type {string} */ ip) => {
      if (!this.#closed) callback(error, ip);
    });
  }

  /** @param {string} ip @param {number} port @returns {Error | undefined} */
  #open(ip, port) {
    const { reuseAddr, ipv6Only, recvBufferSize, sendBufferSize } = this.#options;
    const handle = binding.open(ip, port, reuseAddr, ipv6Only);
    if (typeof handle === 'number') return addressError(handle, 'bind', ip, port);
    /** @param {number} errno @param {Uint8Array} message @param {object} sender */
    handle.onmessage = (errno, message, sender) => {
      if (errno) this.emit('error', errnoError(errno, 'recvmsg'));
      else this.emit('message', message, { ...sender, size: message.length });
    };
    this.#handle = handle;
    handle.setReferenced(this.#referenced);
    if (recvBufferSize) this.setRecvBufferSize(recvBufferSize);
    if (sendBufferSize) this.setSendBufferSize(sendBufferSize);
    return undefined;
  }

  /** Takes ([port], [address], [callback]) or (options, [callback]). @param {any[]} args */
  bind(...args) {
    require('binding:loop').markSite();
    this.#checkRunning();
    if (this.#handle || this.#waiting) throw ERR_SOCKET_ALREADY_BOUND();
    const listener = typeof args.at(-1) === 'function' ? args.pop() : undefined;
    const options = Object(args[0]) === args[0] ? args[0] : { port: args[0], address: args[1] };
    common.refuseOptions(options, ['fd'], "a dgram socket's bind()");
    const port = validatePort(options.port || 0);
    if (listener) this.once('listening', listener);
    /** @type {(() => void)[]} */
    const waiting = (this.#waiting = []);
    this.#lookup(options.address || this.#anyAddress, (lookupError, ip) => {
      const error = lookupError ?? this.#open(ip, port);
      this.#waiting = null;
      if (error && listener) this.removeListener('listening', listener);
      if (error) this.emit('error', error);
      else this.emit('listening');
      for (const action of waiting) if (!this.#closed) action();
    });
    return this;
  }

  /** @param {() => void} action */
  #whenBound(action) {
    if (this.#handle) return action();
    if (!this.#waiting) this.bind();
    if (this.#waiting) this.#waiting.push(() => this.#handle && action());
    else if (this.#handle) action();
  }

  /** @param {any} port @param {any} [host] @param {Function} [callback] */
  connect(port, host = '', callback = undefined) {
    port = validatePort(port, 'Port', false);
    if (typeof host === 'function') [host, callback] = ['', host];
    validateString(host, 'address');
    if (this.#connected !== 'no') throw ERR_IS_CONNECTED();
    this.#connected = 'soon';
    /** @param {Error | null} error @param {string} ip */
    const found = (error, ip) => {
      const errno = error ? 0 : this.#handle.connect(ip, port);
      if (errno < 0) error = addressError(errno, 'connect', host, port);
      this.#connected = error ? 'no' : 'yes';
      if (error && callback) return void process.nextTick(callback, error);
      if (callback) this.once('connect', callback);
      if (error) emitSoon(this, 'error', error);
      else emitSoon(this, 'connect');
    };
    this.#whenBound(() => this.#lookup(host, found));
  }

  disconnect() {
    if (this.#connected !== 'yes') throw ERR_NOT_CONNECTED();
    check(this.#handle.connect(), 'connect');
    this.#connected = 'no';
  }

  /** Takes (message, [offset, length], [port, [address]], [callback]). @param {unknown} message @param {any[]} args */
  send(message, ...args) {
    const index = args.findIndex((each) => typeof each === 'function');
    const callback = index < 0 ? undefined : args.splice(index)[0];
    const connected = this.#connected === 'yes';
    const partial = connected ? typeof args[1] === 'number' : Boolean(args[2] || args[3]);
    const bytes = partial ? slice(message, args[0], args[1]) : join(message);
    const [givenPort, host] = partial ? args.slice(2) : args;
    if (connected && (partial ? givenPort || host : host)) throw ERR_IS_CONNECTED();
    const port = connected ? undefined : validatePort(givenPort, 'Port', false);
    if (host != null) validateString(host, 'address');
    this.#checkRunning();
    if (connected) return this.#transmit(bytes, undefined, undefined, callback);
    /** @param {Error | null} error @param {string} ip */
    const found = (error, ip) => {
      if (!error) this.#transmit(bytes, ip, port, callback);
      else if (callback) callback(error);
      else this.emit('error', error);
    };
    // Without a lookup, a close() that follows at once cannot lose the datagram.
    const known = isIP(host) && !this.#options.lookup;
    this.#whenBound(() => (known ? found(null, host) : this.#lookup(host, found)));
  }

  /** @param {Uint8Array} bytes @param {string} [ip] @param {number} [port] @param {Function} [callback] */
  #transmit(bytes, ip, port, callback) {
    const { length } = bytes;
    this.#queued.count++;
    this.#queued.size += length;
    this.#handle.send(bytes, ip, port, (/** @type {any} */ error) => {
      this.#queued.count--;
      this.#queued.size -= length;
      if (error) callback?.(addressError(error.errno, 'send', ip, port));
      else callback?.(null, length);
    });
  }

  /** @param {Function} [callback] */
  close(callback) {
    this.#checkRunning();
    if (typeof callback === 'function') this.on('close', callback);
    if (this.#waiting?.length) {
      this.#waiting.push(() => this.close());
      return this;
    }
    this.#closed = true;
    this.#handle?.close();
    this.#handle = null;
    emitSoon(this, 'close');
    return this;
  }

  async [Symbol.asyncDispose]() {
    if (!this.#closed) await new Promise((resolve) => this.close(resolve));
  }

  /** @param {string} method @param {string} syscall @param {unknown[]} args */
  #call(method, syscall = method, ...args) {
    this.#checkRunning();
    return check(this.#handle ? this.#handle[method](...args) : EBADF, syscall);
  }

  address() {
    return this.#call('localAddress', 'getsockname');
  }

  remoteAddress() {
    this.#checkRunning();
    if (this.#connected !== 'yes') throw ERR_NOT_CONNECTED();
    return this.#call('peerAddress', 'getpeername');
  }

  /** @param {boolean} flag */
  setBroadcast(flag) {
    this.#call('setBroadcast', undefined, Boolean(flag));
  }

  /** @param {boolean} flag */
  setMulticastLoopback(flag) {
    this.#call('setMulticastLoopback', undefined, Boolean(flag));
    return flag;
  }

  /** @param {string} method @param {number} ttl @param {number} least */
  #setHops(method, ttl, least) {
    validateNumber(ttl, 'ttl');
    if (!(ttl >= least && ttl <= 255)) check(EINVAL, method);
    this.#call(method, method, ttl);
    return ttl;
  }

  /** @param {number} ttl */
  setTTL(ttl) {
    return this.#setHops('setTTL', ttl, 1);
  }

  /** @param {number} ttl */
  setMulticastTTL(ttl) {
    return this.#setHops('setMulticastTTL', ttl, 0);
  }

  /** @param {string} address */
  setMulticastInterface(address) {
    this.#checkRunning();
    validateString(address, 'interfaceAddress');
    this.#call('setMulticastInterface', undefined, interfaceName(address, 'setMulticastInterface'));
  }

  /** @param {string} method @param {string} group @param {string} [on] @param {string} [source] */
  #setMembership(method, group, on, source) {
    this.#checkRunning();
    const syscall =
      source === undefined ? method : method.replace('Membership', 'SourceSpecificMembership');
    if (!group) throw ERR_MISSING_ARGS('multicastAddress');
    if (!isIP(group) || !isIP(source ?? group)) check(EINVAL, syscall);
    if (!this.#handle && !this.#waiting) this.#open(this.#anyAddress, 0);
    this.#whenBound(() => this.#call(method, syscall, interfaceName(on, syscall), group, source));
  }

  /** @param {string} group @param {string} [on] */
  addMembership(group, on) {
    this.#setMembership('addMembership', group, on);
  }

  /** @param {string} group @param {string} [on] */
  dropMembership(group, on) {
    this.#setMembership('dropMembership', group, on);
  }

  /** @param {string} source @param {string} group @param {string} [on] */
  addSourceSpecificMembership(source, group, on) {
    validateString(source, 'sourceAddress');
    validateString(group, 'groupAddress');
    this.#setMembership('addMembership', group, on, source);
  }

  /** @param {string} source @param {string} group @param {string} [on] */
  dropSourceSpecificMembership(source, group, on) {
    validateString(source, 'sourceAddress');
    validateString(group, 'groupAddress');
    this.#setMembership('dropMembership', group, on, source);
  }

  /** @param {string} method @param {number} size 0 leaves it as it is @returns {number} */
  #bufferSize(method, size) {
    if (size >>> 0 !== size) throw ERR_SOCKET_BAD_BUFFER_SIZE();
    const result = size >= 2 ** 31 ? EINVAL : (this.#handle?.[method](size) ?? EBADF);
    if (result >= 0) return result;
    const error = ERR_SOCKET_BUFFER_SIZE(errnoError(result, 'setsockopt'));
    throw Object.assign(error, { name: 'SystemError' });
  }

  /** @param {number} size */
  setRecvBufferSize(size) {
    this.#bufferSize('receiveBuffer', size);
  }

  /** @param {number} size */
  setSendBufferSize(size) {
    this.#bufferSize('sendBuffer', size);
  }

  getRecvBufferSize() {
    return this.#bufferSize('receiveBuffer', 0);
  }
  getSendBufferSize() {
    return this.#bufferSize('sendBuffer', 0);
  }
  getSendQueueCount() {
    return this.#queued.count;
  }
  getSendQueueSize() {
    return this.#queued.size;
  }

  ref() {
    this.#referenced = true;
    this.#handle?.setReferenced(true);
    return this;
  }

  unref() {
    this.#referenced = false;
    this.#handle?.setReferenced(false);
    return this;
  }
}

module.exports = {
  Socket,
  /** @param {unknown} options @param {Function} [listener] */
  createSocket: (options, listener) => new Socket(options, listener),
};
