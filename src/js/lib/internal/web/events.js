'use strict';
// Event and EventTarget. As on Node, there is no tree of targets, so nothing bubbles.
// expose: globalThis.Event globalThis.CustomEvent globalThis.EventTarget

const { validateObject } = require('../validators');
const { defineInterface, requireArguments } = require('./interface');

const errors = () => require('../errors');
const LISTENERS = Symbol.for('eddy.eventTarget.listeners');
const MAX_LISTENERS = Symbol.for('eddy.eventTarget.maxListeners');
/** A target with a method under this key is told (type, count) when its listeners change. */
const LISTENERS_CHANGED = Symbol.for('eddy.eventTarget.listenersChanged');
/** A listener with this option runs even after stopImmediatePropagation(). */
const UNSTOPPABLE = Symbol.for('eddy.eventTarget.unstoppable');
const PHASES = { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 };

/**
 * @typedef {object} EventState
 * @property {string} type
 * @property {boolean} bubbles
 * @property {boolean} cancelable
 * @property {boolean} composed
 * @property {number} timeStamp
 * @property {EventTarget | null} target
 * @property {boolean} [trusted]
 * @property {boolean} [dispatching]
 * @property {boolean} [prevented]
 * @property {boolean} [stopped]
 * @property {boolean} [stoppedAtOnce]
 * @property {boolean} [passive] whether the running listener is
 */

/** @type {(event: unknown) => EventState | undefined} */
let findState;

/** @param {unknown} event @returns {EventState} */
function stateOf(event) {
  const state = findState(event);
  if (!state) throw errors().ERR_INVALID_THIS('Event');
  return state;
}

class Event {
  /** @type {EventState} */
  #state;

  static {
    findState = (/** @type {any} */ event) => (#state in Object(event) ? event.#state : undefined);
  }

  /** @param {string} type @param {Record<string, any>} [options] */
  constructor(type, options = undefined) {
    requireArguments(arguments.length, 'type');
    if (options !== undefined) validateObject(options, 'options', { nullable: true });
    this.#state = {
      type: `${type}`,
      bubbles: !!options?.bubbles,
      cancelable: !!options?.cancelable,
      composed: !!options?.composed,
      timeStamp: process.uptime() * 1000,
      target: null,
    };
  }

  /** @param {string} type */
  initEvent(type, bubbles = false, cancelable = false) {
    requireArguments(arguments.length, 'type');
    const state = stateOf(this);
    if (!state.dispatching)
      Object.assign(state, { type: `${type}`, bubbles: !!bubbles, cancelable: !!cancelable });
  }

  stopImmediatePropagation() {
    Object.assign(stateOf(this), { stopped: true, stoppedAtOnce: true });
  }

  stopPropagation() {
    stateOf(this).stopped = true;
  }

  preventDefault() {
    const state = stateOf(this);
    if (state.cancelable && !state.passive) state.prevented = true;
  }

  composedPath() {
    return stateOf(this).dispatching ? [stateOf(this).target] : [];
  }

  get cancelBubble() {
    return !!stateOf(this).stopped;
  }

  set cancelBubble(value) {
    stateOf(this).stopped ||= !!value;
  }
}

/** @type {Record<string, (state: EventState) => unknown>} */
const EVENT_PROPERTIES = {
  type: (state) => state.type,
  bubbles: (state) => state.bubbles,
  cancelable: (state) => state.cancelable,
  composed: (state) => state.composed,
  timeStamp: (state) => state.timeStamp,
  target: (state) => state.target,
  srcElement: (state) => state.target,
  currentTarget: (state) => (state.dispatching ? state.target : null),
  eventPhase: (state) => (state.dispatching ? PHASES.AT_TARGET : PHASES.NONE),
  defaultPrevented: (state) => !!state.prevented,
  returnValue: (state) => !state.prevented,
  isTrusted: (state) => !!state.trusted,
};
for (const [name, read] of Object.entries(EVENT_PROPERTIES)) {
  Object.defineProperty(Event.prototype, name, {
    configurable: true,
    get() {
      return read(stateOf(this));
    },
  });
}
for (const [name, value] of Object.entries(PHASES)) {
  Object.defineProperty(Event, name, { value, enumerable: true });
}

class CustomEvent extends Event {
  #detail;

  /** @param {string} type @param {Record<string, any>} [options] */
  constructor(type, options = undefined) {
    requireArguments(arguments.length, 'type');
    super(type, options);
    this.#detail = options?.detail ?? null;
  }

