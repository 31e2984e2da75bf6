'use strict';
// Durable job queues. types/eddy.d.ts has the contracts.

const binding = require('binding:jobs');
const { integer, milliseconds, cString, checkOptions, request } = require('../internal/eddy/calls');
const validators = require('../internal/validators');

/** @import * as Api from 'eddy:jobs' */
/** @import { Check } from '../internal/eddy/calls' */

const { validateAbortSignal: signal, validateBoolean: boolean, validateFunction } = validators;

/** In the order of eddy_jobs_state's flags. @type {Api.State[]} */
const STATES = ['waiting', 'running', 'done', 'failed', 'cancelled'];

/** @type {Check} */
function stateNames(value, name) {
  const names = [value].flat();
  for (const each of names.length > 0 ? names : [value]) validators.validateOneOf(each, name, STATES);
}

const POLICY = { retries: integer(0), backoff: milliseconds, timeout: milliseconds };
const SHARED = { ...POLICY, priority: integer(-(2 ** 31)), delay: milliseconds };
const ADD = { ...SHARED, id: cString };
const SPEC = { ...ADD, item() {} };
const FILTER = {
  state: stateNames,
  number: integer(1, Number.MAX_SAFE_INTEGER),
  id: cString,
  olderThan: milliseconds,
};
const LIMITS = { concurrency: integer(0), rate: integer(0), period: milliseconds, keep: integer(0) };
const WORK = {
  ...POLICY,
  concurrency: integer(1, 1_000_000),
  drain: boolean,
  lease: milliseconds,
  maxOutput: integer(1),
  signal,
  grace: milliseconds,
  onTrouble: validateFunction,
};

/** @param {unknown} item @returns {item is Api.Item} */
const isItem = (item) => typeof item === 'string' || item instanceof Uint8Array;

/** @param {unknown} item */
function checkItem(item) {
  if (isItem(item)) return item;
  throw require('../internal/errors').ERR_INVALID_ARG_TYPE('item', ['string', 'Uint8Array'], item);
}

/** The library takes a zero for "as the worker says". @param {Record<string, any>} options */
const keepZeroes = (options) => ({
  ...options,
  retries: options.retries === 0 ? -1 : options.retries,
  backoff: options.backoff === 0 ? 1e-3 : options.backoff,
});

/** @param {unknown} given @param {Record<string, Check>} checks @returns {Record<string, any>} */
function toFilter(given, checks = FILTER) {
  const filter = checkOptions(given, checks);
  for (const name of ['number', 'id']) {
    // A variable that was never set must not come to mean every job.
    if (name in filter) checks[name](filter[name], `options.${name}`);
  }
  const flags = [filter.state ?? []].flat().map((state) => 1 << STATES.indexOf(state));
  return { ...filter, states: flags.reduce((all, flag) => all | flag, 0) };
}

/** @implements {Api.Queue} */
class Queue {
  #store;

  /** @param {any} store @param {string} name */
  constructor(store, name) {
    this.#store = store;
    this.name = name;
  }

  /** @param {string} method @param {Record<string, any>} argument */
  #call(method, argument = {}) {
    return request((callback) => this.#store[method](this.name, argument, callback), argument.signal);
  }

  /** @param {Api.Item} item @param {Api.AddOptions} [options] */
  async add(item, options) {
    const own = keepZeroes(checkOptions(options, ADD));
    return (await this.#call('add', { count: 1, items: [checkItem(item)], options: [own] })).numbers[0];
  }

  /** @param {Iterable<Api.Item | Api.Spec>} given @param {Omit<Api.AddOptions, 'id'>} [options] */
  async addAll(given, options) {
    if (isItem(given)) throw require('../internal/errors').ERR_INVALID_ARG_TYPE('items', 'Array', given);
    const shared = keepZeroes(checkOptions(options, SHARED));
    const items = [];
    const changes = [];
    let present;
    for (const each of given) {
      const own = isItem(each) ? shared : keepZeroes({ ...shared, ...checkOptions(each, SPEC) });
      items.push(own === shared ? each : checkItem(/** @type {any} */ (own).item));
      changes.push(own === present ? undefined : (present = own));
    }
    return this.#call('add', { count: items.length, items, options: changes });
  }

  /** @param {Api.Handler} handler @param {Api.WorkOptions} [options] */
  async work(handler, options) {
    validateFunction(handler, 'handler');
    const checked = checkOptions(options, WORK);
    const { runWorker } = require('../internal/eddy/worker');
    return runWorker(this.#store.worker(this.name, keepZeroes(checked)), handler, checked);
  }

  /** @param {Api.ReadOptions} [options] @returns {AsyncGenerator<Api.StoredJob>} */
  async *jobs(options) {
    const query = toFilter(options, { ...FILTER, follow: boolean, signal });
    for (let page; (page = await this.#call('read', query)).jobs.length > 0; query.cursor = page.cursor) {
      for (const job of page.jobs) yield Object.assign(job, { state: STATES[Math.log2(job.state)] });
    }
  }

  /** @param {number | string} name */
  async get(name) {
    return (await this.jobs(typeof name === 'number' ? { number: name } : { id: name }).next()).value;
  }

  status() {
    return this.#call('status');
  }

  /** @param {{signal?: Api.Signal}} [options] */
  async wait(options) {
    await this.#call('wait', checkOptions(options, { signal }));
  }

  /** @param {Api.Filter} [filter] */
  async retry(filter) {
    return this.#call('retry', toFilter(filter));
  }

  /** @param {Api.Filter} [filter] */
  async cancel(filter) {
    return this.#call('cancel', toFilter(filter));
  }

  /** @param {Api.Filter} [filter] */
  async clean(filter) {
    return this.#call('clean', toFilter(filter));
  }

  async pause() {
    await this.#call('pause', { paused: true });
  }

  async resume() {
    await this.#call('pause', { paused: false });
  }

  /** @param {Partial<Api.Limits>} limits */
  async setLimits(limits) {
    await this.#call('limit', checkOptions(limits, LIMITS));
  }

  /** @param {number} count */
  async setKeepFailed(count) {
    LIMITS.keep(count, 'count');
    await this.#call('keepFailed', { keepFailed: count });
  }
}

/** @implements {Api.Store} */
class Store {
  #handle;

  /** @param {any} handle */
  constructor(handle) {
    this.#handle = handle;
  }

  queue(name = 'default') {
    cString(name, 'name');
    return new Queue(this.#handle, name);
  }

  queues() {
    return request((callback) => this.#handle.queues(callback));
  }

  close() {
    this.#handle.close();
  }
}

/** @type {typeof Api.open} */
async function open(location = process.env.EDDY_STORE || 'eddy-jobs.db', options = undefined) {
  cString(location, 'location');
  const checked = checkOptions(options, { mustExist: boolean, patience: milliseconds });
  return new Store(await binding.open(location, checked));
}

module.exports = { open };
