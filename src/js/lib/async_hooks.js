'use strict';

const { getFrame, swapFrame, frameWith, runInFrame } = require('./internal/async-frame');
const { defineError, ERR_UNSUPPORTED } = require('./internal/errors');
const { validateFunction, validateString } = require('./internal/validators');

const ERR_INVALID_ASYNC_ID = defineError(
  'ERR_INVALID_ASYNC_ID',
  RangeError,
  (id) => `Invalid triggerAsyncId value: ${id}`,
);

/** Only an AsyncResource has an id of its own. All other code runs under this one. */
const TOP = { id: 1, trigger: 0, resource: {} };
let running = TOP;
let lastId = TOP.id;

class AsyncResource {
  #frame = getFrame();
  #scope;

  /** @param {string} type @param {any} [options] a trigger's id, or an object with one */
  constructor(type, options) {
    validateString(type, 'type');
    const given = typeof options === 'number' ? options : options?.triggerAsyncId;
    const trigger = given === undefined ? running.id : given;
    if (!Number.isSafeInteger(trigger) || trigger < -1) throw ERR_INVALID_ASYNC_ID(trigger);
    this.#scope = { id: ++lastId, trigger, resource: this };
  }

  /** @param {Function} callback @param {unknown} [self] @param {unknown[]} args */
  runInAsyncScope(callback, self, ...args) {
    const outer = running;
    running = this.#scope;
    try {
      return runInFrame(this.#frame, callback, self, args);
    } finally {
      running = outer;
    }
  }

  emitDestroy() {
    return this;
  }

  asyncId() {
    return this.#scope.id;
  }

  triggerAsyncId() {
    return this.#scope.trigger;
  }

  /** @param {Function} callback @param {unknown} [self] */
  bind(callback, self) {
    validateFunction(callback, 'fn');
    const resource = this;
    /** @this {unknown} @param {unknown[]} args */
    function bound(...args) {
      return resource.runInAsyncScope(callback, self === undefined ? this : self, ...args);
    }
    Object.defineProperty(bound, 'length', { value: callback.length });
    return Object.assign(bound, { asyncResource: this });
  }

  /** @param {Function} callback @param {string} [type] @param {unknown} [self] */
  static bind(callback, type, self) {
    return new AsyncResource(type || callback?.name || 'bound-anonymous-fn').bind(callback, self);
  }
}

class AsyncLocalStorage {
  /** Its key in async frames. A new one makes it forget every store. */
  #key = {};

  /** @param {Function} callback */
  static bind(callback) {
    return AsyncResource.bind(callback);
  }

  static snapshot() {
    return AsyncResource.bind(
      (/** @type {Function} */ callback, /** @type {unknown[]} */ ...args) => callback(...args),
    );
  }

  getStore() {
    return getFrame()?.get(this.#key);
  }

  /** @param {unknown} store */
  enterWith(store) {
    swapFrame(frameWith(this.#key, store));
  }

  /** @param {unknown} store @param {Function} callback @param {unknown[]} args */
  run(store, callback, ...args) {
    const before = this.getStore();
    const key = this.#key;
    this.enterWith(store);
    try {
      return Reflect.apply(callback, null, args);
    } finally {
      swapFrame(frameWith(key, before));
    }
  }

  /** @param {Function} callback @param {unknown[]} args */
  exit(callback, ...args) {
    return this.run(undefined, callback, ...args);
  }

  disable() {
    this.#key = {};
  }
}

module.exports = {
  AsyncLocalStorage,
  AsyncResource,
  executionAsyncId: () => running.id,
  triggerAsyncId: () => running.trigger,
  executionAsyncResource: () => running.resource,
  createHook() {
    throw ERR_UNSUPPORTED('async_hooks.createHook()');
  },
};
