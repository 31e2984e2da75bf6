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
 * A signal that AbortSignal.any() made follows its sources. They hold it weakly, or a long-lived
 * source would keep every such signal, but strongly while it has listeners.
 * @typedef {object} SignalState
 * @property {boolean} aborted
 * @property {unknown} reason
 * @property {SignalState[]} [sources]
 * @property {WeakRef<AbortSignal>} [self] how its sources know it
 * @property {Map<WeakRef<AbortSignal>, AbortSignal | undefined>} [followers]
 */

/** @type {FinalizationRegistry<SignalState>} */
const collected = new FinalizationRegistry(stopFollowing);

/** @param {SignalState} state */
function stopFollowing({ sources, self }) {
  if (self) sources?.forEach((source) => source.followers?.delete(self));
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
  const signals = [
    signal,
    ...Array.from(followers?.keys() ?? [], (each) => each.deref() ?? []).flat(),
  ];
  for (const each of signals)
    stopFollowing(Object.assign(stateOf(each), { aborted: true, reason }));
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
    const { aborted, sources, self } = stateOf(this);
    if (type !== 'abort' || aborted || !self) return;
    sources?.forEach((source) => source.followers?.set(self, count > 0 ? this : undefined));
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
    const expire = () =>
      abort(signal, exception('The operation was aborted due to timeout', 'TimeoutError'));
    require('node:timers').setTimeout(expire, delay).unref();
    return signal;
  }

  /** @param {AbortSignal[]} signals */
  static any(signals) {
    validateArray(signals, 'signals');
    signals.forEach((each, i) => validateAbortSignal(each ?? null, `signals[${i}]`));
    const aborted = signals.find((each) => each.aborted);
    if (aborted) return AbortSignal.abort(aborted.reason);
    const signal = new AbortSignal(ALLOWED);
    const sources = signals.map(stateOf).flatMap((state) => state.sources ?? state);
    const self = new WeakRef(signal);
    for (const source of sources) (source.followers ??= new Map()).set(self, undefined);
    collected.register(signal, Object.assign(stateOf(signal), { sources, self }));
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
