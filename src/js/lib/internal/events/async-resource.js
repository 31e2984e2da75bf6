'use strict';

const { AsyncResource } = require('../../async_hooks');
const EventEmitter = require('../../events');
const { validateString } = require('../validators');

/** An emitter whose listeners run in the async frame where it was made. */
class EventEmitterAsyncResource extends EventEmitter {
  #resource;

  /** @param {any} [options] a name, or an object with one and the options of both classes */
  constructor(options) {
    const settings = typeof options === 'string' ? { name: options } : options;
    if (new.target === EventEmitterAsyncResource) validateString(settings?.name, 'options.name');
    super(settings);
    const resource = new AsyncResource(settings?.name || new.target.name, settings);
    this.#resource = Object.assign(resource, { eventEmitter: this });
  }

  /** @param {unknown[]} args @returns {any} */
  emit(...args) {
    return this.#resource.runInAsyncScope(super.emit, this, ...args);
  }

  emitDestroy() {
    this.#resource.emitDestroy();
  }

  get asyncId() {
    return this.#resource.asyncId();
  }

  get triggerAsyncId() {
    return this.#resource.triggerAsyncId();
  }

  get asyncResource() {
    return this.#resource;
  }
}

module.exports = EventEmitterAsyncResource;
