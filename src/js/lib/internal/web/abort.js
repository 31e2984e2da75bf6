'use strict';
// expose: globalThis.AbortController globalThis.AbortSignal

const { validateAbortSignal, validateArray, validateUint32 } = require('../validators');
const {
  Event,
  EventTarget,
  LISTENERS_CHANGED,
  defineEventHandler,
  dispatchTrusted,
} = require('./events');
const { defineInterface } = require('./interface');

const errors = () => require('../errors');
const ALLOWED = Symbol('allowed');
const STATE = Symbol('state');

/**
 * Whatever will abort a signal, be it a timer or the sources of AbortSignal.any(), holds it by a
 * link. The link is weak, or a long timeout or a long-lived source would keep every such signal.
 * But it is strong while anyone could notice the abort without holding the signal.
 * @typedef {{weak: WeakRef<AbortSignal>, strong?: AbortSignal}} Link
 *
 * @typedef {object} SignalState
 * @property {boolean} aborted
 * @property {unknown} reason
 * @property {Link} [link]
 * @property {boolean} [hasListeners]
 * @property {AbortSignal[]} [sources] those that it follows
 * @property {Set<Link>} [followers]
 */

/** Nothing that this holds may lead to the signal. @type {FinalizationRegistry<() => void>} */
const collected = new FinalizationRegistry((cleanUp) => cleanUp());

/** @param {AbortSignal} signal */
function updateLink(signal) {
  const { aborted, link, hasListeners, followers } = stateOf(signal);
  if (link) link.strong = !aborted && (hasListeners || followers?.size) ? signal : undefined;
}

/** @param {(AbortSignal | undefined)[]} sources @param {Link | undefined} link */
function stopFollowing(sources, link) {
  for (const source of sources)
    if (source && link && stateOf(source).followers?.delete(link)) updateLink(source);
}

/** @param {WeakRef<AbortSignal>[]} sources @param {WeakRef<Link>} link */
function unfollowLater(sources, link) {
  return () => stopFollowing(Array.from(sources, (source) => source.deref()), link.deref());
}

/** @param {Link} link @param {number} delay @returns {() => void} stops the timer */
function expireLater(link, delay) {
  const { setTimeout, clearTimeout } = require('node:timers');
  const expire = () => {
    const signal = link.weak.deref();
    if (signal) abort(signal, exception('The operation was aborted due to timeout', 'TimeoutError'));
  };
  const timer = setTimeout(expire, delay).unref();
  return () => clearTimeout(timer);
}

/** @param {any} signal @returns {SignalState} */
function stateOf(signal) {
  if (!signal?.[STATE]) throw errors().ERR_INVALID_THIS('AbortSignal');
  return signal[STATE];
}

/** @param {string} message @param {string} name */
const exception = (message, name) => new (require('./dom-exception').DOMException)(message, name);
const defaultReason = () => exception('This operation was aborted', 'AbortError');

/** @param {AbortSignal} signal @param {unknown} reason */
function abort(signal, reason) {
  const { aborted, followers } = stateOf(signal);
  if (aborted) return;
  const signals = [signal, ...Array.from(followers ?? [], ({ weak }) => weak.deref() ?? []).flat()];
  for (const each of signals) {
    const state = Object.assign(stateOf(each), { aborted: true, reason });
    stopFollowing(state.sources ?? [], state.link);
    updateLink(each);
  }
  for (const each of signals) dispatchTrusted(each, new Event('abort'));
}

class AbortSignal extends EventTarget {
  /** @param {symbol} [key] */
  constructor(key = undefined) {
    if (key !== ALLOWED) throw errors().ERR_ILLEGAL_CONSTRUCTOR();
    super();
    Object.defineProperty(this, STATE, { value: { aborted: false, reason: undefined } });
  }

  get aborted() {
    return stateOf(this).aborted;
  }

  get reason() {
    return stateOf(this).reason;
  }

  throwIfAborted() {
    if (this.aborted) throw this.reason;
  }

  /** @param {string} type @param {number} count */
  [LISTENERS_CHANGED](type, count) {
    if (type !== 'abort') return;
    stateOf(this).hasListeners = count > 0;
    updateLink(this);
  }

  /** @param {unknown} [reason] */
  static abort(reason = defaultReason()) {
    const signal = new AbortSignal(ALLOWED);
    Object.assign(stateOf(signal), { aborted: true, reason });
    return signal;
  }

  /** @param {number} delay */
  static timeout(delay) {
    validateUint32(delay, 'delay');
    const signal = new AbortSignal(ALLOWED);
    const link = (stateOf(signal).link = { weak: new WeakRef(signal) });
    collected.register(signal, expireLater(link, delay));
    return signal;
  }

  /** @param {AbortSignal[]} signals */
  static any(signals) {
    validateArray(signals, 'signals');
    signals.forEach((each, i) => validateAbortSignal(each ?? null, `signals[${i}]`));
    const aborted = signals.find((each) => each.aborted);
    if (aborted) return AbortSignal.abort(aborted.reason);
    const signal = new AbortSignal(ALLOWED);
    const sources = signals.flatMap((each) => stateOf(each).sources ?? each);
    const link = { weak: new WeakRef(signal) };
    Object.assign(stateOf(signal), { sources, link });
    for (const source of sources) {
      (stateOf(source).followers ??= new Set()).add(link);
      updateLink(source);
    }
    const weakSources = sources.map((source) => new WeakRef(source));
    collected.register(signal, unfollowLater(weakSources, new WeakRef(link)));
    return signal;
  }
}

class AbortController {
  #signal = new AbortSignal(ALLOWED);

  get signal() {
    return this.#signal;
  }

  /** @param {unknown} [reason] */
  abort(reason = undefined) {
    if (!this.#signal.aborted) abort(this.#signal, reason === undefined ? defaultReason() : reason);
  }
}

defineEventHandler(AbortSignal.prototype, 'abort');
defineInterface(AbortSignal, ['aborted']);
defineInterface(AbortController, ['signal']);

module.exports = { AbortController, AbortSignal };
