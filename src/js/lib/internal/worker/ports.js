'use strict';
// MessageChannel and MessagePort. A port is an EventTarget that also has an EventEmitter's methods.
// expose: globalThis.MessageChannel globalThis.MessagePort

const binding = require('binding:worker');
const EventEmitter = require('../../events');
const { defineError, ERR_MISSING_ARGS } = require('../errors');
const { cloneError, TRANSFER } = require('../clone/flatten');
const { deserialize, serialize } = require('../serialize');
const { Event, EventTarget, LISTENERS_CHANGED, defineEventHandler } = require('../web/events');

const TARGET_LISTENERS = Symbol.for('eddy.eventTarget.listeners');
const ERR_CONSTRUCT_CALL_INVALID = defineError(
  'ERR_CONSTRUCT_CALL_INVALID',
  TypeError,
  'Constructor cannot be called',
);

/** @param {string} message */
const invalidType = (message) => defineError('ERR_INVALID_ARG_TYPE', TypeError, message)();

/**
 * An open port can receive a message at any time, so it must not be collected.
 * @type {Set<MessagePort>}
 */
const openPorts = new Set();
const OWN = Symbol('own');
const fileHandles = () => require('../fs/file-handle').FileHandle;

/** @param {any} given a list, or options with one @returns {any[]} */
function toTransferList(given) {
  if (given == null) return [];
  const inOptions = typeof given === 'object' && !given[Symbol.iterator];
  const list = inOptions ? given.transfer : given;
  if (list === undefined) return [];
  if (typeof list === 'object' && list?.[Symbol.iterator]) return [...list];
  throw invalidType(
    `Optional ${inOptions ? 'options.transfer' : 'transferList'} argument must be an iterable`,
  );
}

/** @param {ArrayBufferLike[]} buffers @returns {string} the binding's letter for each */
const kindsOf = (buffers) =>
  buffers.map((each) => (each instanceof ArrayBuffer ? 'b' : 's')).join('');

/** @type {(port: unknown) => {message: any} | undefined} */
let receiveMessageOnPort = () => undefined;
/** Emits now the messages that wait. @type {(port: MessagePort) => void} */
let drain = () => {};

class MessagePort extends EventTarget {
  /** @type {any} null once it is closed or transferred */
  #handle;
  #emitter = new EventEmitter();
  #referenced = false;
  #listening = false;

  /** @param {symbol} key @param {any} handle */
  constructor(key, handle) {
    if (key !== OWN) throw ERR_CONSTRUCT_CALL_INVALID();
    super();
    this.#handle = handle;
    handle.onready = () => this.#deliver(false);
    openPorts.add(this);
  }

