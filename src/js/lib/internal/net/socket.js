'use strict';
// net.Socket: a Duplex over the handle of a connection.

const binding = require('binding:net');
const { Buffer } = require('../../buffer');
const { Duplex } = require('node:stream');
const { setImmediate, setTimeout, clearTimeout } = require('../../timers');
const errors = require('../errors');
const { validateFunction, validateInt32, validateNumber } = require('../validators');
const { Backlog, SLICE_LENGTH, dataOf } = require('./backlog');
const { errnoError, extend, normalizeArguments } = require('./common');

/** @typedef {import('./common').Options} Options */
/** @typedef {(error?: Error | null) => void} Callback */

const { defineError } = errors;
const ERR_SOCKET_CLOSED = defineError('ERR_SOCKET_CLOSED', Error, 'Socket is closed');
const ERR_SOCKET_CLOSED_BEFORE_CONNECTION = defineError(
  'ERR_SOCKET_CLOSED_BEFORE_CONNECTION',
  Error,
  'Socket closed before the connection was established',
);
const ERR_INVALID_HANDLE_TYPE = defineError(
  'ERR_INVALID_HANDLE_TYPE',
  TypeError,
  'This handle type cannot be sent',
);

const ECANCELED = -125;
const LONGEST_TIMEOUT = 2 ** 31 - 1;
const { prototype: duplex } = Duplex;

/** The key of what a socket keeps to itself. */
const INNER = Symbol('inner');

/** @param {Options} options */
function innerState({ onread, noDelay, keepAlive, keepAliveInitialDelay = 0 }) {
  const ownBuffers =
    typeof onread?.callback === 'function' &&
    (typeof onread.buffer === 'function' || onread.buffer instanceof Uint8Array);
  return {
    /** Data can move: the handle is connected and, for TLS, has shaken hands. */
    open: false,
    /** What waits for that: a write or the end. It gets an error if the socket closes first. */
    whenOpen: /** @type {Callback | null} */ (null),
    /** The callback of the write or end that the handle is busy with. */
    pending: /** @type {Callback | null} */ (null),
    wantsInput: false,
    timer: /** @type {any} */ (null),
    unsentAtTimeout: 0,
    referenced: true,
    noDelay: Boolean(noDelay),
    keepAlive: Boolean(keepAlive),
    keepAliveSeconds: Math.trunc(Math.max(keepAliveInitialDelay, 0) / 1000),
    onread: ownBuffers ? onread : null,
    readBuffer: /** @type {Uint8Array | null} */ (null),
    local: undefined,
    peer: undefined,
    /** The handle's counts, once it is gone. */
    bytesRead: 0,
    bytesWritten: 0,
    /** The pieces of the write that waits for the socket to open. */
    held: /** @type {unknown[]} */ ([]),
    /** What the handle has not been given yet of the write that it is busy with. */
    backlog: /** @type {Backlog | null} */ (null),
    reset: false,
  };
}

/** Fills the script's own buffers, and gives back what is left when it pauses. @param {any} socket @param {Uint8Array} input */
function fillOwnBuffers(socket, input) {
  const inner = socket[INNER];
  const { buffer: source, callback } = inner.onread;
  const next = () => (typeof source === 'function' ? source() : source);
  while (input.length > 0 && inner.wantsInput && !socket.destroyed) {
    const buffer = (inner.readBuffer ??= next());
    const size = Math.min(buffer.length, input.length);
    buffer.set(input.subarray(0, size));
    input = input.subarray(size);
    if (callback.call(socket, size, buffer) === false) setReading(socket, false);
    inner.readBuffer = next();
  }
  if (input.length > 0) socket._handle?.pushBack(input);
}

/** @param {any} socket @param {boolean} wanted */
function setReading(socket, wanted) {
  const inner = socket[INNER];
  inner.wantsInput = wanted;
  if (!inner.open) return;
  if (wanted) socket._handle?.readStart();
  else socket._handle?.readStop();
}

