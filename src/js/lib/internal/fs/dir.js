'use strict';
// opendir() and Dir.

const binding = require('binding:fs');
const { defineError, ERR_INVALID_THIS, ERR_MISSING_ARGS } = require('../errors');
const { validateFunction, validateUint32 } = require('../validators');
const { isUtf8, toOptions, toPath } = require('./arguments');
const { call, childPath, toEntries } = require('./operations');
const { BLOCKING, PROMISE, mapped, planned } = require('./steps');

/** @typedef {import('./steps').Plan} Plan */

const ERR_DIR_CLOSED = defineError('ERR_DIR_CLOSED', Error, 'Directory handle was closed');
const ERR_DIR_CONCURRENT_OPERATION = defineError(
  'ERR_DIR_CONCURRENT_OPERATION',
  Error,
  'Cannot do synchronous work on directory handle with concurrent asynchronous operations',
);

class Dir {
  #fd;
  #guard;
  #path;
  #options;
  /** @type {any[]} read but not yet given, last first */
  #entries = [];
  /** @type {any[]} folders still to list, if recursive */
  #folders = [];
  #pending = 0;
  /** @type {Promise<unknown>} */
  #last = Promise.resolve();

  /** @param {number} fd @param {any} path @param {Record<string, any>} options */
  constructor(fd, path, options) {
    if (fd === undefined) throw ERR_MISSING_ARGS('handle');
    this.#fd = fd;
    this.#guard = binding.guard(fd);
    this.#path = path;
    this.#options = options;
  }

  get path() {
    if (!(#path in this)) throw ERR_INVALID_THIS('Dir');
    return this.#path;
  }

  /** @returns {Plan} */
  *#next() {
    if (this.#fd < 0) throw ERR_DIR_CLOSED();
    const { encoding, recursive, bufferSize } = this.#options;
    if (this.#entries.length === 0) {
      // A batch is what one system call gives, which is far more than Node's default of 32.
      /** @type {any[]} */
      const entries = [];
      for (let size = -1; size < entries.length && entries.length < bufferSize; ) {
        size = entries.length;
        const listing = yield call('listSome', this.#fd, !isUtf8(encoding));
        for (const entry of toEntries(this.#path, listing, encoding)) entries.push(entry);
      }
      this.#entries = entries.reverse();
    }
    while (this.#entries.length === 0 && this.#folders.length > 0) {
      const folder = this.#folders.pop();
      this.#entries = toEntries(
        folder,
        yield call('list', folder, !isUtf8(encoding)),
        encoding,
      ).reverse();
    }
    const entry = this.#entries.pop() ?? null;
    if (recursive && entry?.isDirectory())
      this.#folders.push(childPath(entry.parentPath, entry.name));
    return entry;
  }

  /** @returns {Plan} */
  *#close() {
    const fd = this.#fd;
    if (fd < 0) throw ERR_DIR_CLOSED();
    this.#fd = -1;
    binding.unguard(this.#guard);
    yield call('close', fd);
  }

  /** @param {Plan} plan */
  #block(plan) {
    if (this.#pending > 0) throw ERR_DIR_CONCURRENT_OPERATION();
    return planned(plan)(BLOCKING);
  }

  /** Runs after those before it. @param {Plan} plan @param {any} callback @returns {any} */
  #queue(plan, callback) {
    if (callback !== undefined) validateFunction(callback, 'callback');
    this.#pending++;
    const outcome = this.#last.then(() => planned(plan)(PROMISE)).finally(() => this.#pending--);
    this.#last = outcome.catch(() => {});
    if (!callback) return outcome;
    outcome.then(
      (value) => process.nextTick(callback, null, value),
      (error) => process.nextTick(callback, error),
    );
  }

  /** @param {Function} [callback] */
  read(callback) {
    if (callback && this.#fd < 0) throw ERR_DIR_CLOSED();
    return this.#queue(this.#next(), callback);
  }

  readSync() {
    return this.#block(this.#next());
  }

  /** @param {Function} [callback] */
  close(callback) {
    return this.#queue(this.#close(), callback);
  }

  closeSync() {
    this.#block(this.#close());
  }

  async *entries() {
    try {
      for (let entry; (entry = await this.read());) yield entry;
    } finally {
      await this.close();
    }
  }

  [Symbol.asyncIterator]() {
    return this.entries();
  }
}

/** @param {any} path @param {any} options */
function opendir(path, options) {
  path = toPath(path);
  options = { bufferSize: 1, ...toOptions(options) };
  validateUint32(options.bufferSize, 'options.bufferSize', true);
  return mapped(call('opendir', path, binding.O_DIRECTORY), (fd) => new Dir(fd, path, options));
}

module.exports = { Dir, opendir };