  /**
   * @param {boolean} evenIfStopped
   * @returns {{message: unknown, ports: unknown[]} | null | undefined}
   */
  #receive(evenIfStopped) {
    const parts = this.#handle?.receive(evenIfStopped);
    if (!parts) return parts;
    const buffers = [];
    const hosts = [];
    for (let i = 1; i < parts.length; i++) {
      const part = parts[i];
      if (typeof part === 'number') hosts.push(new (fileHandles())(part));
      else if (part.byteLength !== undefined) buffers.push(part);
      else hosts.push(new MessagePort(OWN, part));
    }
    const ports = hosts.filter((host) => host instanceof MessagePort);
    return { message: deserialize({ data: parts[0], buffers, hosts }), ports };
  }

  /** @param {boolean} evenIfStopped @returns {boolean} whether there was a message */
  #deliver(evenIfStopped) {
    const received = this.#receive(evenIfStopped);
    if (received === null) this.close();
    if (received) this.#dispatch('message', received.message, received.ports);
    return !!received;
  }

  /** @param {string} type @param {unknown} [data] @param {unknown[]} [ports] */
  #dispatch(type, data, ports) {
    const heard = this.#emitter.listenerCount(type) > 0 && this.#emitter.emit(type, data);
    if (this.#targetListeners(type) === 0) return heard;
    const { MessageEvent } = require('./message-event');
    super.dispatchEvent(
      type.startsWith('message')
        ? new MessageEvent(type, { data, ports })
        : Object.assign(new Event(type), { detail: data }),
    );
    return true;
  }

  /** @param {string} type @returns {number} */
  #targetListeners(type) {
    return /** @type {any} */ (this)[TARGET_LISTENERS](type).length;
  }

  /** A port receives, and keeps the loop alive, while anyone listens for messages. */
  #followListeners() {
    const listening = this.listenerCount('message') > 0;
    if (listening === this.#listening) return this;
    this.#listening = listening;
    this.#handle?.setStarted(listening);
    this.#setReferenced(listening);
    return this;
  }

  /** @param {boolean} referenced */
  #setReferenced(referenced) {
    this.#referenced = referenced;
    this.#handle?.setReferenced(referenced);
  }

  /** @returns {any} the handle, which is no longer this port's */
  #detach() {
    const handle = this.#handle;
    this.#handle = null;
    openPorts.delete(this);
    require('node:timers').setImmediate(() => this.#dispatch('close'));
    return handle;
  }

  /** @param {unknown[]} args the value, and what to transfer */
  postMessage(...args) {
    if (args.length === 0) throw ERR_MISSING_ARGS('value');
    const list = toTransferList(args[1]);
    for (const each of list) {
      if (each === this) throw cloneError('Transfer list contains source port');
      if (each instanceof MessagePort && !each.#handle)
        throw cloneError('MessagePort in transfer list is already detached');
    }
    const { data, buffers, hosts } = serialize(args[0], list);
    if (this.#handle && buffers.length + hosts.length === 0) return this.#handle.post([data], 'b');
    const files = hosts.filter((/** @type {unknown} */ host) => !(host instanceof MessagePort));
    if (files.some((/** @type {any} */ file) => fileHandles().transferring.isBusy(file))) {
      throw cloneError('The FileHandle cannot be transferred while in use');
    }
    const parts = [data, ...buffers];
    let kinds = kindsOf(parts);
    for (const host of hosts) {
      parts.push(
        host instanceof MessagePort ? host.#detach() : fileHandles().transferring.release(host),
      );
      kinds += host instanceof MessagePort ? 'p' : 'd';
    }
    // Even a closed port takes what is transferred.
    (this.#handle ?? binding.channel()[0]).post(parts, kinds);
  }

  start() {
    this.#handle?.setStarted(true);
  }

  /** @param {Function} [callback] */
  close(callback) {
    if (typeof callback === 'function') this.once('close', callback);
    if (this.#handle) this.#detach().close();
  }

  ref() {
    this.#setReferenced(true);
  }
  unref() {
    this.#setReferenced(false);
  }
  hasRef() {
    return this.#referenced && !!this.#handle;
  }

  [LISTENERS_CHANGED]() {
    this.#followListeners();
  }

  /** @param {string} type @param {any} listener */
  on(type, listener) {
    this.#emitter.on(type, this.#bound(listener, listener));
    return this.#followListeners();
  }
  /** @param {string} type @param {any} listener */
  once(type, listener) {
    const first = (/** @type {unknown} */ value) => listener.call(this.off(type, listener), value);
    this.#emitter.on(type, this.#bound(first, listener));
    return this.#followListeners();
  }
  /** @param {Function} wrapper @param {unknown} listener by which it is removed */
  #bound(wrapper, listener) {
    require('../validators').validateFunction(listener, 'listener');
    return Object.assign(wrapper.bind(this), { listener });
  }
  /** @param {string} type @param {any} listener */
  off(type, listener) {
    this.#emitter.off(type, listener);
    return this.#followListeners();
  }
  /** @param {string} type @param {any} listener */
  addListener(type, listener) {
    return this.on(type, listener);
  }
  /** @param {string} type @param {any} listener */
  removeListener(type, listener) {
    return this.off(type, listener);
  }
  /** @param {[string?]} type */
  removeAllListeners(...type) {
    this.#emitter.removeAllListeners(...type);
    return this.#followListeners();
  }
  /** @param {string} type @param {unknown} [value] */
  emit(type, value) {
    return this.#dispatch(type, value);
  }
  /** @param {string} type */
  listenerCount(type) {
    return this.#emitter.listenerCount(type) + this.#targetListeners(type);
  }
  eventNames() {
    return this.#emitter.eventNames();
  }
  /** @param {number} count */
  setMaxListeners(count) {
    this.#emitter.setMaxListeners(count);
  }
  getMaxListeners() {
    return this.#emitter.getMaxListeners();
  }

  /** For structuredClone(). */
  [TRANSFER]() {
    return new MessagePort(OWN, this.#detach());
  }

  static {
    receiveMessageOnPort = (port) => {
      if (!(port instanceof MessagePort))
        throw invalidType('The "port" argument must be a MessagePort instance');
      const received = port.#receive(true);
      return received ? { message: received.message } : undefined;
    };
    drain = (port) => {
      while (port.#deliver(false));
    };
  }
}

defineEventHandler(MessagePort.prototype, 'message');
defineEventHandler(MessagePort.prototype, 'messageerror');

/** @param {unknown} handle */
const portFor = (handle) => new MessagePort(OWN, handle);

class MessageChannel {
  constructor() {
    const handles = binding.channel();
    this.port1 = portFor(handles[0]);
    this.port2 = portFor(handles[1]);
  }
}

module.exports = { MessageChannel, MessagePort, kindsOf, portFor, drain, receiveMessageOnPort };
