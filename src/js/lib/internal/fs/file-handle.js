'use strict';

const binding = require('binding:fs');
const EventEmitter = require('../../events');
const { toOptions } = require('./arguments');
const contents = require('./contents');
const { untrack } = require('./descriptors');
const { operations } = require('./operations');
const { PROMISE, abortError } = require('./steps');

/** How many streams use the handle, which cannot move to another thread meanwhile. */
const LOCKS = Symbol('locks');
const WEB_CHUNK_SIZE = 64 * 1024;

/** @param {any} data */
const isStreamed = (data) =>
  typeof data === 'object' &&
  !ArrayBuffer.isView(data) &&
  !!(data?.[Symbol.iterator] ?? data?.[Symbol.asyncIterator]);

class FileHandle extends EventEmitter {
  #fd;
  #guard;
  /** @type {Set<Promise<unknown>>} the close waits for these */
  #running = new Set();
  /** @type {Promise<void> | undefined} */
  #closing;
  #hasWebStream = false;
  [LOCKS] = 0;

  /** @param {number} fd */
  constructor(fd) {
    super();
    this.#fd = fd;
    untrack(fd);
    this.#guard = binding.guard(fd);
  }

  get fd() {
    return this.#fd;
  }

  /**
   * @param {string} syscall
   * @param {import('./steps').Operation} operation
   * @param {unknown[]} args
   */
  async #run(syscall, operation, ...args) {
    if (this.#fd < 0) throw Object.assign(new Error('file closed'), { code: 'EBADF', syscall });
    const outcome = operation(this.#fd, ...args)(PROMISE);
    this.#running.add(outcome);
    try {
      return await outcome;
    } finally {
      this.#running.delete(outcome);
    }
  }

  /** @param {unknown} mode */
  chmod(mode) {
    return this.#run('fchmod', operations.fchmod, mode);
  }
  /** @param {unknown} uid @param {unknown} gid */
  chown(uid, gid) {
    return this.#run('fchown', operations.fchown, uid, gid);
  }
  datasync() {
    return this.#run('fdatasync', operations.fdatasync);
  }
  sync() {
    return this.#run('fsync', operations.fsync);
  }
  /** @param {unknown} [options] */
  stat(options) {
    return this.#run('fstat', operations.fstat, options);
  }
  /** @param {unknown} [length] */
  truncate(length) {
    return this.#run('ftruncate', operations.ftruncate, length);
  }
  /** @param {unknown} atime @param {unknown} mtime */
  utimes(atime, mtime) {
    return this.#run('futimes', operations.futimes, atime, mtime);
  }
  /** @param {unknown} [options] */
  readFile(options) {
    return this.#run('readFile', contents.readFile, options);
  }

  /** @param {any} data @param {any} [options] */
  async writeFile(data, options) {
    if (!isStreamed(data)) return this.#run('writeFile', contents.writeFile, data, options);
    const { signal, flush, encoding } = toOptions(options);
    if (signal?.aborted) throw abortError(signal);
    for await (const chunk of data) {
      const bytes = ArrayBuffer.isView(chunk)
        ? chunk
        : require('node:buffer').Buffer.from(chunk, encoding);
      await this.#run('writeFile', contents.writeFile, bytes, { signal });
    }
    if (flush) await this.sync();
  }

  /** @param {unknown} data @param {unknown} [options] */
  appendFile(data, options) {
    return this.writeFile(data, options);
  }

  /** @param {any[]} given */
  async read(...given) {
    const [buffer, offset, length, position] = contents.withReadBuffer(given);
    const at = typeof position === 'bigint' || Number.isSafeInteger(position) ? position : null;
    const bytesRead = await this.#run('read', contents.read, buffer, offset, length, at);
    return { __proto__: null, bytesRead, buffer };
  }

  /** @param {unknown} buffer @param {unknown[]} rest */
  async write(buffer, ...rest) {
    return {
      __proto__: null,
      bytesWritten: await this.#run('write', contents.write, buffer, ...rest),
      buffer,
    };
  }

  /** @param {unknown} buffers @param {unknown} [position] */
  async readv(buffers, position) {
    return {
      __proto__: null,
      bytesRead: await this.#run('readv', contents.readv, buffers, position),
      buffers,
    };
  }

  /** @param {unknown} buffers @param {unknown} [position] */
  async writev(buffers, position) {
    return {
      __proto__: null,
      bytesWritten: await this.#run('writev', contents.writev, buffers, position),
      buffers,
    };
  }

  /** @param {object} [options] */
  createReadStream(options) {
    return require('./streams').ReadStream(undefined, { ...options, fd: this });
  }

  /** @param {object} [options] */
  createWriteStream(options) {
    return require('./streams').WriteStream(undefined, { ...options, fd: this });
  }

  /** @param {object} [options] */
  readLines(options) {
    return require('node:readline').createInterface({
      input: this.createReadStream(options),
      crlfDelay: Infinity,
    });
  }

  /** @param {{type?: string}} [options] */
  readableWebStream({ type } = {}) {
    const { ERR_INVALID_STATE } = require('../errors');
    if (this.#fd < 0) throw ERR_INVALID_STATE('The FileHandle is closed');
    if (this.#hasWebStream) throw ERR_INVALID_STATE('The FileHandle is locked');
    this.#hasWebStream = true;
    this[LOCKS]++;
    let ended = false;
    /** @param {any} controller */
    const end = (controller) => {
      if (ended || controller.desiredSize === null) return;
      ended = true;
      controller.close();
      controller.byobRequest?.respond(0);
    };
    const source = {
      type,
      start: (/** @type {any} */ controller) => this.once('close', () => end(controller)),
      cancel: () => void (ended = true),
      pull: async (/** @type {any} */ controller) => {
        const chunk = new Uint8Array(WEB_CHUNK_SIZE);
        const { bytesRead } = await this.read(chunk);
        if (ended || bytesRead === 0) end(controller);
        else
          controller.enqueue(
            type ? chunk.subarray(0, bytesRead) : chunk.buffer.slice(0, bytesRead),
          );
      },
    };
    return new (require('node:stream/web').ReadableStream)(source, { highWaterMark: 0 });
  }

  #release() {
    const fd = this.#fd;
    this.#fd = -1;
    binding.unguard(this.#guard);
    return fd;
  }

  /** Bound, as scripts pass it around. */
  close = () => {
    if (this.#fd < 0) return this.#closing ?? Promise.resolve();
    const step = operations.close(this.#release());
    const close = () => step(PROMISE);
    this.#closing =
      this.#running.size > 0 ? Promise.allSettled(this.#running).then(close) : close();
    this.emit('close');
    return /** @type {Promise<void>} */ (this.#closing);
  };

  [Symbol.asyncDispose]() {
    return this.close();
  }

  /** For structuredClone(). */
  [Symbol.for('eddy.transfer')]() {
    return new FileHandle(this.#release());
  }

  /** For moving the descriptor to another thread. */
  static transferring = {
    isBusy: (/** @type {FileHandle} */ handle) =>
      handle.#fd < 0 || handle[LOCKS] > 0 || handle.#running.size > 0,
    release: (/** @type {FileHandle} */ handle) => handle.#release(),
  };
}

module.exports = { FileHandle, LOCKS, isStreamed };
