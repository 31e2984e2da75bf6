'use strict';
// OutgoingMessage: the fields, framing and output of a request or response. What a message has not
// changed stays on the prototype, which makes one cheap to create.

const { formatFields, isField } = require('binding:http');
const { Buffer } = require('../../buffer');
const { Stream, getDefaultHighWaterMark } = require('node:stream');
const { defineError, ERR_INVALID_ARG_TYPE, ERR_METHOD_NOT_IMPLEMENTED } = require('../errors');
const { errnoError, extend } = require('../net/common');
const { writeDirectly } = require('../net/socket');
const { validateString } = require('../validators');
const { pairsOf, rejectField, validateHeaderName } = require('./fields');

/** @typedef {(error?: Error | null) => void} Callback */
/** @typedef {string | Uint8Array} Data */

const streamErrors = () => require('../substitutes/readable-stream/lib/ours/errors').codes;
const ERR_HTTP_HEADERS_SENT = defineError(
  'ERR_HTTP_HEADERS_SENT',
  Error,
  (action) => `Cannot ${action} headers after they are sent to the client`,
);
const ERR_HTTP_TRAILER_INVALID = defineError(
  'ERR_HTTP_TRAILER_INVALID',
  Error,
  'Trailers are invalid with this transfer encoding',
);
const ERR_HTTP_BODY_NOT_ALLOWED = defineError(
  'ERR_HTTP_BODY_NOT_ALLOWED',
  Error,
  'Adding content for this request method or response status is not allowed.',
);
const ERR_HTTP_CONTENT_LENGTH_MISMATCH = defineError(
  'ERR_HTTP_CONTENT_LENGTH_MISMATCH',
  Error,
  (sent, declared) =>
    `Response body's content-length of ${sent} byte(s) does not match the content-length of ${declared} byte(s) set in header`,
);

/** By name in lower case: [the name as it was given, the value]. */
const FIELDS = Symbol('fields');
/** Output that waits for a socket, as lists of deliver()'s arguments. */
const QUEUE = Symbol('queue');
/** How many writes the socket has yet to call back. */
const WRITING = Symbol('writing');
const NEED_DRAIN = Symbol('needDrain');
const CORKED = Symbol('corked');
const BODY_SIZE = Symbol('bodySize');

const { nextTick } = process;
const { byteLength } = Buffer;
const CLOSE = /(?:^|\W)close(?:$|\W)/i;
const CHUNKED = /(?:^|\W)chunked(?:$|\W)/i;

let dateLine = '';
let dateExpires = 0;

function currentDateLine() {
  const time = Date.now();
  if (time >= dateExpires || time < dateExpires - 1000) {
    dateLine = `Date: ${new Date(time).toUTCString()}\r\n`;
    dateExpires = time - (time % 1000) + 1000;
  }
  return dateLine;
}

/** @this {any} */
function OutgoingMessage() {
  this[FIELDS] = { __proto__: null };
}

/** Decides where the body ends, and returns the line that says so. @param {any} message @param {any} fields */
function framingLine(message, fields) {
  const coding = fields['transfer-encoding'];
  if (coding) {
    const chunked = CHUNKED.test(coding[1]);
    const bodiless = message.statusCode === 204 || message.statusCode === 304;
    message.chunkedEncoding = chunked && !bodiless;
    // A client might wait for the last chunk, which never comes.
    if (chunked && bodiless) message.shouldKeepAlive = false;
    return '';
  }
  if (fields['content-length'] || !message._hasBody) return '';
  if (message.useChunkedEncodingByDefault) {
    if (message._contentLength !== null && !fields.trailer && !message._removedContLen) {
      return `Content-Length: ${message._contentLength}\r\n`;
    }
    if (!message._removedTE) {
      message.chunkedEncoding = true;
      return 'Transfer-Encoding: chunked\r\n';
    }
  } else if (message._isRequest) {
    message._unframed = true;
    return '';
  }
  message.shouldKeepAlive = false;
  message._last = true;
  return '';
}

/** Decides whether the connection lasts, and returns the lines that say so. @param {any} message @param {any} fields */
function connectionLines(message, fields) {
  const { connection } = fields;
  if (connection) {
    if (CLOSE.test(connection[1])) message._last = true;
    else message.shouldKeepAlive = true;
    return '';
  }
  if (!message.shouldKeepAlive) message._last = true;
  if (message._removedConnection) return '';
  if (message._last || message.maxRequestsOnConnectionReached) return 'Connection: close\r\n';
  return fields['keep-alive'] ? 'Connection: keep-alive\r\n' : message._keepAliveLines;
}

/** @param {any} message */
function drainIfIdle(message) {
  if (!message[NEED_DRAIN] || message[WRITING] > 0 || message[QUEUE] || message.finished) return;
  message[NEED_DRAIN] = false;
  message.emit('drain');
}

