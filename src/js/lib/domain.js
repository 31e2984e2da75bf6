'use strict';
// Node's domains. The active one is part of the async frame, so every callback inherits it.

const EventEmitter = require('./events');
const { DOMAIN, frameWith, getFrame, swapFrame } = require('./internal/async-frame');
const { defineError } = require('./internal/errors');
const { unhandledError } = require('./internal/events/failures');
const lifecycle = require('./internal/lifecycle');
const rejections = require('./internal/rejections');

const CONFLICT = 'is mutually exclusive with';
if (lifecycle.state.capture) {
  const message = `A callback was registered through process.setUncaughtExceptionCaptureCallback(), which ${CONFLICT} using the \`domain\` module`;
  throw defineError('ERR_DOMAIN_CALLBACK_NOT_AVAILABLE', Error, message)();
}
const loadedAt = new Error('The domain module was loaded here').stack;
process.setUncaughtExceptionCaptureCallback = () => {
  const message = `The \`domain\` module is in use, which ${CONFLICT} calling process.setUncaughtExceptionCaptureCallback()`;
  const error = defineError('ERR_DOMAIN_CANNOT_SET_UNCAUGHT_EXCEPTION_CAPTURE', Error, message)();
  error.stack += `\n${'-'.repeat(40)}\n${loadedAt}`;
  throw error;
};

/** @type {Domain[]} those that have been entered, innermost last */
const stack = [];

/** @param {Domain | null | undefined} domain */
function activate(domain) {
  exports.active = process.domain = domain;
  swapFrame(frameWith(DOMAIN, domain ?? undefined));
}

function leaveAll() {
  stack.length = 0;
  activate(null);
}

/** @param {object} object @param {Domain | null} domain */
function setDomain(object, domain) {
  Object.defineProperty(object, 'domain', {
    value: domain,
    writable: true,
    configurable: true,
    enumerable: false,
  });
}

/** @param {any} error @param {Domain} domain @param {object} details */
function annotate(error, domain, details) {
  if (Object(error) !== error || !Object.isExtensible(error)) return;
  Object.assign(error, details);
  setDomain(error, domain);
}

class Domain extends EventEmitter {
  /** @type {any[]} */
  members = [];

  enter() {
    stack.push(this);
    activate(this);
  }

  /** Also leaves every domain that was entered since. */
  exit() {
    const place = stack.lastIndexOf(this);
    if (place < 0) return;
    stack.length = place;
    activate(stack.at(-1));
  }

  /** @param {any} emitter */
  add(emitter) {
    if (emitter.domain === this) return;
    emitter.domain?.remove(emitter);
    for (let outer = this.domain; outer; outer = outer.domain) {
      if (outer === emitter) return;
    }
    setDomain(emitter, this);
    this.members.push(emitter);
  }

  /** @param {any} emitter */
  remove(emitter) {
    emitter.domain = null;
    const place = this.members.indexOf(emitter);
    if (place >= 0) this.members.splice(place, 1);
  }

  /** @param {Function} callback @param {unknown[]} args */
  run(callback, ...args) {
    return callInside(this, callback, this, args);
  }

  /** @param {Function} callback */
  bind(callback) {
    const domain = this;
    /** @this {unknown} @param {unknown[]} args */
    function runBound(...args) {
      return callInside(domain, callback, this, args);
    }
    setDomain(runBound, this);
    return runBound;
  }

  /** @param {Function} callback gets what follows an error-first callback's error */
  intercept(callback) {
    const domain = this;
    /** @this {unknown} @param {unknown} error @param {unknown[]} args */
    return function runIntercepted(error, ...args) {
      if (!(error instanceof Error)) return callInside(domain, callback, this, args);
      annotate(error, domain, { domainBound: callback, domainThrown: false });
      domain.emit('error', error);
      return undefined;
    };
  }
}

/**
 * If the callback throws, the domain stays entered, and so gets the exception.
 * @param {Domain} domain @param {Function} callback @param {unknown} self @param {unknown[]} args
 */
function callInside(domain, callback, self, args) {
  domain.enter();
  const result = Reflect.apply(callback, self, args);
  domain.exit();
  return result;
}

/**
 * A handler runs outside its own domain, and what it throws goes to the next one out.
 * @param {Domain} domain @param {unknown} error
 */
function handleThrown(domain, error) {
  annotate(error, domain, { domainThrown: true });
  while (stack.at(-1) === domain) domain.exit();
  try {
    domain.emit('error', error);
  } catch (failure) {
    const outer = stack.at(-1);
    if (!outer) throw failure;
    handleThrown(outer, failure);
  }
}

lifecycle.state.offerToDomain = (error) => {
  const innermost = stack.at(-1);
  const heard = !!innermost && stack.some((domain) => domain.listenerCount('error') > 0);
  if (heard) handleThrown(innermost, error);
  leaveAll();
  return heard;
};

rejections.hooks.intercept = (reason) => {
  const domain = getFrame()?.get(DOMAIN);
  if (!domain) return false;
  swapFrame(frameWith(DOMAIN, undefined));
  return domain.emit('error', reason);
};

/**
 * Hands an error event without a listener to the emitter's domain, with that domain left meanwhile.
 * @param {any} emitter @param {unknown} error
 */
function redirectError(emitter, error) {
  const { domain } = emitter;
  annotate(error, domain, { domainEmitter: emitter, domainThrown: false });
  const [entered, active] = [[...stack], process.domain];
  while (stack.length > 0 && stack.at(-1) === active) stack.pop();
  activate(stack.at(-1) ?? null);
  domain.emit('error', error);
  stack.splice(0, stack.length, ...entered);
  activate(active);
}

const { init } = EventEmitter;
const { emit } = EventEmitter.prototype;

EventEmitter.usingDomains = true;

/** @this {object} @param {unknown} options */
EventEmitter.init = function (options) {
  setDomain(this, this instanceof Domain ? null : (exports.active ?? null));
  return init.call(this, options);
};

/** @this {any} @param {unknown[]} args */
EventEmitter.prototype.emit = function (...args) {
  const { domain } = this;
  if (!domain || this === process) return Reflect.apply(emit, this, args);
  if (args[0] !== 'error') return callInside(domain, emit, this, args);
  if (this.listenerCount('error') > 0) return Reflect.apply(emit, this, args);
  redirectError(this, args[1] || unhandledError(undefined));
  return false;
};

exports.Domain = Domain;
exports.create = exports.createDomain = () => new Domain();
/** @type {Domain | null | undefined} */
exports.active = null;
exports._stack = stack;
