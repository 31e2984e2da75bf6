'use strict';
// The keyed queue. types/eddy.d.ts has the contracts.

const binding = require('binding:queue');
const { getFrame, swapFrame, frameWith } = require('../internal/async-frame');
const { integer, milliseconds, checkOptions, request, Stoppable, STOP } = require('../internal/eddy/calls');
const validators = require('../internal/validators');

/** @import * as Api from 'eddy:queue' */
/** @typedef {{key: string, item: any, priority?: number}} Added */
/** @typedef {{value?: any, error?: unknown}} Outcome */

const { validateAbortSignal: signal, validateFunction, validateString } = validators;

/** The frame's key for the attempt that code runs for, which gives up its slot while it waits. */
const ATTEMPT = Symbol('queue attempt');

/** By eddy_queue_state. @type {Api.State[]} */
const STATES = ['absent', 'waiting', 'running', 'finished', 'finished'];

const ADD = { priority: integer(-(2 ** 31)), signal };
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
  ratePeriod: milliseconds,
  timeout: milliseconds,
  retries: integer(0, 65_534),
  retryDelay: milliseconds,
  maxRetryDelay: milliseconds,
  onError: validateFunction,
};

class Entry extends Stoppable {
  /** @param {number} attempt */
  constructor(attempt) {
    super();
    this.attempt = attempt;
  }
}

/** @param {Outcome} outcome */
function unwrap(outcome) {
  if ('error' in outcome) throw outcome.error;
  return outcome.value;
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
    /** @param {Added} added @param {any} error @param {Outcome} outcome */
    this.#handle.onend = ({ key }, error, outcome) => {
      if (error?.code === 'ECANCELED' || error?.code === 'ESHUTDOWN') return;
      if (error || 'error' in outcome) onError(error ?? outcome.error, key);
    };
  }

  /** @param {any} attempt @param {Added} added @param {number} count */
  async #run(attempt, { key, item }, count) {
    const entry = new Entry(count);
    attempt.onstop = () => entry[STOP]('The entry was cancelled or timed out');
    swapFrame(frameWith(ATTEMPT, attempt));
    try {
      attempt.finish({ value: await this.#processor(key, item, entry) }, false);
    } catch (error) {
      attempt.finish({ error }, count <= this.#retries);
    }
  }

  /** @param {string} method @param {string} key @param {unknown} item @param {Record<string, any>} options */
  #wait(method, key, item, { priority, signal: given }) {
    validateString(key, 'key');
    const caller = getFrame()?.get(ATTEMPT);
    return request((callback) => this.#handle[method](key, { key, item, priority }, caller, callback), given);
  }

  /** @param {string} key @param {Item} [item] @param {Api.AddOptions} [options] @returns {Promise<Result>} */
  async add(key, item, options) {
    return unwrap(await this.#wait('add', key, item, checkOptions(options, ADD)));
  }

  /** @param {string} key @param {Item} [item] @param {Api.AddOptions} [options] */
  async push(key, item, options) {
    await this.#wait('push', key, item, checkOptions(options, ADD));
  }

  /** @param {string} key @param {Api.WaitOptions} [options] @returns {Promise<Result>} */
  async wait(key, options) {
    return unwrap(await this.#wait('wait', key, undefined, checkOptions(options, { signal })));
  }

  /** @param {Api.WaitOptions} [options] */
  async idle(options) {
    await this.#wait('idle', '', undefined, checkOptions(options, { signal }));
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
