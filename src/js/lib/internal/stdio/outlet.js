'use strict';
// What follows a write to a descriptor that was queued, or failed. Most scripts never load this.

const binding = require('binding:process');
const lifecycle = require('../lifecycle');
const { hasFlag } = require('../options');
const { errnoError } = require('../system-errors');
const { ignore } = require('./state');

/** A loop that prints and never yields would not hear of its failures, and so would never end. */
const MOST_UNHEARD_FAILURES = 2 ** 20;

/** Failures that lose output which somebody still wants, unlike a reader's going away. */
const LOSES_OUTPUT = /^(ENOSPC|EDQUOT|EFBIG|EIO)$/;

class Outlet {
  /** Some of what was written has not been reported as gone out. */
  isFlushing = false;
  /** Someone was told to wait for 'drain'. */
  owesDrain = false;
  /** @type {((error?: Error) => void)[]} the callbacks for the next flush */
  #waiting = [];
  /** What is queued includes more than the console's writes. */
  #isStrict = false;
  #hasFailed = false;
  /** How many writes have failed in this tick. */
  #failures = 0;

  /** @param {number} fd @param {any} [stream] by default, the process's for that descriptor */
  constructor(fd, stream) {
    this.fd = fd;
    this.given = stream;
  }

  get stream() {
    return this.given ?? process[this.fd === 1 ? 'stdout' : 'stderr'];
  }

  /**
   * @param {number} status what print() returned: the size of the queue, or minus errno
   * @param {boolean} byConsole
   */
  afterWrite(status, byConsole) {
    if (status < 0) return this.#fail(status, byConsole);
    this.#isStrict ||= !byConsole;
    // The lines of --explain do not go through the queue, and must not overtake the script's.
    if (hasFlag('--explain')) binding.flushNow();
    if (!this.isFlushing) this.#flush();
  }

  /** @param {(error?: Error) => void} callback called once all so far has gone out */
  whenWritten(callback) {
    if (this.isFlushing) this.#waiting.push(callback);
    else callback();
  }

  #flush() {
    const callbacks = this.#waiting.splice(0);
    this.isFlushing = true;
    binding.flush(this.fd, (/** @type {any} */ failure) => this.#flushed(failure, callbacks));
  }

  /** @param {any} failure @param {((error?: Error) => void)[]} callbacks */
  #flushed(failure, callbacks) {
    const queued = binding.queued(this.fd);
    const byConsole = !this.#isStrict;
    if (queued > 0) this.#flush();
    else {
      this.isFlushing = this.#isStrict = false;
      callbacks = callbacks.concat(this.#waiting.splice(0));
    }
    if (failure) {
      this.owesDrain = false;
      this.#fail(failure.errno, byConsole);
    } else if (this.owesDrain && queued === 0) {
      this.owesDrain = false;
      this.stream.emit('drain');
    }
    // One that throws must not hold up the others.
    const error = failure ? errnoError(failure.errno, 'write') : null;
    for (const callback of callbacks) process.nextTick(callback, error);
  }

  /** @param {number} errno @returns {Error} */
  describeFailure(errno) {
    const error = errnoError(errno, 'write');
    const isHeard = this.stream.listenerCount('error') > this.stream.listenerCount('error', ignore);
    if (LOSES_OUTPUT.test(error.code) && !isHeard)
      lifecycle.state.lostOutput = error;
    return error;
  }

  /**
   * As on Node, there is one event a tick, and the console's first failure needs no listener.
   * @param {number} errno @param {boolean} byConsole
   */
  #fail(errno, byConsole) {
    const { stream } = this;
    if (this.#failures++ === 0) {
      if (byConsole && !this.#hasFailed) {
        process.nextTick(() => stream.listenerCount('error') || stream.once('error', ignore));
      }
      this.#hasFailed = true;
      stream.destroy(this.describeFailure(errno));
      process.nextTick(() => (this.#failures = 0));
    } else if (this.#failures === MOST_UNHEARD_FAILURES && stream.listenerCount('error') === 0) {
      lifecycle.uncaught(errnoError(errno, 'write'));
    }
  }
}

/** @type {Outlet[]} */
const standard = [];

/** @param {number} fd @param {any} [stream] @returns {Outlet} the one that the console shares */
function standardOutlet(fd, stream) {
  const outlet = (standard[fd] ??= new Outlet(fd));
  outlet.given ??= stream;
  return outlet;
}

module.exports = { Outlet, standardOutlet };
