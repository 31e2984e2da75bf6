'use strict';

const { ERR_INVALID_ARG_TYPE } = require('./internal/errors');
const { validateFunction } = require('./internal/validators');

/** @typedef {string | symbol} Name */
/** @typedef {{run(store: unknown, callback: () => unknown): unknown}} Storage */

/** One subscriber's failure must not stop the publisher or the others. @param {unknown} error */
const throwLater = (error) =>
  process.nextTick(() => {
    throw error;
  });

/** @type {Map<Name, WeakRef<Channel>>} */
const channels = new Map();
const forgetter = new FinalizationRegistry((/** @type {Name} */ name) => {
  if (!channels.get(name)?.deref()) channels.delete(name);
});
/** @type {Set<Channel>} those with subscribers, which must outlive their last reference */
const active = new Set();

class Channel {
  /** @type {Function[]} replaced, never changed, so that a publisher's view holds */
  #subscribers = [];
  /** @type {Map<Storage, ((message: unknown) => unknown) | undefined>} */
  #stores = new Map();

  /** @param {Name} name */
  constructor(name) {
    this.name = name;
    channels.set(name, new WeakRef(this));
    forgetter.register(this, name);
  }

  #changed() {
    if (this.hasSubscribers) active.add(this);
    else active.delete(this);
  }

  get hasSubscribers() {
    return this.#subscribers.length > 0 || this.#stores.size > 0;
  }

  /** @param {Function} subscriber */
  subscribe(subscriber) {
    validateFunction(subscriber, 'subscription');
    this.#subscribers = [...this.#subscribers, subscriber];
    this.#changed();
  }

  /** @param {Function} subscriber */
  unsubscribe(subscriber) {
    const place = this.#subscribers.indexOf(subscriber);
    if (place < 0) return false;
    this.#subscribers = this.#subscribers.toSpliced(place, 1);
    this.#changed();
    return true;
  }

  /** @param {Storage} storage @param {(message: unknown) => unknown} [transform] */
  bindStore(storage, transform) {
    this.#stores.set(storage, transform);
    this.#changed();
  }

  /** @param {Storage} storage */
  unbindStore(storage) {
    const bound = this.#stores.delete(storage);
    this.#changed();
    return bound;
  }

  /** @param {unknown} message */
  publish(message) {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name);
      } catch (error) {
        throwLater(error);
      }
    }
  }

  /**
   * @param {unknown} message
   * @param {Function} callback
   * @param {unknown} [self]
   * @param {unknown[]} args
   */
  runStores(message, callback, self, ...args) {
    /** @type {() => any} */
    let run = () => {
      this.publish(message);
      return Reflect.apply(callback, self, args);
    };
    for (const [storage, transform] of this.#stores) {
      const inner = run;
      run = () => {
        let store;
        try {
          store = transform ? transform(message) : message;
        } catch (error) {
          throwLater(error);
          return inner();
        }
        return storage.run(store, inner);
      };
    }
    return run();
  }
}

/** @param {Name} name */
function channel(name) {
  if (typeof name !== 'string' && typeof name !== 'symbol') {
    throw ERR_INVALID_ARG_TYPE('channel', ['string', 'symbol'], name);
  }
  return channels.get(name)?.deref() ?? new Channel(name);
}

const STAGES = /** @type {const} */ (['start', 'end', 'asyncStart', 'asyncEnd', 'error']);

/** @param {any} source a name, or an object with a channel for each stage @param {string} stage */
function channelFor(source, stage) {
  if (typeof source === 'string') return channel(`tracing:${source}:${stage}`);
  if (typeof source !== 'object') {
    throw ERR_INVALID_ARG_TYPE('nameOrChannels', ['string', 'object', 'TracingChannel'], source);
  }
  if (source[stage] instanceof Channel) return source[stage];
  throw ERR_INVALID_ARG_TYPE(`nameOrChannels.${stage}`, ['Channel'], source[stage]);
}

