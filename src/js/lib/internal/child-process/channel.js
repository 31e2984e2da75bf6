'use strict';
// The message channel of fork(). Its JSON form is Node's, so either end may be Node.

const { Buffer } = require('node:buffer');
const { Socket } = require('node:net');
const EventEmitter = require('../../events');
const {
  defineError,
  ERR_INVALID_ARG_TYPE,
  ERR_MISSING_ARGS,
  ERR_UNSUPPORTED,
} = require('../errors');
const { validateObject } = require('../validators');

const ERR_IPC_CHANNEL_CLOSED = defineError('ERR_IPC_CHANNEL_CLOSED', Error, 'Channel closed');
const ERR_IPC_DISCONNECTED = defineError(
  'ERR_IPC_DISCONNECTED',
  Error,
  'IPC channel is already disconnected',
);

const ERR_INVALID_HANDLE_TYPE = defineError(
  'ERR_INVALID_HANDLE_TYPE',
  TypeError,
  'This handle type cannot be sent',
);

const SENDABLE = ['string', 'object', 'number', 'boolean'];
const LENGTH_SIZE = 4;
/** send() returns false while more bytes than this are unsent. */
const BACKLOG = 128 * 1024;

/**
 * @typedef {{encode(message: unknown): unknown, listen(socket: any, receive: (message: unknown) =>
 * void): void}} Format
 */

/** @type {Record<string, Format>} */
const FORMATS = {
  json: {
    encode: (message) => `${JSON.stringify(message)}\n`,
    listen(socket, receive) {
      /** @type {string[]} */
      let pieces = [];
      socket.setEncoding('utf8').on('data', (/** @type {string} */ text) => {
        const lines = text.split('\n');
        const rest = /** @type {string} */ (lines.pop());
        for (const line of lines) {
          receive(JSON.parse(pieces.join('') + line));
          pieces = [];
        }
        pieces.push(rest);
      });
    },
  },
  advanced: {
    encode(message) {
      const { data, buffers } = require('../serialize').serialize(message, []);
      if (buffers.length > 0) throw ERR_UNSUPPORTED('sending shared memory to another process');
      const header = Buffer.alloc(LENGTH_SIZE);
      header.writeUInt32BE(data.byteLength);
      return Buffer.concat([header, new Uint8Array(data)]);
    },
    listen(socket, receive) {
      /** @type {number | undefined} of the next message, once its header has been read */
      let size;
      socket.on('readable', () => {
        for (
          let bytes;
          (bytes = socket.read(size ?? LENGTH_SIZE))?.length === (size ?? LENGTH_SIZE);
        ) {
          const isHeader = size === undefined;
          size = isHeader ? bytes.readUInt32BE() : undefined;
          const data = new Uint8Array(bytes).buffer;
          if (!isHeader)
            receive(require('../serialize').deserialize({ data, buffers: [], hosts: [] }));
        }
      });
    },
  },
};

/** Delivers messages, and holds them while nobody listens. @param {any} target */
function receiverFor(target) {
  /** @type {unknown[]} */
  const held = [];
  /** @param {any} message */
  const deliver = (message) => {
    if (typeof message?.cmd === 'string' && /^NODE_./.test(message.cmd))
      target.emit('internalMessage', message);
    else if (target.listenerCount('message') > 0) target.emit('message', message, undefined);
    else held.push(message);
  };
  target.on('newListener', (/** @type {unknown} */ event) => {
    if (event === 'message' && held.length > 0)
      process.nextTick(() => held.splice(0).forEach(deliver));
  });
  return (/** @type {unknown} */ message) => process.nextTick(deliver, message);
}

/**
 * Gives `target` its send(), disconnect() and events.
 * @param {any} target @param {number} fd @param {string} serialization
 * @returns {any} the socket
 */
function attachChannel(target, fd, serialization) {
  const format = FORMATS[serialization];
  const socket = new Socket({ fd, readable: true, writable: true });
  const ref = () => void socket.ref();
  const unref = () => void socket.unref();
  target.channel = Object.assign(new EventEmitter(), { fd, ref, unref });
  target.connected = true;

  const disconnected = () => {
    if (!target.channel) return;
    target.connected = false;
    target.channel = null;
    process.nextTick(() => target.emit('disconnect'));
  };
  format.listen(socket, receiverFor(target));
  // A failure reaches the send that it hit, or else means that the other side has gone.
  socket.on('error', disconnected).on('end', disconnected).on('close', disconnected);

  /**
   * @param {unknown} message
   * @param {any[]} rest a handle, options and a callback, each optional
   */
  target.send = (message, ...rest) => {
    const at = rest.findIndex((each) => typeof each === 'function');
    const [callback] = at < 0 ? [] : rest.splice(at);
    if (rest[1] !== undefined) validateObject(rest[1], 'options');
    /** @param {unknown} [error] */
    const finish = (error) =>
      callback ? callback(error ?? null) : error && target.emit('error', error);
    if (!target.connected) {
      process.nextTick(finish, ERR_IPC_CHANNEL_CLOSED());
      return false;
    }
    if (message === undefined) throw ERR_MISSING_ARGS('message');
    if (!SENDABLE.includes(typeof message))
      throw ERR_INVALID_ARG_TYPE('message', SENDABLE, message);
    if (rest[0] && typeof rest[0] !== 'object') throw ERR_INVALID_HANDLE_TYPE();
    if (rest[0])
      throw ERR_UNSUPPORTED('sending a socket or server to another process (sendHandle)');
    socket.write(format.encode(message), finish);
    return socket.writableLength < BACKLOG;
  };

  target.disconnect = () => {
    if (!target.connected) return void target.emit('error', ERR_IPC_DISCONNECTED());
    socket.end(() => socket.destroy());
    disconnected();
  };
  return socket;
}

/** In a forked process. The channel keeps it alive only while it listens. */
function connectToParent() {
  const { NODE_CHANNEL_FD: fd, NODE_CHANNEL_SERIALIZATION_MODE: serialization = 'json' } =
    process.env;
  // A worker starts from its parent's process.env, where these are gone.
  if (fd === undefined) return;
  delete process.env.NODE_CHANNEL_FD;
  delete process.env.NODE_CHANNEL_SERIALIZATION_MODE;
  const socket = attachChannel(process, Number(fd), serialization).unref();
  const listeners = () => process.listenerCount('message') + process.listenerCount('disconnect');
  const counts = (/** @type {unknown} */ event) => event === 'message' || event === 'disconnect';
  process.on(
    'newListener',
    (/** @type {unknown} */ event) => counts(event) && listeners() === 0 && socket.ref(),
  );
  process.on(
    'removeListener',
    (/** @type {unknown} */ event) => counts(event) && listeners() === 0 && socket.unref(),
  );
}

module.exports = { attachChannel, connectToParent };
