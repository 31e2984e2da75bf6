'use strict';
// net.Server.

const binding = require('binding:net');
const EventEmitter = require('../../events');
const { defineError, ERR_INVALID_ARG_TYPE, ERR_INVALID_ARG_VALUE } = require('../errors');
const { validateAbortSignal, validateNumber } = require('../validators');
const common = require('./common');
const { Socket, applyOptions } = require('./socket');

const { emitSoon, errnoError, extend, isIP, isPath, validatePort } = common;

/** @typedef {import('./common').Options} Options */

const ERR_SERVER_ALREADY_LISTEN = defineError(
  'ERR_SERVER_ALREADY_LISTEN',
  Error,
  'Listen method has been called more than once without closing.',
);
const ERR_SERVER_NOT_RUNNING = defineError(
  'ERR_SERVER_NOT_RUNNING',
  Error,
  'Server is not running.',
);

const ENOENT = -2;
const EACCES = -13;
const EINVAL = -22;
const ENOTSOCK = -88;
const EAFNOSUPPORT = -97;
const EADDRNOTAVAIL = -99;
const serverSockets = common.channel('net.server.socket');

/** @this {any} @param {any} [options] @param {Function} [listener] @returns {any} */
function Server(options, listener) {
  if (!(this instanceof Server)) return Reflect.construct(Server, [options, listener]);
  const self = /** @type {any} */ (this);
  Reflect.apply(EventEmitter, self, []);
  if (typeof options === 'function') [options, listener] = [{}, options];
  options ??= {};
  if (typeof options !== 'object') throw ERR_INVALID_ARG_TYPE('options', 'Object', options);
  if (typeof listener === 'function') self.on('connection', listener);
  const { keepAliveInitialDelay = 0, highWaterMark = -1 } = options;
  validateNumber(keepAliveInitialDelay, 'options.keepAliveInitialDelay');
  validateNumber(highWaterMark, 'options.highWaterMark');
  self._connections = 0;
  self._handle = null;
  self._unref = false;
  self._listeningId = 1;
  self.allowHalfOpen = options.allowHalfOpen || false;
  self.pauseOnConnect = Boolean(options.pauseOnConnect);
  self.noDelay = Boolean(options.noDelay);
  self.keepAlive = Boolean(options.keepAlive);
  self.keepAliveInitialDelay = Math.trunc(Math.max(keepAliveInitialDelay, 0) / 1000);
  self.highWaterMark =
    highWaterMark < 0 ? require('node:stream').getDefaultHighWaterMark() : highWaterMark;
}

/** @param {any} server @param {any} handle */
function drop(server, handle) {
  const local = handle.localAddress();
  const peer = handle.peerAddress();
  const details = local && {
    __proto__: null,
    localAddress: local.address,
    localPort: local.port,
    localFamily: local.family,
    remoteAddress: peer?.address,
    remotePort: peer?.port,
    remoteFamily: peer?.family,
  };
  server.emit('drop', details);
  handle.close();
}

/** @this {any} @param {number} errno @param {any} handle */
function onconnection(errno, handle) {
  const server = this.owner;
  if (errno) return void server.emit('error', errnoError(errno, 'accept'));
  if (server.maxConnections && server._connections >= server.maxConnections) {
    return drop(server, handle);
  }
  const socket = Socket.call(undefined, {
    handle,
    allowHalfOpen: server.allowHalfOpen,
    pauseOnCreate: server.pauseOnConnect,
    highWaterMark: server.highWaterMark,
    noDelay: server.noDelay,
    keepAlive: server.keepAlive,
    keepAliveInitialDelay: server.keepAliveInitialDelay * 1000,
  });
  applyOptions(socket);
  server._connections++;
  socket.server = socket._server = server;
  server.emit('connection', socket);
  if (serverSockets.hasSubscribers) serverSockets.publish({ socket });
}

/** @param {number} errno @param {string | undefined} address @param {number} port */
function listenError(errno, address, port) {
  const [code, description] = require('../system-errors').systemErrors.get(errno) ?? [];
  const where = address ? ` ${common.formatAddress(address, port)}` : '';
  const error = new Error(`listen ${code}: ${description}${where}`);
  return Object.assign(error, { code, errno, syscall: 'listen', address }, port ? { port } : {});
}

/** @param {any} server @param {any} handle or an errno value @param {string} [address] */
function start(server, handle, address, port = -1) {
  if (typeof handle === 'number')
    return emitSoon(server, 'error', listenError(handle, address, port));
  server._handle = Object.assign(handle, { owner: server, onconnection });
  if (server._unref) handle.setReferenced(false);
  process.nextTick(() => server._handle && server.emit('listening'));
}

