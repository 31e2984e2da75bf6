'use strict';
// A client's use of a socket for one request: reads the response, and then gives the socket up.

const { newParser, KEEP_ALIVE, UPGRADE } = require('binding:http');
const { runInFrame } = require('../async-frame');
const { channel, resetError } = require('../net/common');
const { MAX_HEADER_SIZE, parseError } = require('./fields');
const { IncomingMessage, SOURCE, addBody, beginMessage, endMessage } = require('./incoming');

const responseEnds = channel('http.client.response.finish');
const requestErrors = channel('http.client.request.error');
const ignore = () => {};

/** @param {any} request @param {Error} error */
function emitError(request, error) {
  requestErrors.publish({ request, error });
  request.emit('error', error);
}

/** @param {any} request */
function closeRequest(request) {
  if (request._closed) return;
  request.destroyed = request._closed = true;
  request.emit('close');
}

class Exchange {
  /** @type {any} the response that is arriving, which may be an interim one */
  message = null;
  failed = false;
  timedOut = false;
  upgrading = false;
  responseRead = false;
  requestSent = false;

  /** @param {any} request @param {any} socket @param {import('../async-frame').Frame} frame */
  constructor(request, socket, frame) {
    this.request = request;
    this.socket = socket;
    this.parser = newParser(request.maxHeaderSize || MAX_HEADER_SIZE, request.method);
    // A pooled socket calls back in the frame of the request that opened it.
    /** @param {Function} method */
    const inFrame = (method) => (/** @type {unknown} */ value) =>
      runInFrame(frame, method, this, [value]);
    this.listeners = Object.entries({
      data: inFrame(this.onData),
      end: inFrame(this.onInputEnd),
      error: inFrame(this.fail),
      timeout: inFrame(this.onTimeout),
      close: inFrame(this.onClose),
    });
    for (const [name, listener] of this.listeners) socket.on(name, listener);
    request.once('finish', () => {
      this.requestSent = true;
      this.recycle();
    });
  }

  /** @param {any} input */
  onData(input) {
    if (!this.parser) return void this.socket.destroy();
    const used = this.parser.execute(input, this);
    if (typeof used !== 'number') {
      this.stopParsing();
      this.socket.destroy();
      this.fail(parseError(used, input));
    } else if (this.upgrading) {
      this.handOver(input.subarray(used));
    } else if (used < input.length) {
      // Bytes behind the response must not pass for the next one.
      this.request.shouldKeepAlive = false;
    }
  }

  /** @param {number} status @param {string} reason @param {number} minor @param {string[]} raw @param {number} flags */
  onHead(status, reason, minor, raw, flags) {
    const { request } = this;
    /** @type {any} */
    const message = (this.message = Reflect.construct(IncomingMessage, [this.socket]));
    message.statusCode = status;
    message.statusMessage = reason;
    beginMessage(message, this, minor, raw, request);
    if (request.method === 'CONNECT' ? status >= 200 : flags & UPGRADE && status === 101) {
      request.res = message;
      message.complete = true;
      return (this.upgrading = message.upgrade = true);
    }
    if (status < 200 && status !== 101) return this.inform(message);
    if (!(flags & KEEP_ALIVE)) request.shouldKeepAlive = false;
    request.res = message;
    message.req = request;
    responseEnds.publish({ request, response: message });
    message.on('end', () => {
      this.responseRead = true;
      this.recycle();
    });
    if (request.aborted || !request.emit('response', message)) message._dump();
    return false;
  }

  /** @param {any} message */
  inform(message) {
    const { statusCode, statusMessage, httpVersion, httpVersionMajor, httpVersionMinor } = message;
    const { headers, rawHeaders } = message;
    if (statusCode === 100) this.request.emit('continue');
    const version = { httpVersion, httpVersionMajor, httpVersionMinor };
    this.request.emit('information', {
      statusCode,
      statusMessage,
      ...version,
      headers,
      rawHeaders,
    });
    return false;
  }

  /** @param {Uint8Array} chunk */
  onBody(chunk) {
    // As on Node, the socket reads on until its own buffer is full, and so may still see a hang-up.
    if (!addBody(this.message, chunk)) this.socket.pause();
  }

  /** @param {string[]} [trailers] */
  onEnd(trailers) {
    endMessage(this.message, trailers);
    if (this.message !== this.request.res) return false;
    this.stopParsing();
    this.socket.resume();
    return true;
  }

  wantsBody() {
    this.socket.resume();
  }

  stopParsing() {
    this.parser?.close();
    this.parser = null;
  }

  detach() {
    this.stopParsing();
    this.message[SOURCE] = null;
    for (const [name, listener] of this.listeners) this.socket.removeListener(name, listener);
  }

  /** Offers the socket for another request, once both messages are through. */
  recycle() {
    const { request, socket } = this;
    if (!this.responseRead) return;
    if (!request.shouldKeepAlive || request._last) {
      if (socket.destroySoon) socket.destroySoon();
      else socket.end();
    } else if (this.requestSent) {
      this.detach();
      request.destroyed = true;
      request.res.socket = null;
      socket.on('error', ignore);
      process.nextTick(() => {
        closeRequest(request);
        socket.removeListener('error', ignore);
        socket.emit('free');
      });
    }
  }

  /** Gives the socket to the script, after an upgrade or CONNECT. @param {Uint8Array} rest */
  handOver(rest) {
    const { request, socket } = this;
    const event = request.method === 'CONNECT' ? 'connect' : 'upgrade';
    this.detach();
    request.upgradeOrConnect = true;
    socket.emit('agentRemove');
    socket._httpMessage = null;
    socket.readableFlowing = null;
    if (!request.emit(event, request.res, socket, rest)) socket.destroy();
    closeRequest(request);
  }

  /** @param {Error} error */
  fail(error) {
    if (this.failed) return;
    this.failed = true;
    emitError(this.request, error);
  }

  onInputEnd() {
    this.parser?.finish(this);
    if (!this.request.res) this.fail(resetError('socket hang up'));
    this.socket.destroy();
  }

  onTimeout() {
    if (!this.timedOut) this.request.emit('timeout');
    this.timedOut = true;
    this.request.res?.emit('timeout');
  }

  onClose() {
    const { request } = this;
    this.stopParsing();
    request.destroyed = true;
    if (!request.res) this.fail(resetError('socket hang up'));
    else if (!request.res.complete) request.res.destroy(resetError('aborted'));
    closeRequest(request);
  }
}

module.exports = { Exchange, closeRequest, emitError };
