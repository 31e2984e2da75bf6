'use strict';
// expose: globalThis.BroadcastChannel

const binding = require('binding:worker');
const { ERR_MISSING_ARGS } = require('../errors');
const { serialize } = require('../serialize');
const { DOMException } = require('../web/dom-exception');
const { EventTarget, defineEventHandler } = require('../web/events');
const { defineInterface } = require('../web/interface');
const { MessageEvent } = require('./message-event');
const { kindsOf, portFor } = require('./ports');

class BroadcastChannel extends EventTarget {
  #name;
  #subscription;
  #port;
  #open = true;

  /** @param {unknown} name */
  constructor(name) {
    if (arguments.length === 0) throw ERR_MISSING_ARGS('name');
    super();
    this.#name = `${name}`;
    const [own, other] = binding.channel();
    this.#subscription = binding.subscribe(`channel ${this.#name}`, other);
    this.#port = portFor(own).on('message', (/** @type {unknown} */ data) =>
      this.dispatchEvent(new MessageEvent('message', { data })),
    );
  }

  get name() {
    return this.#name;
  }

  /** @param {unknown} message */
  postMessage(message) {
    if (arguments.length === 0) throw ERR_MISSING_ARGS('message');
    if (!this.#open) throw new DOMException('BroadcastChannel is closed.', 'InvalidStateError');
    const { data, buffers } = serialize(message);
    const parts = [data, ...buffers];
    binding.publish(`channel ${this.#name}`, parts, kindsOf(parts), Infinity, this.#subscription);
  }

  close() {
    this.#open = false;
    this.#subscription.close();
    this.#port.close();
  }

  ref() {
    this.#port.ref();
    return this;
  }
  unref() {
    this.#port.unref();
    return this;
  }
}

defineEventHandler(BroadcastChannel.prototype, 'message');
defineEventHandler(BroadcastChannel.prototype, 'messageerror');
defineInterface(BroadcastChannel, ['name']);

module.exports = { BroadcastChannel };
