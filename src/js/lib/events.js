'use strict';
// EventEmitter. Packages reach into _events, so its layout is Node's: a function for one listener
// and an array for several.

const { defineLazy } = require('./internal/lazy');

/** @typedef {string | symbol} EventName */
/** @typedef {Function & {listener?: Function}} Listener */

const CAPTURE = Symbol('kCapture');
const errorMonitor = Symbol('events.errorMonitor');
const { apply } = Reflect;
const validators = () => require('./internal/validators');
const failures = () => require('./internal/events/failures');

let defaultMaxListeners = 10;

/**
 * @constructor
 * @this {any}
 * @param {{captureRejections?: boolean}} [options]
 */
function EventEmitter(options) {
  EventEmitter.init.call(this, options);
}

/** The domain module wraps this. @this {any} @param {{captureRejections?: boolean}} [options] */
EventEmitter.init = function init(options) {
  if (this._events === undefined || this._events === Object.getPrototypeOf(this)._events) {
    this._events = { __proto__: null };
    this._eventsCount = 0;
  }
  this._maxListeners = this._maxListeners || undefined;
  const capture = options?.captureRejections;
  if (capture) validators().validateBoolean(capture, 'options.captureRejections');
  this[CAPTURE] = capture || prototype[CAPTURE];
};

/** @type {any} */
const prototype = EventEmitter.prototype;
prototype._events = undefined;
prototype._eventsCount = 0;
prototype._maxListeners = undefined;
Object.defineProperty(prototype, CAPTURE, { value: false, writable: true });

/**
 * @param {any} emitter
 * @param {EventName} name
 * @param {Listener} listener
 * @param {boolean} first
 */
function add(emitter, name, listener, first) {
  if (typeof listener !== 'function') validators().validateFunction(listener, 'listener');
  if (emitter._events === undefined) {
    emitter._events = { __proto__: null };
    emitter._eventsCount = 0;
  } else if (emitter._events.newListener !== undefined) {
    emitter.emit('newListener', name, listener.listener ?? listener);
  }
  const events = emitter._events;
  let listeners = events[name];
  if (listeners === undefined) {
    events[name] = listener;
    emitter._eventsCount++;
    return emitter;
  }
  if (typeof listeners === 'function') listeners = events[name] = [listeners];
  if (first) listeners.unshift(listener);
  else listeners.push(listener);
  const limit = emitter._maxListeners ?? defaultMaxListeners;
  if (limit > 0 && listeners.length > limit && !listeners.warned) {
    listeners.warned = true;
    failures().warnOfLeak(emitter, name, listeners.length, limit);
  }
  return emitter;
}

/** @param {any} emitter @param {EventName} name @param {Function} listener @returns {Listener} */
function onlyOnce(emitter, name, listener) {
  if (typeof listener !== 'function') validators().validateFunction(listener, 'listener');
  let fired = false;
  /** @param {unknown[]} args */
  const wrapper = (...args) => {
    if (fired) return undefined;
    fired = true;
    emitter.removeListener(name, wrapper);
    return apply(listener, emitter, args);
  };
  wrapper.listener = listener;
  return wrapper;
}

/** @param {any} emitter @param {EventName} name @returns {Listener[]} a copy */
function listenersOf(emitter, name) {
  const listeners = emitter._events?.[name];
  if (listeners === undefined) return [];
  return typeof listeners === 'function' ? [listeners] : listeners.slice();
}

/** @param {any} emitter @param {EventName} name */
function forget(emitter, name) {
  if (--emitter._eventsCount === 0) emitter._events = { __proto__: null };
  else delete emitter._events[name];
}

/** @param {number} limit */
prototype.setMaxListeners = function setMaxListeners(limit) {
  validators().validateNumber(limit, 'setMaxListeners', 0);
  this._maxListeners = limit;
  return this;
};

prototype.getMaxListeners = function getMaxListeners() {
  return this._maxListeners ?? defaultMaxListeners;
};

/** @param {EventName} name @param {unknown[]} args */
prototype.emit = function emit(name, ...args) {
  const events = this._events;
  if (name === 'error') {
    if (events?.[errorMonitor] !== undefined) this.emit(errorMonitor, ...args);
    if (events?.error === undefined) throw failures().unhandledError(args[0]);
  }
  const listeners = events?.[name];
  if (listeners === undefined) return false;
  if (typeof listeners === 'function') {
    const result = apply(listeners, this, args);
    if (result != null && this[CAPTURE]) failures().watch(this, result, name, args, CAPTURE);
    return true;
  }
  const copy = listeners.slice();
  for (let i = 0; i < copy.length; i++) {
    const result = apply(copy[i], this, args);
    if (result != null && this[CAPTURE]) failures().watch(this, result, name, args, CAPTURE);
  }
  return true;
};

