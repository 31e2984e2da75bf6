'use strict';
// What becomes of a promise that is still rejected without a handler after the microtasks.

const { swapFrame } = require('binding:loop');
const { uncaught } = require('./lifecycle');
const { flagValues } = require('./options');

const mode = flagValues('--unhandled-rejections').at(-1) ?? 'throw';

/** @type {WeakMap<Promise<unknown>, number>} the id of each rejection that was reported */
const reported = new WeakMap();
let lastId = 0;

const hooks = {
  /**
   * @type {(reason: unknown, promise: Promise<unknown>) => boolean} a domain or the browser
   *   profile takes it first
   */
  intercept: () => false,
};

/** @param {any} reason */
const isError = (reason) => Object(reason) === reason && Object.hasOwn(reason, 'stack');

/** @param {any} reason */
function describe(reason) {
  if (Object(reason) !== reason) return String(reason);
  return Array.isArray(reason) ? '[object Array]' : `#<${reason.constructor?.name ?? 'Object'}>`;
}

const ADVICE =
  'This error originated either by throwing inside of an async function without a catch block, ' +
  'or by rejecting a promise which was not handled with .catch().';

/** @param {unknown} reason */
function raise(reason) {
  let error = reason;
  if (!isError(reason)) {
    error = new Error(`${ADVICE} The promise rejected with the reason "${describe(reason)}".`);
    Object.assign(Object(error), {
      code: 'ERR_UNHANDLED_REJECTION',
      name: 'UnhandledPromiseRejection',
    });
  }
  uncaught(error, 'unhandledRejection');
}

/** @param {any} reason @param {number} id */
function warn(reason, id) {
  const type = 'UnhandledPromiseRejectionWarning';
  process.emitWarning(isError(reason) ? reason.stack : describe(reason), type);
  process.emitWarning(`Unhandled promise rejection. ${ADVICE} (rejection id: ${id})`, type);
}

/** @param {Promise<unknown>} promise @param {unknown} reason @param {unknown} frame */
function reportUnhandled(promise, reason, frame) {
  swapFrame(frame);
  const id = ++lastId;
  reported.set(promise, id);
  if (mode === 'strict') raise(reason);
  const heard =
    hooks.intercept(reason, promise) || process.emit('unhandledRejection', reason, promise);
  if (mode === 'none' || (heard && mode !== 'warn')) return;
  if (mode === 'throw') raise(reason);
  else warn(reason, id);
  if (mode === 'warn-with-error-code') process.exitCode = 1;
}

/** @param {Promise<unknown>} promise */
function reportHandled(promise) {
  if (process.emit('rejectionHandled', promise)) return;
  const message = `Promise rejection was handled asynchronously (rejection id: ${reported.get(promise)})`;
  process.emitWarning(message, 'PromiseRejectionHandledWarning');
}

/**
 * @param {any[]} notes promise, reason, whether it was handled and async frame, for each note of
 *   the engine's
 * @param {number} count
 */
function report(notes, count) {
  const unhandled = new Map();
  /** @type {(() => void)[]} */
  const reports = [];
  for (let i = 0; i < count; i += 4) {
    const promise = notes[i];
    if (!notes[i + 2]) unhandled.set(promise, i);
    else if (reported.has(promise)) reports.push(() => reportHandled(promise));
    else unhandled.delete(promise);
  }
  unhandled.forEach((i, promise) =>
    reports.push(() => reportUnhandled(promise, notes[i + 1], notes[i + 3])),
  );
  for (const each of reports) {
    try {
      each();
    } catch (error) {
      uncaught(error);
    }
  }
}

module.exports = { report, hooks };
