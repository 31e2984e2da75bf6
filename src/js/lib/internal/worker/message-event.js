'use strict';
// expose: globalThis.MessageEvent

const { Event } = require('../web/events');

class MessageEvent extends Event {
  #init;

  /** @param {string} type @param {Record<string, any>} [init] */
  constructor(type, init = {}) {
    super(type, init);
    const { data = null, origin = '', lastEventId = '', source = null, ports = [] } = init;
    this.#init = {
      data,
      origin: `${origin}`,
      lastEventId: `${lastEventId}`,
      source,
      ports: [...ports],
    };
  }

  get data() {
    return this.#init.data;
  }
  get origin() {
    return this.#init.origin;
  }
  get lastEventId() {
    return this.#init.lastEventId;
  }
  get source() {
    return this.#init.source;
  }
  get ports() {
    return this.#init.ports;
  }
}

module.exports = { MessageEvent };