/**
 * Gives the message's socket UTF-8 or bytes between two Latin-1 texts.
 * @param {any} message @param {Data} data @param {string} before @param {string} after
 * @param {Callback} [callback] @returns {boolean} true if there is room for more
 */
function deliver(message, data, before, after, callback) {
  const { socket } = message;
  const result = writeDirectly(socket, data, before, after);
  if (result === 0) {
    if (callback) nextTick(callback);
    return true;
  }
  return deliverSlowly(message, result, [before, data, after], callback);
}

/**
 * @param {any} message @param {number | false} direct what came of the direct write
 * @param {[string, Data, string]} parts @param {Callback} [callback] @returns {boolean}
 */
function deliverSlowly(message, direct, [before, data, after], callback) {
  const { socket } = message;
  if (socket.destroyed || socket.writableEnded) {
    if (callback) nextTick(callback, new (streamErrors().ERR_STREAM_DESTROYED)('write'));
    return false;
  }
  /** @type {Callback} */
  const written = (error) => {
    message[WRITING]--;
    callback?.(error);
    if (!error) drainIfIdle(message);
  };
  message[WRITING]++;
  if (direct !== false) {
    if (direct < 0) socket.destroy(errnoError(direct, 'write'));
    socket.write('', written);
    return false;
  }
  socket.cork();
  if (before) socket.write(before, 'latin1');
  if (after) socket.write(data);
  const room = after ? socket.write(after, 'latin1', written) : socket.write(data, written);
  socket.uncork();
  return room;
}

/**
 * Like deliver(), but adds the head if that is due, and queues while there is no socket.
 * @param {any} message @param {Data} data @param {string} before @param {string} after
 * @param {Callback} [callback] @returns {boolean}
 */
function send(message, data, before, after, callback) {
  if (!message._headerSent && message._header !== null) {
    before = message._header + before;
    message._headerSent = true;
  }
  const { socket } = message;
  if (socket !== null && socket._httpMessage === message && !message[QUEUE]) {
    return deliver(message, data, before, after, callback);
  }
  (message[QUEUE] ??= []).push([data, before, after, callback]);
  message.outputSize += before.length + data.length + after.length;
  return message.outputSize < message.writableHighWaterMark;
}

/** @param {any} chunk @param {string} [encoding] @returns {Data} */
function toData(chunk, encoding) {
  if (typeof chunk === 'string') {
    return !encoding || encoding === 'utf8' ? chunk : Buffer.from(chunk, encoding);
  }
  if (chunk instanceof Uint8Array) return chunk;
  if (chunk === null) throw new (streamErrors().ERR_STREAM_NULL_VALUES)();
  throw ERR_INVALID_ARG_TYPE('chunk', ['string', 'Buffer', 'Uint8Array'], chunk);
}

/** @param {any} message @param {number} size @param {boolean} last */
function checkLength(message, size, last) {
  const declared = Number(message[FIELDS]['content-length']?.[1] ?? NaN);
  const total = message[BODY_SIZE] + size;
  if (!message.chunkedEncoding && (total > declared || (last && total < declared))) {
    throw ERR_HTTP_CONTENT_LENGTH_MISMATCH(total, declared);
  }
  message[BODY_SIZE] = total;
}

/**
 * @param {any} message @param {Data} data @param {boolean} last @param {Callback} [callback]
 * @returns {boolean}
 */
function sendBody(message, data, last, callback) {
  if (!message._hasBody) {
    if (data.length > 0 && message._rejectsBody) throw ERR_HTTP_BODY_NOT_ALLOWED();
    return send(message, '', '', '', callback);
  }
  // A server would take such a body for another request, and its answer for that of our next.
  if (message._unframed && data.length > 0) message._last = true;
  if (message.strictContentLength) checkLength(message, byteLength(data), last);
  if (!message.chunkedEncoding) return send(message, data, '', '', callback);
  const ending = last ? `0\r\n${message._trailer}\r\n` : '';
  if (data.length === 0) return send(message, '', '', ending, callback);
  return send(message, data, `${byteLength(data).toString(16)}\r\n`, `\r\n${ending}`, callback);
}

/** @param {any} message @param {Callback} [callback] */
function refuseWrite(message, callback) {
  const { ERR_STREAM_WRITE_AFTER_END, ERR_STREAM_DESTROYED } = streamErrors();
  const error = message.finished
    ? new ERR_STREAM_WRITE_AFTER_END()
    : new ERR_STREAM_DESTROYED('write');
  const quiet = message.destroyed;
  nextTick(() => {
    callback?.(error);
    if (!quiet && !message._closed) message.emit('error', error);
  });
  return false;
}

