'use strict';
// The keyed queue. types/eddy.d.ts has the contracts.

const binding = require('binding:queue');
const { getFrame, swapFrame, frameWith } = require('../internal/async-frame');
const { integer, milliseconds, checkOptions, request, Stoppable, STOP } = require('../internal/eddy/calls');
const validators = require('../internal/validators');

/** @import * as Api from 'eddy:queue' */
/** @typedef {{key: string, item: any, priority?: number}} Added */

const { validateAbortSignal: signal, validateFunction, validateString } = validators;

/** The frame's key for the attempt that code runs for, which gives up its slot while it waits. */
const ATTEMPT = Symbol('queue attempt');

/** By eddy_queue_state. @type {Api.State[]} */
const STATES = ['absent', 'waiting', 'running', 'finished', 'finished'];

const WAIT = { signal };
const ADD = { ...WAIT, priority: integer(-(2 ** 31)) };
const OPTIONS = {
  limit: integer(1),
  /** @param {unknown} value @param {string} name */
  parent(value, name) {
    if (!(value instanceof Queue)) throw require('../internal/errors').ERR_INVALID_ARG_TYPE(name, 'Queue', value);
  },
  capacity: integer(1),
  maxResults: integer(1),
  forget: validators.validateBoolean,
  rate: integer(1),
  period: milliseconds,
  timeout: milliseconds,
  retries: integer(0, 65_534),
  backoff: milliseconds,
  maxBackoff: milliseconds,
  onError: validateFunction,
};

class Entry extends Stoppable {
  /** @param {number} attempt */
  constructor(attempt) {
    super();
    this.attempt = attempt;
  }
}

/** @param {unknown} error */
function leaveUnhandled(error) {
  Promise.reject(error);
}

/**
 * @template Result, Item
 * @implements {Api.Queue<Result, Item>}
 */
class Queue {
  #handle;
  #processor;
  #retries;

  /** @param {Api.Processor<Result, Item>} processor @param {Api.Options} [options] */
  constructor(processor, options) {
    validateFunction(processor, 'processor');
    const { parent, onError = leaveUnhandled, ...settings } = checkOptions(options, OPTIONS);
    this.#processor = processor;
    this.#retries = settings.retries ?? 0;
    this.#handle = binding.create(settings, parent && parent.#handle);
    this.#handle.onstart = this.#run.bind(this);
    this.#handle.onfail = (/** @type {Added} */ { key }, /** @type {unknown} */ error) => onError(error, key);
  }

  /** @param {any} attempt @param {Added} added @param {number} count */
  async #run(attempt, { key, item }, count) {
    const entry = new Entry(count);
    attempt.onstop = () => entry[STOP]('The entry was cancelled or timed out');
    swapFrame(frameWith(ATTEMPT, attempt));
    try {
      attempt.finish(await this.#processor(key, item, entry));
    } catch (error) {
      attempt.finish(error, true, count <= this.#retries);
    }
  }

  /**
   * Without a signal, the binding's own promise is all that a waiter costs.
   * @param {string} method @param {string} key @param {unknown} item @param {unknown} options
   * @param {typeof WAIT} checks @returns {Promise<any>}
   */
  #wait(method, key, item, options, checks) {
    try {
      validateString(key, 'key');
      const { priority, signal: given } = checkOptions(options, checks);
      const added = { key, item, priority };
      const caller = getFrame()?.get(ATTEMPT);
      if (!given) return this.#handle[method](key, added, caller);
      return request((callback) => this.#handle[method](key, added, caller, callback), given);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** @param {string} key @param {Item} [item] @param {Api.AddOptions} [options] */
  add(key, item, options) {
    return this.#wait('add', key, item, options, ADD);
  }

  /** @param {string} key @param {Item} [item] @param {Api.AddOptions} [options] */
  push(key, item, options) {
    return this.#wait('push', key, item, options, ADD);
  }

  /** @param {string} key @param {Api.WaitOptions} [options] */
  wait(key, options) {
    return this.#wait('wait', key, undefined, options, WAIT);
  }

  /** @param {Api.WaitOptions} [options] */
  idle(options) {
    return this.#wait('idle', '', undefined, options, WAIT);
  }

  /** @param {string} method @param {string} key @returns {number} */
  #touch(method, key) {
    validateString(key, 'key');
    return this.#handle[method](key);
  }

  /** @param {string} key */
  invalidate(key) {
    return this.#touch('invalidate', key) === 0;
  }

  /** @param {string} key */
  cancel(key) {
    return this.#touch('cancel', key) === 0;
  }

  /** @param {string} key */
  state(key) {
    return STATES[this.#touch('state', key)];
  }

  /** @returns {Api.Counts} */
  counts() {
    return this.#handle.count();
  }

  /** @param {number} limit */
  setLimit(limit) {
    integer(0)(limit, 'limit');
    this.#handle.setLimit(limit);
  }

  stop() {
    this.#retries = 0;
    this.#handle.stop();
  }

  close() {
    this.#handle.close();
  }
}

module.exports = { Queue };