/** @this {any} @param {Uint8Array} input */
function onread(input) {
  const socket = this.owner;
  const inner = socket[INNER];
  const state = socket._readableState;
  inner.timer?.refresh();
  if (inner.onread) {
    fillOwnBuffers(socket, input);
  } else if (state.flowing && state.length === 0 && !state.decoder && state.pipes.length === 0) {
    // push() would come to the same, at several times the cost.
    state.dataEmitted = true;
    socket.emit('data', input);
  } else if (!socket.push(input)) {
    setReading(socket, false);
  }
}

/** @this {any} @param {number} errno @param {string} [message] */
function onend(errno, message) {
  const socket = this.owner;
  const error = errno && socket._inputError(errno, message);
  if (error) return void socket.destroy(error);
  socket.push(null);
  socket.read(0);
}

/** Ends the write or shutdown that the handle was busy with. @this {any} @param {number} errno */
function onflush(errno) {
  const inner = this.owner[INNER];
  const callback = inner.pending;
  inner.pending = null;
  inner.timer?.refresh();
  const result = errno || (inner.backlog?.writeTo(this) ?? 0);
  concludeWrite(this.owner, result, callback);
}

/**
 * Calls back, or waits for a handle that is full.
 * @param {any} socket @param {number} result of the handle's write() @param {Callback} callback
 */
function concludeWrite(socket, result, callback) {
  const inner = socket[INNER];
  if (result > 0 && (result = socket._handle.flush()) === 0) {
    inner.pending = callback;
    return;
  }
  inner.backlog = null;
  callback(result < 0 ? errnoError(result, 'write') : null);
}

/** @param {any} socket @param {any} handle */
function attach(socket, handle) {
  socket._handle = Object.assign(handle, { owner: socket, onread, onend, onflush });
  if (!socket[INNER].referenced) handle.setReferenced(false);
}

/** Lets data move, and starts what has been waiting for that. @param {any} socket */
function markOpen(socket) {
  const inner = socket[INNER];
  const { whenOpen } = inner;
  inner.open = true;
  inner.whenOpen = null;
  if (inner.wantsInput) socket._handle.readStart();
  whenOpen?.();
}

/** @param {number} fd @returns {object} */
function adopt(fd) {
  validateInt32(fd, 'fd', 0);
  const handle = binding.adopt(fd);
  if (typeof handle === 'number') throw errnoError(handle, 'open');
  require('../fs/descriptors').untrack(fd);
  return handle;
}

/** @this {any} @param {any} chunk @param {any} encoding @param {any} callback */
function writeAfterPeerEnded(chunk, encoding, callback) {
  if (!this.writableEnded) return duplex.write.call(this, chunk, encoding, callback);
  const error = new Error('This socket has been ended by the other party');
  Object.assign(error, { code: 'EPIPE' });
  const done = typeof encoding === 'function' ? encoding : callback;
  if (typeof done === 'function') process.nextTick(done, error);
  this.destroy(error);
  return false;
}

/** @this {any} */
function onInputEnded() {
  if (!this.allowHalfOpen) this.write = writeAfterPeerEnded;
}

/** @this {any} @param {any} [options] @returns {any} */
function Socket(options) {
  if (!(this instanceof Socket)) return Reflect.construct(Socket, [options]);
  const self = /** @type {any} */ (this);
  options = typeof options === 'number' ? { fd: options } : { ...options };
  for (const name of ['objectMode', 'readableObjectMode', 'writableObjectMode']) {
    if (!options[name]) continue;
    throw errors.ERR_INVALID_ARG_VALUE(`options.${name}`, options[name], 'is not supported');
  }
  if (options.keepAliveInitialDelay !== undefined) {
    validateNumber(options.keepAliveInitialDelay, 'options.keepAliveInitialDelay');
  }
  self.connecting = false;
  self._hadError = false;
  self._handle = self._host = self._server = self.server = null;
  self[INNER] = innerState(options);
  options.allowHalfOpen = Boolean(options.allowHalfOpen);
  options.emitClose = options.decodeStrings = false;
  options.autoDestroy = true;
  Duplex.call(self, options);
  self.on('end', onInputEnded);

  const handle = options.handle ?? (options.fd === undefined ? null : adopt(options.fd));
  if (!handle) return;
  attach(self, handle);
  markOpen(self);
  if (options.readable === false) return;
  if (options.pauseOnCreate) self._readableState.flowing = false;
  else if (!options.manualStart) self.read(0);
}