class TracingChannel {
  /** @param {unknown} source */
  constructor(source) {
    this.start = channelFor(source, 'start');
    this.end = channelFor(source, 'end');
    this.asyncStart = channelFor(source, 'asyncStart');
    this.asyncEnd = channelFor(source, 'asyncEnd');
    this.error = channelFor(source, 'error');
  }

  get hasSubscribers() {
    return STAGES.some((stage) => this[stage].hasSubscribers);
  }

  /** @param {Record<string, Function>} handlers */
  subscribe(handlers) {
    for (const stage of STAGES) if (handlers[stage]) this[stage].subscribe(handlers[stage]);
  }

  /** @param {Record<string, Function>} handlers */
  unsubscribe(handlers) {
    const given = STAGES.filter((stage) => handlers[stage]);
    return given.map((stage) => this[stage].unsubscribe(handlers[stage])).every(Boolean);
  }

  /** @param {any} context @param {unknown} error */
  #fail(context, error) {
    context.error = error;
    this.error.publish(context);
  }

  /** @param {any} context @param {() => unknown} body */
  #trace(context, body) {
    return this.start.runStores(context, () => {
      try {
        return body();
      } catch (error) {
        this.#fail(context, error);
        throw error;
      } finally {
        this.end.publish(context);
      }
    });
  }

  /**
   * @param {Function} traced
   * @param {any} [context]
   * @param {unknown} [self]
   * @param {unknown[]} args
   */
  traceSync(traced, context = {}, self, ...args) {
    if (!this.hasSubscribers) return Reflect.apply(traced, self, args);
    return this.#trace(context, () => (context.result = Reflect.apply(traced, self, args)));
  }

  /**
   * @param {Function} traced
   * @param {any} [context]
   * @param {unknown} [self]
   * @param {unknown[]} args
   */
  tracePromise(traced, context = {}, self, ...args) {
    if (!this.hasSubscribers) return Reflect.apply(traced, self, args);
    const settled = () => {
      this.asyncStart.publish(context);
      this.asyncEnd.publish(context);
    };
    return this.#trace(context, () =>
      Promise.resolve(Reflect.apply(traced, self, args)).then(
        (result) => {
          context.result = result;
          settled();
          return result;
        },
        (error) => {
          this.#fail(context, error);
          settled();
          throw error;
        },
      ),
    );
  }

  /**
   * @param {Function} traced @param {number} [position] of the callback among the arguments
   * @param {any} [context] @param {unknown} [self] @param {any[]} args
   */
  traceCallback(traced, position = -1, context = {}, self, ...args) {
    if (!this.hasSubscribers) return Reflect.apply(traced, self, args);
    const callback = args.at(position);
    validateFunction(callback, 'callback');
    const tracing = this;
    /** @this {unknown} @param {unknown[]} outcome */
    function tracedCallback(...outcome) {
      if (outcome[0]) tracing.#fail(context, outcome[0]);
      else context.result = outcome[1];
      return tracing.asyncStart.runStores(context, () => {
        try {
          return Reflect.apply(callback, this, outcome);
        } finally {
          tracing.asyncEnd.publish(context);
        }
      });
    }
    return this.#trace(context, () =>
      Reflect.apply(traced, self, args.with(position, tracedCallback)),
    );
  }
}

module.exports = {
  Channel,
  channel,
  hasSubscribers: (/** @type {Name} */ name) =>
    channels.get(name)?.deref()?.hasSubscribers ?? false,
  /** @param {Name} name @param {Function} subscriber */
  subscribe: (name, subscriber) => channel(name).subscribe(subscriber),
  /** @param {Name} name @param {Function} subscriber */
  unsubscribe: (name, subscriber) => channel(name).unsubscribe(subscriber),
  tracingChannel: (/** @type {unknown} */ source) => new TracingChannel(source),
};
