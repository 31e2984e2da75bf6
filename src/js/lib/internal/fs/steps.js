'use strict';
// Each operation is written once, as a function that checks its arguments and returns a step. The
// sync, callback and promise forms differ only in how they run that step.

/** @typedef {(error: any, value?: any) => void} Callback */
/** @typedef {null | undefined | Callback} How blocking, as a promise, or with a callback */
/** @typedef {(how: How) => any} Step */
/** @typedef {(...args: any[]) => Step} Operation */

const { validateFunction } = require('../validators');

const BLOCKING = null;
const PROMISE = undefined;

/** @param {Step} step @param {(value: any) => unknown} convert @returns {Step} */
const mapped = (step, convert) => (how) => {
  if (how === BLOCKING) return convert(step(how));
  if (how === PROMISE) return step(how).then(convert);
  return step((error, value) => {
    if (error) return how(error);
    try {
      value = convert(value);
    } catch (failure) {
      return how(failure);
    }
    how(null, value);
  });
};

/** @param {() => unknown} block @param {(done: Callback) => void} start @returns {Step} */
const fromForms = (block, start) => (how) => {
  if (how === BLOCKING) return block();
  if (how !== PROMISE) return start(how);
  return new Promise((resolve, reject) =>
    start((error, value) => (error ? reject(error) : resolve(value))),
  );
};

/** @param {unknown} [value] @returns {Step} one that has nothing to do */
const ready = (value) =>
  fromForms(
    () => value,
    (done) => process.nextTick(done, null, value),
  );

/** @typedef {Generator<Step, any, any>} Plan yields steps, and gets their results */

/** @param {Plan} plan */
function followBlocking(plan) {
  let next = plan.next();
  while (!next.done) {
    let value;
    try {
      value = next.value(BLOCKING);
    } catch (error) {
      next = plan.throw(error);
      continue;
    }
    next = plan.next(value);
  }
  return next.value;
}

/** @param {Plan} plan @param {Callback} done */
function follow(plan, done) {
  /** @type {Callback} */
  const resume = (error, value) => {
    let next;
    try {
      next = error ? plan.throw(error) : plan.next(value);
      if (!next.done) return next.value(resume);
    } catch (failure) {
      return process.nextTick(done, failure);
    }
    if (next.value === undefined) process.nextTick(done, null);
    else process.nextTick(done, null, next.value);
  };
  resume(null);
}

/** @param {Plan} plan @returns {Step} */
const planned = (plan) =>
  fromForms(
    () => followBlocking(plan),
    (done) => follow(plan, done),
  );

/** @param {any} signal */
const abortError = (signal) =>
  new (require('../errors').AbortError)(undefined, { cause: signal.reason });

/** @param {Step} step one request @param {any} signal @returns {Step} */
function abortable(step, signal) {
  if (!signal) return step;
  return fromForms(
    () => step(BLOCKING),
    (done) => {
      if (signal.aborted) return process.nextTick(done, abortError(signal));
      const cancel = () => require('binding:loop').cancel(id);
      const id = step((...outcome) => {
        signal.removeEventListener('abort', cancel);
        if (signal.aborted) done(abortError(signal));
        else done(...outcome);
      });
      signal.addEventListener('abort', cancel);
    },
  );
}

/** Removes the callback, which follows any number of optional arguments. @param {any[]} args */
function takeCallback(args) {
  let index = args.length - 1;
  while (index > 0 && typeof args[index] !== 'function') index--;
  if (index <= 0) return undefined;
  const callback = args[index];
  args.length = index;
  return callback;
}

/** @param {string} name @param {Operation} operation @returns {any} */
const callbackForm = (name, operation) =>
  ({
    [name]: function (/** @type {any[]} */ ...args) {
      const callback = takeCallback(args);
      const step = operation(...args);
      if (!callback)
        validateFunction(
          args[Math.max(operation.length, 1)],
          name === 'opendir' ? 'callback' : 'cb',
        );
      step(callback);
    },
  })[name];

/** @param {string} name @param {Operation} operation @returns {any} */
const blockingForm = (name, operation) =>
  ({
    [name]: function (/** @type {any[]} */ ...args) {
      return operation(...args)(BLOCKING);
    },
  })[name];

/** @param {string} name @param {Operation} operation @returns {(...args: any[]) => Promise<any>} */
const promiseForm = (name, operation) =>
  ({
    [name]: function (/** @type {any} */ a, /** @type {any} */ b, /** @type {any} */ c) {
      try {
        return operation(a, b, c)(PROMISE);
      } catch (error) {
        return Promise.reject(error);
      }
    },
  })[name];

module.exports = {
  BLOCKING,
  PROMISE,
  mapped,
  fromForms,
  ready,
  planned,
  abortError,
  abortable,
  takeCallback,
  callbackForm,
  blockingForm,
  promiseForm,
};