/** @param {any} socket @param {'local' | 'peer'} end @returns {Options} */
function addressOf(socket, end) {
  const handle = socket._handle;
  return (
    (socket[INNER][end] ??= end === 'peer' ? handle?.peerAddress() : handle?.localAddress()) ?? {}
  );
}

/** @param {any} socket @param {{chunk: any, encoding: string}[]} pieces @param {Callback} callback */
function send(socket, pieces, callback) {
  const inner = socket[INNER];
  const handle = socket._handle;
  if (!inner.open && (socket.connecting || socket.secureConnecting || handle)) {
    socket._start?.();
    inner.held = pieces;
    inner.whenOpen = (/** @type {Error} */ error) => {
      inner.held = [];
      if (error) callback(error);
      else send(socket, pieces, callback);
    };
    return;
  }
  if (!handle) return callback(ERR_SOCKET_CLOSED());
  inner.timer?.refresh();
  let result = 0;
  let next = 0;
  while (result === 0 && next < pieces.length && pieces[next].chunk.length <= SLICE_LENGTH) {
    result = handle.write(dataOf(pieces[next++]));
  }
  if (next === pieces.length && result === 0) return callback();
  if (next < pieces.length) inner.backlog = new Backlog(pieces.slice(next));
  concludeWrite(socket, result || (inner.backlog?.writeTo(handle) ?? 0), callback);
}

/** @param {{chunk: any, encoding: string}} piece @returns {number} */
const sizeOf = ({ chunk, encoding }) => Buffer.byteLength(chunk, encoding);

/** @param {any} socket */
function applyOptions(socket) {
  const { noDelay, keepAlive, keepAliveSeconds } = socket[INNER];
  if (noDelay) socket._handle.setNoDelay(true);
  if (keepAlive) socket._handle.setKeepAlive(true, keepAliveSeconds);
}

/** A write that is getting on, however slowly, is activity. @param {any} socket */
function timeOut(socket) {
  const inner = socket[INNER];
  const unsent = inner.pending ? socket._handle.writeQueueSize : 0;
  const progressing = unsent > 0 && unsent !== inner.unsentAtTimeout;
  inner.unsentAtTimeout = unsent;
  if (progressing) inner.timer.refresh();
  else socket._onTimeout();
}

/** @param {any} socket @param {boolean} referenced */
function setReferenced(socket, referenced) {
  socket[INNER].referenced = referenced;
  socket._handle?.setReferenced(referenced);
  return socket;
}