  get detail() {
    return this.#detail;
  }
}

/**
 * @typedef {object} Listener
 * @property {any} callback
 * @property {boolean} capture
 * @property {boolean} once
 * @property {boolean} passive
 * @property {boolean} unstoppable
 * @property {() => void} [detach] stops listening to its signal
 */

/** The listeners of one type, in order. Thousands of requests may share a signal. */
class Listeners {
  /** @type {Set<Listener>} */
  all = new Set();
  /** @type {Map<unknown, Listener>[]} by whether they capture, and then by callback */
  #index = [];
  warned = false;

  /** @param {unknown} callback @param {boolean} capture */
  find(callback, capture) {
    return this.#index[+capture]?.get(callback);
  }

  /** @param {Listener} listener */
  add(listener) {
    (this.#index[+listener.capture] ??= new Map()).set(listener.callback, listener);
    this.all.add(listener);
  }

  /** @param {Listener} listener @returns {boolean} whether it was there */
  delete(listener) {
    return this.all.delete(listener) && this.#index[+listener.capture].delete(listener.callback);
  }
}

/** Under a symbol, not private, so that proxies of a target work. */
const REGISTRY = Symbol('listeners');

/** @param {any} target @returns {Map<string, Listeners>} */
function registryOf(target) {
  if (!target?.[REGISTRY]) throw errors().ERR_INVALID_THIS('EventTarget');
  return target[REGISTRY];
}

/** @param {unknown} callback @returns {boolean} false for null and undefined */
function isListener(callback) {
  if (callback == null || Object(callback) === callback) return callback != null;
  throw errors().ERR_INVALID_ARG_TYPE('listener', 'EventListener', callback);
}

/** @param {any} target @param {string} type @param {Listener} listener */
function remove(target, type, listener) {
  const listeners = registryOf(target).get(type);
  if (!listeners?.delete(listener)) return;
  if (listeners.all.size === 0) registryOf(target).delete(type);
  listener.detach?.();
  target[LISTENERS_CHANGED]?.(type, listeners.all.size);
}

/** @type {FinalizationRegistry<() => void> | undefined} */
let detachers;

/**
 * Calls `callback` when `signal` aborts, unless `owner` has been collected by then. A long-lived
 * signal must not keep everything that ever listened to it.
 * @param {EventTarget} signal
 * @param {object} owner
 * @param {(owner: any) => void} callback may refer to `owner`, which then waits for a collection
 * @returns {() => void} stops listening
 */
function onAbortWhileAlive(signal, owner, callback) {
  const [weakSignal, weakOwner] = [new WeakRef(signal), new WeakRef(owner)];
  const callbacks = new WeakMap([[owner, callback]]);
  const abort = () => {
    const alive = weakOwner.deref();
    if (alive) callbacks.get(alive)?.(alive);
  };
  const detach = () => weakSignal.deref()?.removeEventListener('abort', abort);
  signal.addEventListener('abort', abort, /** @type {{}} */ ({ once: true, [UNSTOPPABLE]: true }));
  (detachers ??= new FinalizationRegistry((each) => each())).register(owner, detach);
  return detach;
}

/** @param {any} target @param {string} type @param {Listeners} listeners */
function warnOfLeak(target, type, listeners) {
  const limit = target[MAX_LISTENERS] ?? require('node:events').defaultMaxListeners;
  if (limit === 0 || listeners.all.size <= limit || listeners.warned) return;
  listeners.warned = true;
  const warning = new Error(
    `Possible EventTarget memory leak detected. ${listeners.all.size} ${type} listeners added to ` +
      `${require('node:util').inspect(target, { depth: -1 })}. MaxListeners is ${limit}. ` +
      'Use events.setMaxListeners() to increase limit',
  );
  const count = listeners.all.size;
  const details = { name: 'MaxListenersExceededWarning', target, type, count };
  process.emitWarning(Object.assign(warning, details));
}

/** @param {unknown} error */
function reportLater(error) {
  process.nextTick(() => {
    throw error;
  });
}

/** @param {EventTarget} target @param {any} callback @param {Event} event */
function callListener(target, callback, event) {
  try {
    const result =
      typeof callback === 'function' ? callback.call(target, event) : callback.handleEvent?.(event);
    if (typeof result?.then === 'function') result.then(undefined, reportLater);
  } catch (error) {
    reportLater(error);
  }
}

/** @param {EventTarget} target @param {Event} event */
function dispatch(target, event) {
  const state = stateOf(event);
  const listeners = registryOf(target).get(state.type)?.all ?? new Set();
  state.target = target;
  state.dispatching = true;
  for (const listener of [...listeners]) {
    if (!listeners.has(listener) || (state.stoppedAtOnce && !listener.unstoppable)) continue;
    if (listener.once) remove(target, state.type, listener);
    state.passive = listener.passive;
    callListener(target, listener.callback, event);
  }
  state.dispatching = state.passive = false;
  return !state.prevented;
}

class EventTarget {
  constructor() {
    Object.defineProperty(this, REGISTRY, { value: new Map() });
  }

