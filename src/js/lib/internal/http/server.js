'use strict';
// http.Server, and the parts of it that https.Server shares.

const { setInterval, clearInterval } = require('../../timers');
const { ERR_OUT_OF_RANGE } = require('../errors');
const { extend, refuseOptions } = require('../net/common');
const net = require('../net/server');
const { validateBoolean, validateInteger, validateObject } = require('../validators');
const { Connection } = require('./connection');
const { STATUS_CODES } = require('./fields');
const { IncomingMessage } = require('./incoming');
const { ServerResponse } = require('./response');

/** @typedef {import('../net/common').Options} Options */
/**
 * @typedef {object} Settings
 * @property {any} IncomingMessage
 * @property {any} ServerResponse
 * @property {object | null} responseFields what each response gets in place of its defaults
 * @property {Set<Connection>} connections
 * @property {unknown} checker the interval that looks for late requests
 */

const SETTINGS = Symbol('settings');
const REJECTION = Symbol.for('nodejs.rejection');

/** @param {any} server */
function startChecking(server) {
  /** @type {Settings} */
  const settings = server[SETTINGS];
  const check = () => settings.connections.forEach((each) => each.checkDeadlines());
  clearInterval(settings.checker);
  settings.checker = setInterval(check, server.connectionsCheckingInterval).unref();
}

/** @param {any} server @param {Options} options */
function applyOptions(server, options) {
  /** @param {string} name @param {unknown} fallback @param {Function} validate */
  const read = (name, fallback, validate) => {
    if (options[name] !== undefined) validate(options[name], name, 0);
    server[name] = options[name] ?? fallback;
  };
  refuseOptions(options, ['insecureHTTPParser'], 'an HTTP server');
  read('maxHeaderSize', undefined, validateInteger);
  read('requestTimeout', 300_000, validateInteger);
  read('headersTimeout', Math.min(60_000, server.requestTimeout), validateInteger);
  read('keepAliveTimeout', 5000, validateInteger);
  read('connectionsCheckingInterval', 30_000, validateInteger);
  read('requireHostHeader', true, validateBoolean);
  read('joinDuplicateHeaders', undefined, validateBoolean);
  read('rejectNonStandardBodyWrites', false, validateBoolean);
  if (server.requestTimeout > 0 && server.headersTimeout > server.requestTimeout) {
    throw ERR_OUT_OF_RANGE('headersTimeout', '<= requestTimeout', server.headersTimeout);
  }
}

/**
 * Makes a server speak HTTP on the sockets that it emits as `event`.
 * @param {any} server @param {string} event @param {Options} options @param {Function} [listener]
 */
function serveHttp(server, event, options, listener) {
  applyOptions(server, options);
  const { uniqueHeaders = null, rejectNonStandardBodyWrites: rejects = false } = options;
  /** @type {Settings} */
  const settings = (server[SETTINGS] = {
    IncomingMessage: options.IncomingMessage ?? IncomingMessage,
    ServerResponse: options.ServerResponse ?? ServerResponse,
    responseFields:
      uniqueHeaders || rejects ? { _uniqueHeaders: uniqueHeaders, _rejectsBody: rejects } : null,
    connections: new Set(),
    checker: null,
  });
  server.httpAllowHalfOpen = false;
  server.timeout = server.maxRequestsPerSocket = 0;
  server.maxHeadersCount = null;
  if (listener) server.on('request', listener);
  server.on(event, (/** @type {any} */ socket) => void new Connection(server, socket, settings));
  server.on('listening', () => startChecking(server));
}

/** @type {ThisType<any> & Record<PropertyKey, any>} */
const serverMembers = {
  /** @param {Function} [callback] */
  close(callback) {
    this.closeIdleConnections();
    clearInterval(this[SETTINGS].checker);
    return net.Server.prototype.close.call(this, callback);
  },

  closeAllConnections() {
    for (const { socket } of this[SETTINGS].connections) socket.destroy();
  },

  closeIdleConnections() {
    for (const { idle, socket } of this[SETTINGS].connections) {
      // A response that has ended may still be on its way out.
      if (idle && socket._httpMessage) socket._httpMessage._last = true;
      else if (idle) socket.destroy();
    }
  },

  /** @param {number} milliseconds @param {Function} [listener] */
  setTimeout(milliseconds, listener) {
    this.timeout = milliseconds;
    if (listener) this.on('timeout', listener);
    return this;
  },

  /** @param {Error} error @param {string} event @param {any[]} args */
  [REJECTION](error, event, ...args) {
    if (event !== 'request')
      return net.Server.prototype[REJECTION].call(this, error, event, ...args);
    const response = args[1];
    if (response.headersSent) return response.destroy();
    for (const name of response.getHeaderNames()) response.removeHeader(name);
    response.statusCode = 500;
    return response.end(STATUS_CODES[500]);
  },
};

/** @param {any} options @param {any} listener @returns {[Options, Function | undefined]} */
function serverArguments(options, listener) {
  if (typeof options === 'function') return [{}, options];
  validateObject(options ?? {}, 'options');
  return [options ?? {}, listener];
}

/** @this {any} @param {any[]} args @returns {any} */
function Server(...args) {
  if (!(this instanceof Server)) return Reflect.construct(Server, args);
  const [options, listener] = serverArguments(args[0], args[1]);
  net.Server.call(this, { noDelay: true, ...options, allowHalfOpen: true, pauseOnConnect: false });
  serveHttp(this, 'connection', options, listener);
}
extend(Server, net.Server, serverMembers);

module.exports = { Server, serveHttp, serverArguments, serverMembers };
