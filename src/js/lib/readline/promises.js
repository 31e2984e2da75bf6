'use strict';

const { ERR_INVALID_ARG_TYPE } = require('../internal/errors');
const { sequences } = require('../internal/readline/cursor');
const { Interface: Base, ask } = require('../internal/readline/interface');
const { validateBoolean, validateInteger } = require('../internal/validators');

class Interface extends /** @type {any} */ (Base) {
  /** @param {string} query @param {{signal?: unknown}} [options] @returns {Promise<string>} */
  question(query, options) {
    return new Promise((resolve, reject) => ask(this, query, options?.signal, resolve, reject));
  }

  /** @param {string} line @param {(error: unknown, result?: unknown) => void} done */
  async _askCompleter(line, done) {
    let result;
    try {
      result = await this.completer(line);
    } catch (error) {
      return done(error);
    }
    done(null, result);
  }
}

/** Gathers actions on a terminal, to send them at once. */
class Readline {
  #stream;
  #autoCommit;
  #pending = '';

  /** @param {any} stream @param {{autoCommit?: boolean}} [options] */
  constructor(stream, options) {
    if (!require('node:stream').isWritable(stream))
      throw ERR_INVALID_ARG_TYPE('stream', 'Writable', stream);
    this.#stream = stream;
    this.#autoCommit = options?.autoCommit ?? false;
    validateBoolean(this.#autoCommit, 'options.autoCommit');
  }

  /** @param {string} sequence */
  #add(sequence) {
    if (this.#autoCommit) process.nextTick(() => this.#stream.write(sequence));
    else this.#pending += sequence;
    return this;
  }

  /** @param {number} x @param {number} [y] */
  cursorTo(x, y) {
    validateInteger(x, 'x');
    if (y != null) validateInteger(y, 'y');
    return this.#add(sequences.cursorTo(x, y));
  }

  /** @param {number} dx @param {number} dy */
  moveCursor(dx, dy) {
    if (!dx && !dy) return this;
    validateInteger(dx, 'dx');
    validateInteger(dy, 'dy');
    return this.#add(sequences.moveCursor(dx, dy));
  }

  /** @param {number} direction */
  clearLine(direction) {
    validateInteger(direction, 'dir', -1, 1);
    return this.#add(sequences.clearLine(direction));
  }

  clearScreenDown() {
    return this.#add(sequences.clearScreenDown());
  }

  commit() {
    const text = this.#pending;
    this.rollback();
    return new Promise((resolve) => this.#stream.write(text, resolve));
  }

  rollback() {
    this.#pending = '';
    return this;
  }
}

/** @param {unknown[]} args */
function createInterface(...args) {
  return Reflect.construct(Interface, args);
}

module.exports = {
  Interface,
  Readline,
  createInterface,
};
