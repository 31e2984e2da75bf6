'use strict';
// ClientRequest.

const { Buffer } = require('../../buffer');
const net = require('../../net');
const { addAbortSignal } = require('node:stream');
const { getFrame, runInFrame } = require('../async-frame');
const { defineError, ERR_INVALID_ARG_TYPE } = require('../errors');
const { channel, emitSoon, extend, refuseOptions, resetError } = require('../net/common');
const { validateDuration } = require('../net/socket');
const { validateBoolean, validateInteger, validateString } = require('../validators');
const { Exchange, closeRequest, emitError } = require('./exchange');
const { validateHeaderName } = require('./fields');
const { OutgoingMessage, ERR_HTTP_HEADERS_SENT } = require('./outgoing');

/** @typedef {import('../net/common').Options} Options */

const ERR_UNESCAPED_CHARACTERS = defineError(
  'ERR_UNESCAPED_CHARACTERS',
  TypeError,
  'Request path contains unescaped characters',
);
const ERR_INVALID_PROTOCOL = defineError(
  'ERR_INVALID_PROTOCOL',
  TypeError,
  (given, expected) => `Protocol "${given}" not supported. Expected "${expected}"`,
);

const FRAME = Symbol('frame');
const USUALLY_BODILESS = /^(GET|HEAD|DELETE|OPTIONS|TRACE|CONNECT)$/;
const requestStarts = channel('http.client.request.start');

/** Reads ([url], [options], [listener]). @param {any[]} args @returns {[Options, Function | undefined]} */
function requestArguments(args) {
  const listener = args.find((each) => typeof each === 'function');
  let [first, second] = args.filter((each) => each !== listener);
  if (typeof first === 'string' || (first?.href && first.protocol && first.path === undefined)) {
    const { URL, urlToHttpOptions } = require('node:url');
    first = urlToHttpOptions(typeof first === 'string' ? new URL(first) : first);
  }
  return [{ ...first, ...second }, listener];
}

/** @param {Options} options @returns {any} */
function chooseAgent(options) {
  const { agent, createConnection, _defaultAgent = require('node:http').globalAgent } = options;
  const expected = agent?.protocol ?? _defaultAgent.protocol;
  const protocol = options.protocol || _defaultAgent.protocol;
  if (agent && typeof agent.addRequest !== 'function') {
    throw ERR_INVALID_ARG_TYPE('options.agent', ['Agent-like Object', 'undefined', 'false'], agent);
  }
  if (protocol !== expected) throw ERR_INVALID_PROTOCOL(protocol, expected);
  if (agent === false) return new _defaultAgent.constructor();
  return agent ?? (typeof createConnection === 'function' ? undefined : _defaultAgent);
}

/** @param {string} path */
function validatePath(path) {
  if (/[^!-\u00ff]/.test(path)) throw ERR_UNESCAPED_CHARACTERS();
}

/** @param {Options} options */
function validateOptions(options) {
  refuseOptions(options, ['insecureHTTPParser'], 'an HTTP request');
  for (const name of ['hostname', 'host']) {
    if (typeof (options[name] ?? '') === 'string') continue;
    throw ERR_INVALID_ARG_TYPE(`options.${name}`, ['string', 'undefined', 'null'], options[name]);
  }
  const { method, path, timeout, maxHeaderSize, joinDuplicateHeaders = false } = options;
  validateString(method ?? '', 'options.method');
  if (method) validateHeaderName(method, 'Method');
  if (path) validatePath(path);
  if (timeout !== undefined) validateDuration(timeout, 'timeout');
  validateInteger(maxHeaderSize ?? 0, 'maxHeaderSize', 0);
  validateBoolean(joinDuplicateHeaders, 'options.joinDuplicateHeaders');
}

/** @param {any} request @param {Options} options @param {number} defaultPort */
function setFields(request, { headers, host, port, auth, setHost = true }, defaultPort) {
  if (headers) request._setFields(headers);
  if (Array.isArray(headers)) return request._implicitHeader();
  validateString(request.getHeader('host') ?? '', 'options.headers.host');
  if (setHost && !request.getHeader('host')) {
    const name = net.isIPv6(host) ? `[${host}]` : host;
    request.setHeader('Host', Number(port) === defaultPort ? name : `${name}:${port}`);
  }
  if (auth && !request.getHeader('authorization')) {
    request.setHeader('Authorization', `Basic ${Buffer.from(auth).toString('base64')}`);
  }
  if (request.getHeader('expect')) request.flushHeaders();
}

/** @param {any} request @param {Options} options */
function connectWithoutAgent(request, options) {
  let called = false;
  /** @param {any} error @param {any} [socket] */
  const created = (error, socket) => {
    if (!called) request.onSocket(socket, error);
    called = true;
  };
  try {
    const socket = options.createConnection({ ...options, path: options.socketPath }, created);
    if (socket) created(null, socket);
  } catch (error) {
    created(error);
  }
}

