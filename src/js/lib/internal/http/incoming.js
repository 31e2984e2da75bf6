'use strict';
// IncomingMessage. Most requests have no body and nobody reads them, so a message only becomes a
// working stream when its stream state is first touched.

const { Readable } = require('node:stream');
const { extend } = require('../net/common');
const { gather, gatherDistinct } = require('./fields');

const STREAMING = Symbol('streaming');
/** Whoever parses the message. Its wantsBody() is called when the reader is ready for more. */
const SOURCE = Symbol('source');

/** @this {any} @param {any} socket */
function IncomingMessage(socket) {
  this.socket = socket;
  this.rawHeaders = [];
}

/** @param {object} object @param {string} name @param {unknown} value */
function setOwn(object, name, value) {
  Object.defineProperty(object, name, {
    value,
    writable: true,
    enumerable: true,
    configurable: true,
  });
  return value;
}

/** Gives each message its own value on first use. @param {string} name @param {(message: any) => unknown} compute */
function defineOnFirstUse(name, compute) {
  Object.defineProperty(IncomingMessage.prototype, name, {
    configurable: true,
    get() {
      // Frameworks put prototypes of their own in between, which must not get a value to share.
      return Object.hasOwn(this, 'socket') ? setOwn(this, name, compute(this)) : undefined;
    },
    set(value) {
      setOwn(this, name, value);
    },
  });
}

/** @param {any} message */
function startStream(message) {
  message[STREAMING] = true;
  Readable.call(message, { highWaterMark: message.socket?.readableHighWaterMark });
  // No reading ahead until a script reads, so that _read() is a sign of that.
  message._readableState.readingMore = true;
  if (message.complete) message.push(null);
  if (message._dumped) message.resume();
  return message._readableState;
}

/** @type {ThisType<any> & Record<PropertyKey, any>} */
const members = {
  [STREAMING]: false,
  [SOURCE]: null,
  httpVersionMajor: 1,
  httpVersionMinor: 1,
  httpVersion: '1.1',
  complete: false,
  aborted: false,
  upgrade: false,
  joinDuplicateHeaders: false,
  url: '',
  method: null,
  statusCode: null,
  statusMessage: null,
  _consuming: false,
  _dumped: false,

  get connection() {
    return this.socket;
  },
  set connection(socket) {
    this.socket = socket;
  },
  get client() {
    return this.socket;
  },
  set client(socket) {
    setOwn(this, 'client', socket);
  },

  /** @param {number} milliseconds @param {Function} [listener] */
  setTimeout(milliseconds, listener) {
    if (listener) this.on('timeout', listener);
    this.socket.setTimeout(milliseconds);
    return this;
  },

  _read() {
    if (!this._consuming) this._readableState.readingMore = false;
    this._consuming = true;
    this[SOURCE]?.wantsBody();
  },

  /** @param {Error | null} error @param {(error: Error | null) => void} callback */
  _destroy(error, callback) {
    if (!this.readableEnded || !this.complete) {
      this.aborted = true;
      this.emit('aborted');
      // Once a message is complete, its socket may be serving another.
      if (this[SOURCE] || !this.complete) this.socket?.destroy(error);
    }
    process.nextTick(() => callback(this.listenerCount('error') > 0 ? error : null));
  },

  /** Discards the rest of the body. */
  _dump() {
    if (this._dumped) return;
    this._dumped = true;
    this.removeAllListeners('data');
    this.resume();
  },
};
extend(IncomingMessage, Readable, members);

defineOnFirstUse('_readableState', startStream);
defineOnFirstUse('rawTrailers', () => []);
defineOnFirstUse('headers', (self) => gather(self.rawHeaders, self.joinDuplicateHeaders));
defineOnFirstUse('trailers', (self) => gather(self.rawTrailers, self.joinDuplicateHeaders));
defineOnFirstUse('headersDistinct', (self) => gatherDistinct(self.rawHeaders));
defineOnFirstUse('trailersDistinct', (self) => gatherDistinct(self.rawTrailers));

/**
 * Fills in what requests and responses have in common.
 * @param {any} message @param {object} source @param {number} minorVersion @param {string[]} raw
 * @param {{maxHeadersCount: number | null, joinDuplicateHeaders?: boolean}} settings
 */
function beginMessage(message, source, minorVersion, raw, settings) {
  const { maxHeadersCount } = settings;
  if (maxHeadersCount && raw.length > maxHeadersCount * 2) raw.length = maxHeadersCount * 2;
  message.rawHeaders = raw;
  message[SOURCE] = source;
  if (settings.joinDuplicateHeaders) message.joinDuplicateHeaders = true;
  if (minorVersion === 1) return;
  message.httpVersionMinor = minorVersion;
  message.httpVersion = `1.${minorVersion}`;
}

/** @param {any} message @param {Uint8Array} chunk @returns {boolean} false if the reader lags */
const addBody = (message, chunk) => message._dumped || message.push(chunk);

/** @param {any} message @param {string[]} [trailers] */
function endMessage(message, trailers) {
  if (trailers) {
    message.rawTrailers = trailers;
    delete message.trailers;
    delete message.trailersDistinct;
  }
  message.complete = true;
  if (message[STREAMING]) message.push(null);
}

/** Discards the body of a request that has been answered, unless a script is reading it. @param {any} request */
function dumpIfUnread(request) {
  if (!request[STREAMING] && !request._events) request._dumped = true;
  else if (!request._consuming && !request.readableDidRead && !request.readableFlowing)
    request._dump();
}

module.exports = { IncomingMessage, SOURCE, addBody, beginMessage, dumpIfUnread, endMessage };