/** @param {any} server @param {Options} options @param {number} backlog */
function listenOnPort(server, { host, port: given, ipv6Only, reusePort }, backlog) {
  const port = validatePort(given ?? 0, 'options.port');
  /** @param {string} address */
  const bind = (address) => {
    server._connectionKey = `${isIP(address)}:${address}:${port}`;
    return binding.listen(address, port, backlog, ipv6Only, reusePort);
  };
  if (!host) {
    const handle = bind('::');
    if (handle !== EAFNOSUPPORT && handle !== EADDRNOTAVAIL)
      return start(server, handle, '::', port);
    return start(server, bind('0.0.0.0'), '0.0.0.0', port);
  }
  const id = server._listeningId;
  require('../../dns').lookup(host, (/** @type {Error} */ error, /** @type {string} */ address) => {
    if (id !== server._listeningId) return;
    if (error) server.emit('error', error);
    else start(server, bind(address), address, port);
  });
}

/** @param {any} server @param {Options} options @param {number} backlog */
function listenOnPath(server, { path, readableAll, writableAll }, backlog) {
  const handle = binding.listen(path, undefined, backlog);
  server._pipeName = path;
  // Node reports a missing folder so.
  start(server, handle === ENOENT ? EACCES : handle, path);
  const added = (readableAll === true ? 0o444 : 0) | (writableAll === true ? 0o222 : 0);
  if (!server._handle || !added) return;
  const fs = require('node:fs');
  try {
    fs.chmodSync(path, fs.statSync(path).mode | added);
  } catch (error) {
    server.close();
    throw error;
  }
}

/** @param {any} server */
function closeIfDrained(server) {
  if (!server._handle && server._connections === 0) emitSoon(server, 'close');
}

/** @type {ThisType<any> & Record<PropertyKey, any>} */
const members = {
  /** @param {any[]} args */
  listen(...args) {
    require('binding:loop').markSite();
    let [options, listener] = common.normalizeArguments(args);
    if (this._handle) throw ERR_SERVER_ALREADY_LISTEN();
    if (listener) this.once('listening', listener);
    const backlog = options.backlog || Number(args[1]) || Number(args[2]) || 0;
    if (typeof args[0] === 'function' || args.length === 0) options = { port: 0 };
    this._listeningId++;
    common.refuseOptions(options, ['handle', '_handle'], 'server.listen()');
    validateAbortSignal(options.signal, 'options.signal');
    if (options.signal) common.onAbort(options.signal, this, () => this.close());

    const { fd, port, path } = options;
    if (typeof fd === 'number' && fd >= 0) {
      const handle = binding.adoptListener(fd);
      start(this, handle === ENOTSOCK ? EINVAL : handle);
    } else if (port == null ? 'port' in options : /^(number|string)$/.test(typeof port)) {
      listenOnPort(this, options, backlog);
    } else if (path && isPath(path)) {
      listenOnPath(this, options, backlog);
    } else if ('port' in options || 'path' in options) {
      throw ERR_INVALID_ARG_VALUE('options', options);
    } else {
      throw ERR_INVALID_ARG_VALUE('options', options, 'must have the property "port" or "path"');
    }
    return this;
  },

  get listening() {
    return Boolean(this._handle);
  },

  address() {
    return this._handle?.localAddress() ?? this._pipeName ?? null;
  },

  /** @param {Function} callback */
  getConnections(callback) {
    process.nextTick(callback, null, this._connections);
    return this;
  },

  /** @param {Function} [callback] */
  close(callback) {
    this._listeningId++;
    if (typeof callback === 'function') {
      this.once('close', this._handle ? callback : () => callback(ERR_SERVER_NOT_RUNNING()));
    }
    this._handle?.close();
    this._handle = null;
    closeIfDrained(this);
    return this;
  },

  _connectionClosed() {
    this._connections--;
    closeIfDrained(this);
  },

  ref() {
    this._unref = false;
    this._handle?.setReferenced(true);
    return this;
  },

  unref() {
    this._unref = true;
    this._handle?.setReferenced(false);
    return this;
  },

  async [Symbol.asyncDispose]() {
    if (this._handle) await new Promise((resolve) => this.close(resolve));
  },

  /** @param {Error} error @param {string} event @param {any} socket */
  [Symbol.for('nodejs.rejection')](error, event, socket) {
    if (event === 'connection') socket.destroy(error);
    else this.emit('error', error);
  },
};
extend(Server, EventEmitter, members);

module.exports = { Server };