  /** @param {string} type @param {any} callback @param {any} [options] */
  addEventListener(type, callback, options = undefined) {
    const registry = registryOf(this);
    requireArguments(arguments.length, 'type', 'listener');
    if (typeof options === 'boolean') options = { capture: options };
    else if (options != null)
      validateObject(options, 'options', { allowArray: true, allowFunction: true });
    const { capture, once, passive, signal, [UNSTOPPABLE]: unstoppable } = options ?? {};
    require('../validators').validateAbortSignal(signal, 'options.signal');
    if (!isListener(callback) || signal?.aborted) return;
    type = `${type}`;
    const listeners = registry.get(type) ?? new Listeners();
    if (listeners.find(callback, !!capture)) return;
    /** @type {Listener} */
    const listener = {
      callback,
      capture: !!capture,
      once: !!once,
      passive: !!passive,
      unstoppable,
    };
    if (signal) listener.detach = onAbortWhileAlive(signal, listener, () => remove(this, type, listener));
    listeners.add(listener);
    registry.set(type, listeners);
    if (listeners.all.size > 1) warnOfLeak(this, type, listeners);
    Object(this)[LISTENERS_CHANGED]?.(type, listeners.all.size);
  }

  /** @param {string} type @param {any} callback @param {any} [options] */
  removeEventListener(type, callback, options = undefined) {
    const registry = registryOf(this);
    requireArguments(arguments.length, 'type', 'listener');
    if (!isListener(callback)) return;
    const capture = options === true || !!options?.capture;
    const listener = registry.get(`${type}`)?.find(callback, capture);
    if (listener) remove(this, `${type}`, listener);
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    registryOf(this);
    requireArguments(arguments.length, 'event');
    const state = findState(event);
    if (!state) throw errors().ERR_INVALID_ARG_TYPE('event', 'Event', event);
    if (state.dispatching) {
      const message = `The event "${state.type}" is already being dispatched`;
      throw errors().defineError('ERR_EVENT_RECURSION', Error, message)();
    }
    return dispatch(this, event);
  }

  /** @param {string} type */
  [LISTENERS](type) {
    return Array.from(registryOf(this).get(type)?.all ?? [], (listener) => listener.callback);
  }
}

/**
 * Dispatches an event that the host itself made.
 * @param {EventTarget} target
 * @param {Event} event
 */
function dispatchTrusted(target, event) {
  stateOf(event).trusted = true;
  return dispatch(target, event);
}

/** Defines a property such as `onabort`. @param {object} prototype @param {string} type */
function defineEventHandler(prototype, type) {
  /** @type {WeakMap<EventTarget, {handler: Function, handleEvent(event: Event): unknown}>} */
  const slots = new WeakMap();
  Object.defineProperty(prototype, `on${type}`, {
    configurable: true,
    enumerable: true,
    get() {
      return slots.get(this)?.handler ?? null;
    },
    set(handler) {
      /** @type {{handler: Function, handleEvent(event: Event): unknown}} */
      const slot = slots.get(this) ?? {
        handler,
        handleEvent: (event) => slot.handler.call(this, event),
      };
      if (typeof handler === 'function') {
        slots.set(this, Object.assign(slot, { handler }));
        this.addEventListener(type, slot);
      } else if (slots.delete(this)) {
        this.removeEventListener(type, slot);
      }
    },
  });
}

defineInterface(Event, ['type', 'defaultPrevented', 'cancelable', 'timeStamp']);
defineInterface(CustomEvent);
defineInterface(EventTarget, []);

module.exports = {
  Event,
  CustomEvent,
  EventTarget,
  LISTENERS_CHANGED,
  defineEventHandler,
  dispatchTrusted,
  onAbortWhileAlive,
};
