'use strict';
// A page's MessageChannel. Unlike Node's, each message is a task in line with the timers of 0 ms,
// and a port that only listens does not keep the script running.

const { setTimeout } = require('binding:timers');
const { TRANSFER } = require('../clone/flatten');
const { EventTarget, LISTENERS_CHANGED, defineEventHandler } = require('../web/events');
const { MessageEvent } = require('../worker/message-event');
const { afterMicrotasks } = require('binding:loop');

const { structuredClone } = /** @type {any} */ (globalThis);

class MessagePort extends EventTarget {
  /** @type {MessagePort | undefined} */
  #other;
  /** @type {{data: unknown, ports: unknown[]}[]} */
  #inbox = [];
  #started = false;
  #delivering = false;

  /** @param {MessagePort} [other] */
  constructor(other) {
    super();
    this.#other = other;
    if (other) other.#other = this;
  }

  #deliverSoon() {
    if (!this.#started || this.#delivering || this.#inbox.length === 0) return;
    this.#delivering = true;
    setTimeout(() => this.#deliver());
  }

  /**
   * As in Chromium, a port has one task queued at a time. That of a message which is already
   * waiting is queued before this one is handled, and that of a new one after.
   */
  #deliver() {
    const message = this.#started && this.#inbox.shift();
    const next = () => {
      this.#delivering = false;
      this.#deliverSoon();
    };
    const more = this.#inbox.length > 0;
    if (more) next();
    if (message) this.dispatchEvent(new MessageEvent('message', message));
    if (!more) afterMicrotasks(next);
  }

  /** @param {unknown} data @param {any} [options] what to transfer, or an object with that */
  postMessage(data, options) {
    const transfer = [...(options?.[Symbol.iterator] ? options : (options?.transfer ?? []))];
    const ports = transfer.filter((each) => each instanceof MessagePort);
    const message = structuredClone({ data, ports }, { transfer });
    if (!this.#other) return;
    this.#other.#inbox.push(message);
    this.#other.#deliverSoon();
  }

  start() {
    this.#started = true;
    this.#deliverSoon();
  }

  close() {
    if (this.#other) this.#other.#other = undefined;
    this.#other = undefined;
    this.#started = false;
  }

  /** Setting onmessage starts a port. Adding a listener does not. */
  [LISTENERS_CHANGED]() {
    if (Reflect.get(this, 'onmessage')) this.start();
  }

  [TRANSFER]() {
    return this;
  }
}

defineEventHandler(MessagePort.prototype, 'message');

class MessageChannel {
  port1 = new MessagePort();
  port2 = new MessagePort(this.port1);
}

module.exports = { MessageChannel, MessagePort };
