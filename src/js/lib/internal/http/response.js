'use strict';
// ServerResponse.

const { formatFields, isField } = require('binding:http');
const { defineError, ERR_INVALID_ARG_VALUE } = require('../errors');
const { extend } = require('../net/common');
const { validateObject } = require('../validators');
const { ERR_INVALID_CHAR, STATUS_CODES } = require('./fields');
const { OutgoingMessage, ERR_HTTP_HEADERS_SENT, FIELDS } = require('./outgoing');

const ERR_HTTP_INVALID_STATUS_CODE = defineError(
  'ERR_HTTP_INVALID_STATUS_CODE',
  RangeError,
  (status) =>
    `Invalid status code: ${typeof status === 'object' ? require('node:util').inspect(status) : status}`,
);
const ERR_HTTP_SOCKET_ASSIGNED = defineError(
  'ERR_HTTP_SOCKET_ASSIGNED',
  Error,
  'ServerResponse has an already assigned socket',
);

/** The server's connection, which is told when the response has been sent. */
const CONNECTION = Symbol('connection');
const LINK = /^<[^>]*>(?:\s*;\s*[^;"\s]+(?:=(")?[^;"\s]*\1)?)*$/;
const OK_LINE = 'HTTP/1.1 200 OK\r\n';

/** @this {any} @param {any} request */
function ServerResponse(request) {
  this[FIELDS] = { __proto__: null };
  this.req = request;
  if (request.method === 'HEAD') this._hasBody = false;
  if (request.httpVersionMinor < 1) this.useChunkedEncodingByDefault = this.shouldKeepAlive = false;
}

/** @param {any} response */
function closeResponse(response) {
  if (response._closed) return;
  response.destroyed = response._closed = true;
  response.emit('close');
}

/** @this {any} */
function onSocketClose() {
  if (this._httpMessage) closeResponse(this._httpMessage);
}

/** @type {ThisType<any> & Record<PropertyKey, any>} */
const members = {
  [CONNECTION]: null,
  statusCode: 200,
  statusMessage: undefined,
  sendDate: true,
  _awaitsContinue: false,

  /** @param {any} given @param {any} [reason] @param {any} [headers] */
  writeHead(given, reason, headers) {
    if (this._header) throw ERR_HTTP_HEADERS_SENT('write');
    const status = given | 0;
    if (status < 100 || status > 999) throw ERR_HTTP_INVALID_STATUS_CODE(given);
    if (typeof reason !== 'string') {
      headers ??= reason;
      reason = this.statusMessage || STATUS_CODES[status] || 'unknown';
    }
    this.statusCode = status;
    this.statusMessage = reason;
    if (headers) this._setFields(headers);
    // The client may or may not send the body that it was not asked for.
    if (this._awaitsContinue) this.shouldKeepAlive = false;
    if (status === 200 && reason === 'OK') {
      this._storeHeader(OK_LINE);
      return this;
    }
    if (!isField('reason', reason)) throw ERR_INVALID_CHAR('statusMessage');
    if (status < 200 || status === 204 || status === 304) this._hasBody = false;
    this._storeHeader(`HTTP/1.1 ${status} ${reason}\r\n`);
    return this;
  },

  _implicitHeader() {
    this.writeHead(this.statusCode);
  },

  /** @param {Function} [callback] */
  writeContinue(callback) {
    this._writeRaw('HTTP/1.1 100 Continue\r\n\r\n', callback);
    this._awaitsContinue = false;
  },

  /** @param {Function} [callback] */
  writeProcessing(callback) {
    this._writeRaw('HTTP/1.1 102 Processing\r\n\r\n', callback);
  },

  /** @param {Record<string, any>} hints @param {Function} [callback] */
  writeEarlyHints(hints, callback) {
    validateObject(hints, 'hints');
    const { link, ...others } = hints;
    const links = [link ?? []].flat();
    if (links.length === 0) return;
    if (!links.every((each) => LINK.test(each))) {
      const form = 'must be an array or string of format "</styles.css>; rel=preload; as=style"';
      throw ERR_INVALID_ARG_VALUE('hints', link, form);
    }
    const lines = formatFields({ ...[['Link', links.join(', ')], ...Object.entries(others)] });
    this._writeRaw(`HTTP/1.1 103 Early Hints\r\n${lines}\r\n`, callback);
  },

  /** For a response made by hand. A server's connection assigns and watches its own socket. @param {any} socket */
  assignSocket(socket) {
    if (socket._httpMessage) throw ERR_HTTP_SOCKET_ASSIGNED();
    socket.on('close', onSocketClose);
    assign(this, socket);
  },

  /** @param {any} socket */
  detachSocket(socket) {
    socket.removeListener('close', onSocketClose);
    socket._httpMessage = this.socket = null;
  },

  _finish() {
    this[CONNECTION]?.responseSent(this);
    if (this._events) this.emit('finish');
  },
};
extend(ServerResponse, OutgoingMessage, members);

/** @param {any} response @param {any} socket */
function assign(response, socket) {
  socket._httpMessage = response;
  response.socket = socket;
  response.emit('socket', socket);
  response._flush();
}

module.exports = { ServerResponse, CONNECTION, assign, closeResponse };
