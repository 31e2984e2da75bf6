'use strict';
// A server's side of one connection: turns its input into requests, and sends their responses in
// order.

const { newParser, KEEP_ALIVE, UPGRADE, EXPECTS, LACKS_HOST } = require('binding:http');
const { now } = require('binding:loop');
const { setTimeout, clearTimeout } = require('../../timers');
const { defineError } = require('../errors');
const { channel, resetError } = require('../net/common');
const { holdInput } = require('../net/socket');
const { MAX_HEADER_SIZE, STATUS_CODES, parseError } = require('./fields');
const { addBody, beginMessage, dumpIfUnread, endMessage } = require('./incoming');
const { CONNECTION, assign, closeResponse } = require('./response');

const ERR_HTTP_REQUEST_TIMEOUT = defineError('ERR_HTTP_REQUEST_TIMEOUT', Error, 'Request timeout');
const ERR_HTTP_SOCKET_ENCODING = defineError(
  'ERR_HTTP_SOCKET_ENCODING',
  Error,
  'Changing the socket encoding is not allowed per RFC7230 Section 3.',
);

/** Reading stops while this many pipelined responses wait their turn. */
const MOST_WAITING = 32;
/** An idle connection outlasts the time that the client is told, so that the client closes first. */
const IDLE_MARGIN = 1000;
/** @type {Record<string, number>} */
const STATUS_FOR = { HPE_HEADER_OVERFLOW: 431, ERR_HTTP_REQUEST_TIMEOUT: 408 };

const { nextTick } = process;
const requestStarts = channel('http.server.request.start');
const responseEnds = channel('http.server.response.finish');

function refuseEncoding() {
  throw ERR_HTTP_SOCKET_ENCODING();
}

class Connection {
  /** @type {any} the request that is arriving */
  request = null;
  /** @type {any[]} the responses behind the socket's own */
  waiting = [];
  /** When the request that is arriving began, or 0. */
  startedAt = now();
  requestCount = 0;
  paused = false;
  failed = false;
  upgrading = false;
  /** @type {any} */
  idleTimer = null;
  idleLimit = 0;
  keepAliveLines = 'Connection: keep-alive\r\n';

  /** @param {any} server @param {any} socket @param {import('./server').Settings} settings */
  constructor(server, socket, settings) {
    this.server = server;
    this.socket = socket;
    this.settings = settings;
    this.parser = newParser(server.maxHeaderSize || MAX_HEADER_SIZE);
    this.listeners = Object.entries({
      data: this.onData.bind(this),
      end: this.onInputEnd.bind(this),
      error: this.fail.bind(this),
      timeout: this.onTimeout.bind(this),
      close: this.onClose.bind(this),
    });
    for (const [name, listener] of this.listeners) socket.on(name, listener);
    socket.server = server;
    socket.setEncoding = refuseEncoding;
    socket._httpMessage = null;
    if (server.timeout) socket.setTimeout?.(server.timeout);
    settings.connections.add(this);
  }

  get idle() {
    const answered = this.waiting.length === 0 && (this.socket._httpMessage?.finished ?? true);
    return answered && this.startedAt === 0;
  }

  /** @param {any} input */
  onData(input) {
    if (!this.parser) return;
    this.startedAt ||= now();
    const used = this.parser.execute(input, this);
    if (typeof used !== 'number') this.refuse(used, input);
    else if (this.upgrading && this.request.complete) this.handOver(input.subarray(used));
  }

  /** @param {string} method @param {string} url @param {number} minor @param {string[]} raw @param {number} flags */
  onHead(method, url, minor, raw, flags) {
    const { server, socket, settings } = this;
    const request = (this.request = new settings.IncomingMessage(socket));
    request.method = method;
    request.url = url;
    beginMessage(request, this, minor, raw, server);
    if (server.timeout && !socket.timeout) socket.setTimeout?.(server.timeout);
    if (flags & UPGRADE && (method === 'CONNECT' || server.listenerCount('upgrade') > 0)) {
      this.upgrading = request.upgrade = true;
      return;
    }

    const response = new settings.ServerResponse(request);
    if (server.keepAliveTimeout !== this.idleLimit) this.setIdleLimit();
    response[CONNECTION] = this;
    response._keepAliveLines = this.keepAliveLines;
    response.shouldKeepAlive = (flags & KEEP_ALIVE) !== 0;
    if (settings.responseFields) Object.assign(response, settings.responseFields);
    if (socket._httpMessage) {
      if (this.waiting.push(response) >= MOST_WAITING) this.pause();
    } else {
      socket._httpMessage = response;
      response.socket = socket;
    }
    if (requestStarts.hasSubscribers) requestStarts.publish({ request, response, socket, server });
    const unusual = flags & (EXPECTS | LACKS_HOST) || server.maxRequestsPerSocket;
    if (!unusual || !this.intercept(request, response, flags))
      server.emit('request', request, response);
  }

  /** @param {any} request @param {any} response @param {number} flags @returns {boolean} true if that settles it */
  intercept(request, response, flags) {
    const { server } = this;
    const most = server.maxRequestsPerSocket;
    if (flags & LACKS_HOST && server.requireHostHeader) {
      return response.writeHead(400, { Connection: 'close' }).end();
    }
    if (most > 0) response.maxRequestsOnConnectionReached = ++this.requestCount >= most;
    if (most > 0 && this.requestCount > most) {
      server.emit('dropRequest', request, this.socket);
      return response.writeHead(503).end();
    }
    if (!(flags & EXPECTS)) return false;
    if (!/(?:^|\W)100-continue(?:$|\W)/i.test(request.headers.expect)) {
      return server.emit('checkExpectation', request, response) || response.writeHead(417).end();
    }
    response._awaitsContinue = true;
    if (server.emit('checkContinue', request, response)) return true;
    response.writeContinue();
    return false;
  }