/** @param {EventName} name @param {Function} listener */
prototype.addListener = function addListener(name, listener) {
  return add(this, name, listener, false);
};
prototype.on = prototype.addListener;

/** @param {EventName} name @param {Function} listener */
prototype.prependListener = function prependListener(name, listener) {
  return add(this, name, listener, true);
};

/** @param {EventName} name @param {Function} listener */
prototype.once = function once(name, listener) {
  this.on(name, onlyOnce(this, name, listener));
  return this;
};

/** @param {EventName} name @param {Function} listener */
prototype.prependOnceListener = function prependOnceListener(name, listener) {
  this.prependListener(name, onlyOnce(this, name, listener));
  return this;
};

/** @this {any} @param {EventName} name @param {Function} listener */
prototype.removeListener = function removeListener(name, listener) {
  if (typeof listener !== 'function') validators().validateFunction(listener, 'listener');
  const events = this._events;
  const listeners = events?.[name];
  if (listeners === undefined) return this;
  let removed = listener;
  if (typeof listeners === 'function') {
    if (listeners !== listener && listeners.listener !== listener) return this;
    removed = listeners.listener ?? listener;
    forget(this, name);
  } else {
    let i = listeners.length - 1;
    while (i >= 0 && listeners[i] !== listener && listeners[i].listener !== listener) i--;
    if (i < 0) return this;
    listeners.splice(i, 1);
    if (listeners.length === 1) events[name] = listeners[0];
  }
  if (this._events.removeListener !== undefined) this.emit('removeListener', name, removed);
  return this;
};
prototype.off = prototype.removeListener;

/** @this {any} @param {EventName[]} names one, or none for all events */
prototype.removeAllListeners = function removeAllListeners(...names) {
  if (this._events === undefined) return this;
  const [name] = names;
  const watched = this._events.removeListener !== undefined;
  if (names.length === 0) {
    if (watched) {
      const others = Reflect.ownKeys(this._events).filter((each) => each !== 'removeListener');
      for (const each of [...others, 'removeListener']) this.removeAllListeners(each);
    }
    this._events = { __proto__: null };
    this._eventsCount = 0;
  } else if (watched) {
    for (const listener of listenersOf(this, name).reverse()) this.removeListener(name, listener);
  } else if (this._events[name] !== undefined) {
    forget(this, name);
  }
  return this;
};

/** @param {EventName} name */
prototype.listeners = function listeners(name) {
  return listenersOf(this, name).map((each) => each.listener ?? each);
};

/** @param {EventName} name */
prototype.rawListeners = function rawListeners(name) {
  return listenersOf(this, name);
};

/** @param {EventName} name @param {Function} [listener] */
prototype.listenerCount = function listenerCount(name, listener) {
  const listeners = this._events?.[name];
  if (listeners === undefined) return 0;
  if (listener == null) return typeof listeners === 'function' ? 1 : listeners.length;
  return listenersOf(this, name).filter((each) => each === listener || each.listener === listener)
    .length;
};

prototype.eventNames = function eventNames() {
  return this._eventsCount > 0 ? Reflect.ownKeys(this._events) : [];
};

Object.defineProperties(EventEmitter, {
  defaultMaxListeners: {
    enumerable: true,
    get: () => defaultMaxListeners,
    set(limit) {
      validators().validateNumber(limit, 'defaultMaxListeners', 0);
      defaultMaxListeners = limit;
    },
  },
  captureRejections: {
    enumerable: true,
    get: () => prototype[CAPTURE],
    set(capture) {
      validators().validateBoolean(capture, 'EventEmitter.captureRejections');
      prototype[CAPTURE] = capture;
    },
  },
});

Object.assign(EventEmitter, {
  EventEmitter,
  errorMonitor,
  captureRejectionSymbol: Symbol.for('nodejs.rejection'),
  usingDomains: false,
  /** @param {any} emitter @param {EventName} name */
  listenerCount: (emitter, name) =>
    (emitter.listenerCount ?? prototype.listenerCount).call(emitter, name),
});

for (const name of [
  'once',
  'on',
  'addAbortListener',
  'getEventListeners',
  'getMaxListeners',
  'setMaxListeners',
]) {
  defineLazy(EventEmitter, name, () => Reflect.get(require('./internal/events/helpers'), name));
}
defineLazy(EventEmitter, 'EventEmitterAsyncResource', () =>
  require('./internal/events/async-resource'),
);

/** @typedef {typeof import('./internal/events/types').EventEmitter} Declared */
module.exports = /** @type {Declared} */ (/** @type {unknown} */ (EventEmitter));