/** @param {any} message @param {string} action */
function checkUnsent(message, action) {
  if (message._header) throw ERR_HTTP_HEADERS_SENT(action);
}

/** @type {ThisType<any> & Record<PropertyKey, any>} */
const members = {
  [QUEUE]: null,
  [WRITING]: 0,
  [NEED_DRAIN]: false,
  [CORKED]: 0,
  [BODY_SIZE]: 0,
  socket: null,
  writable: true,
  destroyed: false,
  errored: null,
  finished: false,
  outputSize: 0,
  chunkedEncoding: false,
  useChunkedEncodingByDefault: true,
  shouldKeepAlive: true,
  maxRequestsOnConnectionReached: false,
  strictContentLength: false,
  sendDate: false,
  _isRequest: false,
  _unframed: false,
  _header: null,
  _headerSent: false,
  _hasBody: true,
  _rejectsBody: false,
  _contentLength: null,
  _trailer: '',
  _keepAliveLines: 'Connection: keep-alive\r\n',
  _uniqueHeaders: null,
  _last: false,
  _closed: false,
  _removedConnection: false,
  _removedContLen: false,
  _removedTE: false,

  /** @param {string} name @param {unknown} value */
  setHeader(name, value) {
    if (this._header) throw ERR_HTTP_HEADERS_SENT('set');
    if (!isField(name, value)) rejectField(name, value);
    this[FIELDS][name.toLowerCase()] = [name, value];
    return this;
  },

  /** @param {string} name @param {unknown} value */
  appendHeader(name, value) {
    checkUnsent(this, 'append');
    if (!isField(name, value)) rejectField(name, value);
    const entry = this[FIELDS][name.toLowerCase()];
    if (!entry) return this.setHeader(name, value);
    entry[1] = [entry[1], value].flat();
    return this;
  },

  /** @param {any} headers a Headers or a Map */
  setHeaders(headers) {
    checkUnsent(this, 'set');
    if (typeof headers?.keys !== 'function' || typeof headers.get !== 'function') {
      throw ERR_INVALID_ARG_TYPE('headers', ['Headers', 'Map'], headers);
    }
    for (const name of headers.keys()) {
      const cookies = name === 'set-cookie' ? headers.getSetCookie?.() : undefined;
      this.setHeader(name, cookies ?? headers.get(name));
    }
    return this;
  },

  /** Sets the fields that writeHead() or request() was given. In a list, a name may repeat. @param {any} given */
  _setFields(given) {
    if (!Array.isArray(given)) {
      const names = Object.keys(given);
      for (let i = 0; i < names.length; i++) this.setHeader(names[i], given[names[i]]);
      return;
    }
    const pairs = pairsOf(given);
    for (const [name] of pairs) delete this[FIELDS][String(name).toLowerCase()];
    for (const [name, value] of pairs) this.appendHeader(name, value);
  },

  /** @param {string} name */
  getHeader(name) {
    if (typeof name !== 'string') validateString(name, 'name');
    return this[FIELDS][name.toLowerCase()]?.[1];
  },

  /** @param {string} name */
  hasHeader(name) {
    if (typeof name !== 'string') validateString(name, 'name');
    return name.toLowerCase() in this[FIELDS];
  },

  /** @param {string} name */
  removeHeader(name) {
    validateString(name, 'name');
    checkUnsent(this, 'remove');
    const key = name.toLowerCase();
    if (key === 'connection') this._removedConnection = true;
    else if (key === 'content-length') this._removedContLen = true;
    else if (key === 'transfer-encoding') this._removedTE = true;
    else if (key === 'date') this.sendDate = false;
    delete this[FIELDS][key];
  },

  getHeaderNames() {
    return Object.keys(this[FIELDS]);
  },
  getRawHeaderNames() {
    return Object.values(this[FIELDS]).map((entry) => entry[0]);
  },
  getHeaders() {
    const headers = Object.create(null);
    for (const key in this[FIELDS]) headers[key] = this[FIELDS][key][1];
    return headers;
  },

  /** @param {any} trailers */
  addTrailers(trailers) {
    const pairs = pairsOf(trailers);
    for (const [name] of pairs) validateHeaderName(name, 'Trailer name');
    this._trailer = formatFields({ ...pairs });
  },

  /** Settles the head, which goes out with the first write. @param {string} firstLine */
  _storeHeader(firstLine) {
    const fields = this[FIELDS];
    if (fields.cookie || this._uniqueHeaders) {
      for (const key of ['cookie', ...(this._uniqueHeaders ?? [])]) {
        const entry = fields[key.toLowerCase()];
        if (Array.isArray(entry?.[1])) entry[1] = entry[1].join('; ');
      }
    }
    const framing = framingLine(this, fields);
    if (fields.trailer && !this.chunkedEncoding) throw ERR_HTTP_TRAILER_INVALID();
    const date = this.sendDate && !fields.date ? currentDateLine() : '';
    this._header = `${firstLine}${formatFields(fields)}${date}${connectionLines(this, fields)}${framing}\r\n`;
  },

  _implicitHeader() {
    throw ERR_METHOD_NOT_IMPLEMENTED('_implicitHeader()');
  },

  flushHeaders() {
    if (!this._header) this._implicitHeader();
    send(this, '', '', '');
  },

  /** Sends an interim response. @param {string} text @param {Callback} [callback] */
  _writeRaw(text, callback) {
    checkUnsent(this, 'write');
    return send(this, '', text, '', callback);
  },

  /** Gives a socket that has just been assigned what was waiting for it. */
  _flush() {
    const queue = this[QUEUE];
    if (!queue || this[CORKED] > 0) return;
    this[QUEUE] = null;
    this.outputSize = 0;
    for (const [data, before, after, callback] of queue) send(this, data, before, after, callback);
    drainIfIdle(this);
  },

  /** @param {any} chunk @param {any} [encoding] @param {Callback} [callback] */
  write(chunk, encoding, callback) {
    if (typeof encoding === 'function') [encoding, callback] = [undefined, encoding];
    if (typeof callback !== 'function') callback = undefined;
    const data = toData(chunk, encoding);
    if (this.finished || this.destroyed) return refuseWrite(this, callback);
    if (!this._header) this._implicitHeader();
    if (sendBody(this, data, false, callback)) return true;
    this[NEED_DRAIN] = true;
    return false;
  },

  /** @param {any} [chunk] @param {any} [encoding] @param {Callback} [callback] */
  end(chunk, encoding, callback) {
    if (typeof chunk === 'function') [chunk, callback] = [undefined, chunk];
    else if (typeof encoding === 'function') [encoding, callback] = [undefined, encoding];
    if (typeof callback !== 'function') callback = undefined;
    if (this.finished) {
      if (chunk) refuseWrite(this, callback);
      else if (callback && !this.writableFinished) this.on('finish', callback);
      else callback?.(new (streamErrors().ERR_STREAM_ALREADY_FINISHED)('end'));
      return this;
    }
    const data = chunk ? toData(chunk, encoding) : '';
    if (!this._header) {
      this._contentLength = byteLength(data);
      this._implicitHeader();
    }
    if (callback) this.once('finish', callback);
    while (this[CORKED] > 0) this.uncork();
    sendBody(this, data, true, (error) => error || this._finish());
    this.finished = true;
    while (this[WRITING] > 0 && this.socket?.writableCorked) this.socket.uncork();
    return this;
  },

  _finish() {
    this.emit('finish');
  },

  /** @param {Error} [error] */
  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.errored = error;
    if (this.socket) this.socket.destroy(error);
    else this.once('socket', (/** @type {any} */ socket) => socket.destroy(error));
    return this;
  },

  /** @param {number} milliseconds @param {Function} [listener] */
  setTimeout(milliseconds, listener) {
    if (listener) this.on('timeout', listener);
    if (this.socket) this.socket.setTimeout(milliseconds);
    else this.once('socket', (/** @type {any} */ socket) => socket.setTimeout(milliseconds));
    return this;
  },

  cork() {
    this[CORKED]++;
    this[QUEUE] ??= [];
  },
  uncork() {
    if (this[CORKED] > 0 && --this[CORKED] === 0) this._flush();
  },

  pipe() {
    this.emit('error', new (streamErrors().ERR_STREAM_CANNOT_PIPE)());
  },

  /** @param {Error} error */
  [Symbol.for('nodejs.rejection')](error) {
    this.destroy(error);
  },

  get connection() {
    return this.socket;
  },
  set connection(socket) {
    this.socket = socket;
  },
  get headersSent() {
    return Boolean(this._header);
  },
  get closed() {
    return this._closed;
  },
  get writableEnded() {
    return this.finished;
  },
  get writableFinished() {
    return this.finished && !this[QUEUE] && this[WRITING] === 0;
  },
  get writableNeedDrain() {
    return !this.destroyed && !this.finished && this[NEED_DRAIN];
  },
  get writableCorked() {
    return this[CORKED];
  },
  get writableLength() {
    return this.outputSize + (this.socket?.writableLength ?? 0);
  },
  get writableHighWaterMark() {
    return this.socket?.writableHighWaterMark ?? getDefaultHighWaterMark();
  },
  get writableObjectMode() {
    return false;
  },
};
extend(OutgoingMessage, Stream, members);

module.exports = { OutgoingMessage, ERR_HTTP_HEADERS_SENT, FIELDS };