/** @type {ThisType<any> & Record<PropertyKey, any>} */
const members = {
  /** @param {any[]} args */
  connect(...args) {
    const [options, listener] = Array.isArray(args[0]) ? args[0] : normalizeArguments(args);
    if (listener) this.once('connect', listener);
    if (options.port === undefined && options.path == null) {
      throw errors.ERR_MISSING_ARGS(['options', 'port', 'path']);
    }
    const inner = this[INNER];
    if (this.write === writeAfterPeerEnded) delete this.write;
    if (this.destroyed && !this._readableState.errored?.name?.startsWith('Abort')) {
      this._undestroy();
      this._readableState.reading = false;
      inner.local = inner.peer = undefined;
      inner.reset = inner.wantsInput = false;
    }
    if (this.destroyed) return this;
    if (!this._handle) attach(this, binding.newStream());
    inner.timer?.refresh();
    this.connecting = true;
    require('./connect').connect(this, options, () => {
      this.connecting = false;
      inner.timer?.refresh();
      applyOptions(this);
      this._connected();
    });
    return this;
  },

  _connected() {
    const inner = this[INNER];
    inner.open = true;
    this.emit('connect');
    if (!this._handle) return;
    // A listener may have begun TLS, or an earlier write may still be waiting.
    if (inner.open) markOpen(this);
    this.emit('ready');
    if (!this.isPaused()) this.read(0);
  },

  /** @param {number} errno @returns {Error | null} what a failure to read means to the script */
  _inputError: (errno) => errnoError(errno, 'read'),

  _read() {
    setReading(this, true);
  },

  /** @param {any} chunk @param {string} encoding @param {Callback} callback */
  _write(chunk, encoding, callback) {
    send(this, [{ chunk, encoding }], callback);
  },

  /** @param {{chunk: any, encoding: string}[]} pieces @param {Callback} callback */
  _writev(pieces, callback) {
    send(this, pieces, callback);
  },

  /** @param {Callback} callback */
  _final(callback) {
    const inner = this[INNER];
    if (!this._handle && !this.connecting) return callback();
    if (!inner.open) {
      inner.whenOpen = (/** @type {Error} */ error) => error || this._final(callback);
      return;
    }
    const errno = this._handle.shutdown();
    if (errno < 0) callback(errnoError(errno, 'shutdown'));
    else inner.pending = callback;
  },

  /** @param {Error | null} error @param {Callback} callback */
  _destroy(error, callback) {
    const inner = this[INNER];
    const handle = this._handle;
    const { whenOpen, pending } = inner;
    this.connecting = inner.open = false;
    const unwritten = inner.backlog?.size ?? 0;
    this._handle = inner.whenOpen = inner.pending = inner.backlog = null;
    clearTimeout(inner.timer);
    inner.timer = null;
    if (handle) {
      inner.bytesRead = handle.bytesRead;
      inner.bytesWritten = handle.bytesWritten + unwritten;
      if (inner.reset) handle.reset();
      handle.close();
    }
    callback(error);
    const finish = () => {
      pending?.(error ?? errnoError(ECANCELED, 'write'));
      this.emit('close', Boolean(error));
      whenOpen?.(ERR_SOCKET_CLOSED_BEFORE_CONNECTION());
    };
    if (handle) setImmediate(finish);
    else process.nextTick(finish);
    this._server?._connectionClosed();
    this._server = null;
  },

  pause() {
    if (this[INNER].onread) setReading(this, false);
    return duplex.pause.call(this);
  },

  resume() {
    if (this[INNER].onread) setReading(this, true);
    return duplex.resume.call(this);
  },

  destroySoon() {
    if (this.writable) this.end();
    if (this.writableFinished) this.destroy();
    else this.once('finish', this.destroy);
  },

  resetAndDestroy() {
    if (!this._handle) return this.destroy(ERR_SOCKET_CLOSED());
    if (this.connecting) return this.once('connect', this.resetAndDestroy);
    if (!this.localPort) throw ERR_INVALID_HANDLE_TYPE();
    this[INNER].reset = true;
    return this.destroy();
  },

  /** @param {number} milliseconds @param {Function} [listener] */
  setTimeout(milliseconds, listener) {
    if (this.destroyed) return this;
    this.timeout = milliseconds;
    validateDuration(milliseconds, 'msecs');
    if (listener !== undefined) validateFunction(listener, 'callback');
    const inner = this[INNER];
    clearTimeout(inner.timer);
    const delay = Math.min(milliseconds, LONGEST_TIMEOUT);
    if (delay < milliseconds) {
      const message = `${milliseconds} does not fit into a 32-bit signed integer.`;
      const outcome = `Timer duration was truncated to ${delay}.`;
      process.emitWarning(`${message}\n${outcome}`, 'TimeoutOverflowWarning');
    }
    inner.timer = delay > 0 ? setTimeout(timeOut, delay, this).unref() : null;
    if (listener && delay > 0) this.once('timeout', listener);
    else if (listener) this.removeListener('timeout', listener);
    return this;
  },

  _onTimeout() {
    this.emit('timeout');
  },

  setNoDelay(noDelay = true) {
    const inner = this[INNER];
    if (inner.noDelay !== Boolean(noDelay)) this._handle?.setNoDelay?.(Boolean(noDelay));
    inner.noDelay = Boolean(noDelay);
    return this;
  },

  setKeepAlive(enable = false, initialDelay = 0) {
    const inner = this[INNER];
    const keepAlive = Boolean(enable);
    const keepAliveSeconds = Math.trunc(initialDelay / 1000) || 0;
    if (
      keepAlive !== inner.keepAlive ||
      (keepAlive && keepAliveSeconds !== inner.keepAliveSeconds)
    ) {
      this._handle?.setKeepAlive(keepAlive, keepAliveSeconds);
    }
    Object.assign(inner, { keepAlive, keepAliveSeconds });
    return this;
  },

  ref() {
    return setReferenced(this, true);
  },
  unref() {
    return setReferenced(this, false);
  },

  address() {
    return addressOf(this, 'local');
  },
  get localAddress() {
    return addressOf(this, 'local').address;
  },
  get localFamily() {
    return addressOf(this, 'local').family;
  },
  get localPort() {
    return addressOf(this, 'local').port;
  },
  get remoteAddress() {
    return addressOf(this, 'peer').address;
  },
  get remoteFamily() {
    return addressOf(this, 'peer').family;
  },
  get remotePort() {
    return addressOf(this, 'peer').port;
  },

  get _connecting() {
    return this.connecting;
  },
  get pending() {
    return !this._handle || this.connecting;
  },
  get readyState() {
    if (this.connecting) return 'opening';
    if (this.readable) return this.writable ? 'open' : 'readOnly';
    return this.writable ? 'writeOnly' : 'closed';
  },
  get bufferSize() {
    return this._handle ? this.writableLength : undefined;
  },
  get bytesRead() {
    return this._handle?.bytesRead ?? this[INNER]?.bytesRead;
  },
  get bytesWritten() {
    const inner = this[INNER];
    if (!inner) return undefined;
    const sent = (this._handle?.bytesWritten ?? inner.bytesWritten) + (inner.backlog?.size ?? 0);
    return [...inner.held, ...this.writableBuffer].reduce((sum, each) => sum + sizeOf(each), sent);
  },
};
extend(Socket, Duplex, members);