  /** @param {Uint8Array} chunk */
  onBody(chunk) {
    if (!addBody(this.request, chunk) && !this.upgrading) this.pause();
  }

  /** @param {string[] | undefined} trailers @param {number} bytesLeft */
  onEnd(trailers, bytesLeft) {
    endMessage(this.request, trailers);
    if (this.upgrading) return true;
    this.request = null;
    // A stray line break is not the start of another request.
    this.startedAt = bytesLeft > 2 ? now() : 0;
    if (this.paused) this.wantsBody();
    if (!this.socket._httpMessage) this.idleTimer?.refresh();
    return false;
  }

  pause() {
    this.paused = true;
    holdInput(this.socket);
  }

  wantsBody() {
    if (!this.paused || this.waiting.length >= MOST_WAITING) return;
    this.paused = false;
    this.socket.resume();
  }

  setIdleLimit() {
    const { keepAliveTimeout, maxRequestsPerSocket } = this.server;
    this.idleLimit = keepAliveTimeout;
    this.keepAliveLines = 'Connection: keep-alive\r\n';
    clearTimeout(this.idleTimer);
    this.idleTimer = null;
    if (!keepAliveTimeout) return;
    const most = maxRequestsPerSocket > 0 ? `, max=${maxRequestsPerSocket}` : '';
    this.keepAliveLines += `Keep-Alive: timeout=${Math.floor(keepAliveTimeout / 1000)}${most}\r\n`;
    const expire = () => this.startedAt || this.socket._httpMessage || this.socket.emit('timeout');
    this.idleTimer = setTimeout(expire, keepAliveTimeout + IDLE_MARGIN).unref();
  }

  /** @param {any} response */
  responseSent(response) {
    const { socket, server } = this;
    const request = response.req;
    if (responseEnds.hasSubscribers) responseEnds.publish({ request, response, socket, server });
    dumpIfUnread(request);
    socket._httpMessage = response.socket = null;
    nextTick(closeResponse, response);
    if (response._last) {
      this.stopParsing();
      if (socket.destroySoon) socket.destroySoon();
      else socket.end();
    } else if (this.waiting.length > 0) {
      assign(this.waiting.shift(), socket);
    } else if (this.idleTimer) {
      this.idleTimer.refresh();
      if (socket.timeout) socket.setTimeout(0);
    }
    if (this.paused && (request._dumped || request.complete)) this.wantsBody();
  }

  stopParsing() {
    this.parser?.close();
    this.parser = null;
  }

  release() {
    this.stopParsing();
    clearTimeout(this.idleTimer);
    this.idleTimer = null;
    this.settings.connections.delete(this);
  }

  /** Gives the socket to the script, after an upgrade or CONNECT. @param {Uint8Array} rest */
  handOver(rest) {
    const { socket, request } = this;
    this.release();
    for (const [name, listener] of this.listeners) socket.removeListener(name, listener);
    delete socket.setEncoding;
    socket.readableFlowing = null;
    const event = request.method === 'CONNECT' ? 'connect' : 'upgrade';
    if (!this.server.emit(event, request, socket, rest)) socket.destroy();
  }

  /** @param {any} fault @param {Uint8Array} [input] */
  refuse(fault, input) {
    this.stopParsing();
    // Bytes behind a request that asked to close do no harm, and its response is still owed.
    if (fault.code !== 'HPE_CLOSED_CONNECTION') this.fail(parseError(fault, input));
  }

  /** @param {any} error */
  fail(error) {
    const { socket } = this;
    if (this.failed) return;
    this.failed = true;
    if (this.server.emit('clientError', error, socket)) return;
    if (socket.writable && !socket._httpMessage?._headerSent) {
      const status = STATUS_FOR[error.code] ?? 400;
      socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
    }
    socket.destroy(error);
  }

  /** Applies headersTimeout and requestTimeout. */
  checkDeadlines() {
    const { headersTimeout, requestTimeout } = this.server;
    const taken = this.startedAt && now() - this.startedAt;
    const late = (/** @type {number} */ limit) => limit > 0 && taken > limit;
    if (!late(requestTimeout) && (this.request || !late(headersTimeout))) return;
    this.startedAt = 0;
    this.stopParsing();
    this.fail(ERR_HTTP_REQUEST_TIMEOUT());
  }

  onInputEnd() {
    const fault = this.parser?.finish(this);
    const last = this.waiting.at(-1) ?? this.socket._httpMessage;
    if (fault) this.refuse(fault);
    else if (last && this.server.httpAllowHalfOpen) last._last = true;
    else this.socket.end();
  }

  onTimeout() {
    const { socket } = this;
    const emitters = [this.request, socket._httpMessage, this.server];
    if (!emitters.map((each) => each?.emit('timeout', socket)).includes(true)) socket.destroy();
  }

  onClose() {
    const responses = [this.socket._httpMessage ?? [], this.waiting.splice(0)].flat();
    this.release();
    const requests = new Set([...responses.map((response) => response.req), this.request]);
    for (const request of requests) request?.destroy(resetError('aborted'));
    responses.forEach(closeResponse);
  }
}

module.exports = { Connection };