/** @this {any} @param {any[]} args */
function ClientRequest(...args) {
  OutgoingMessage.call(this);
  const [{ signal, ...options }, listener] = requestArguments(args);
  const agent = (this.agent = chooseAgent(options));
  validateOptions(options);
  const defaultPort = options.defaultPort || agent?.defaultPort;
  options.port ||= defaultPort || 80;
  this.host = options.host = options.hostname || options.host || 'localhost';
  this.protocol = options.protocol || options._defaultAgent?.protocol || 'http:';
  this.method = options.method?.toUpperCase() || 'GET';
  this.path = options.path || '/';
  this.socketPath = options.socketPath;
  this.timeout = options.timeout;
  this.maxHeaderSize = options.maxHeaderSize;
  this.joinDuplicateHeaders = options.joinDuplicateHeaders;
  this._uniqueHeaders = options.uniqueHeaders;
  this.useChunkedEncodingByDefault = !USUALLY_BODILESS.test(this.method);
  this.shouldKeepAlive = Boolean(agent && (agent.keepAlive || Number.isFinite(agent.maxSockets)));
  this[FRAME] = getFrame();
  if (listener) this.once('response', listener);
  setFields(this, options, defaultPort);
  if (signal) addAbortSignal(signal, this);
  if (agent) agent.addRequest(this, options);
  else connectWithoutAgent(this, options);
}

/** @param {any} request @param {any} socket @param {Error} [error] */
function useSocket(request, socket, error) {
  if (error || request.destroyed) {
    request.destroyed = true;
    if (socket && !error && request.agent && !socket.destroyed) socket.emit('free');
    else socket?.on('error', () => {}).destroy();
    error ??= request.errored ?? (request.aborted ? undefined : resetError('socket hang up'));
    if (error) emitError(request, error);
    return closeRequest(request);
  }
  request.socket = socket;
  socket._httpMessage = request;
  new Exchange(request, socket, request[FRAME]);
  if (request.timeout !== undefined && !socket.timeout) socket.setTimeout?.(request.timeout);
  request.emit('socket', socket);
  request._flush();
}

/** @param {any} request @param {(socket: any) => void} use */
function whenConnected(request, use) {
  const { socket } = request;
  if (!socket) request.once('socket', () => whenConnected(request, use));
  else if (socket.connecting) socket.once('connect', () => use(socket));
  else use(socket);
}

/** @type {ThisType<any> & Record<PropertyKey, any>} */
const members = {
  _isRequest: true,
  res: null,
  aborted: false,
  reusedSocket: false,
  upgradeOrConnect: false,
  maxHeadersCount: null,

  _implicitHeader() {
    if (this._header) throw ERR_HTTP_HEADERS_SENT('render');
    // The script may have changed these since they were first checked.
    validateHeaderName(this.method, 'Method');
    validatePath(this.path);
    this._storeHeader(`${this.method} ${this.path} HTTP/1.1\r\n`);
  },

  _finish() {
    requestStarts.publish({ request: this });
    this.emit('finish');
  },

  /** @param {any} socket @param {Error} [error] */
  onSocket(socket, error) {
    /** @param {Error} early */
    const note = (early) => (error ??= early);
    const use = () => {
      socket?.removeListener('error', note);
      useSocket(this, socket, error ?? (socket?.errored || undefined));
    };
    socket?.on('error', note);
    runInFrame(this[FRAME], process.nextTick, process, [use]);
  },

  abort() {
    if (!this.aborted) emitSoon(this, 'abort');
    this.aborted = true;
    this.destroy();
  },

  /** @param {Error} [error] */
  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.errored = error ?? null;
    this.res?._dump();
    this.socket?.destroy(error);
    return this;
  },

  /** @param {number} milliseconds @param {Function} [listener] */
  setTimeout(milliseconds, listener) {
    if (this.res?.readableEnded) return this;
    validateDuration(milliseconds, 'msecs');
    if (listener) this.once('timeout', listener);
    whenConnected(this, (socket) => socket.setTimeout(milliseconds));
    return this;
  },

  /** @param {Function} [listener] */
  clearTimeout(listener) {
    this.setTimeout(0, listener);
  },

  /** @param {boolean} [noDelay] */
  setNoDelay(noDelay) {
    whenConnected(this, (socket) => socket.setNoDelay(noDelay));
  },

  /** @param {boolean} [enable] @param {number} [initialDelay] */
  setSocketKeepAlive(enable, initialDelay) {
    whenConnected(this, (socket) => socket.setKeepAlive(enable, initialDelay));
  },
};
extend(ClientRequest, OutgoingMessage, members);

module.exports = { ClientRequest, requestArguments };