/** @param {any} value @param {string} name */
function validateDuration(value, name) {
  validateNumber(value, name);
  if (value >= 0 && value < Infinity) return;
  throw errors.ERR_OUT_OF_RANGE(name, 'a non-negative finite number', value);
}

/**
 * Writes straight to the handle if nothing is queued in the stream, as HTTP does for each message.
 * Returns false, having done nothing, if the caller must use write(). Otherwise it returns 0, a
 * negative errno value, or 1 if the handle is full, so that even an empty write() would wait.
 * @param {any} socket @param {string | Uint8Array} data UTF-8
 * @param {string} [before] Latin-1 @param {string} [after] Latin-1
 * @returns {number | false}
 */
function writeDirectly(socket, data, before, after) {
  const inner = socket[INNER];
  const state = socket._writableState;
  if (!inner?.open || inner.pending || socket.write !== duplex.write) return false;
  if (state.length > 0 || state.corked || state.ending || data.length > SLICE_LENGTH) return false;
  inner.timer?.refresh();
  return socket._handle.write(data, before, after);
}

/**
 * Pauses a socket, or any other stream. Unlike pause(), it leaves further input in the kernel.
 * @param {any} socket
 */
function holdInput(socket) {
  socket.pause();
  if (!socket[INNER]) return;
  setReading(socket, false);
  socket._readableState.reading = false; // so that resuming calls _read()
}

module.exports = {
  Socket,
  INNER,
  LONGEST_TIMEOUT,
  applyOptions,
  attach,
  holdInput,
  markOpen,
  setReading,
  validateDuration,
  writeDirectly,
};
