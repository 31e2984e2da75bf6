'use strict';
// An async frame is what a callback inherits from the code that scheduled it: an immutable map
// with the active domain and each AsyncLocalStorage's store. It is undefined while that is empty.

const { getFrame, swapFrame, useFrames } = require('binding:loop');

/** @typedef {Map<unknown, unknown> | undefined} Frame */

/** The key of the active domain. */
const DOMAIN = Symbol('domain');

/** @param {unknown} key @param {unknown} value @returns {Frame} the present frame, changed */
function frameWith(key, value) {
  const present = getFrame();
  if (present?.get(key) === value) return present;
  const frame = new Map(present);
  if (value === undefined) frame.delete(key);
  else frame.set(key, value);
  return frame.size > 0 ? frame : undefined;
}

/**
 * How the loop calls a callback that has a frame. If that throws, the frame and its domain stay
 * entered for the handlers of the exception.
 * @param {Frame} frame @param {Function} callback @param {unknown} self @param {unknown[]} args
 */
function enterAndCall(frame, callback, self, ...args) {
  swapFrame(frame);
  /** @type {any} */
  const domain = frame?.get(DOMAIN);
  domain?.enter();
  const result = Reflect.apply(callback, self, args);
  domain?.exit();
  return result;
}

/** @param {Frame} frame @param {Function} callback @param {unknown} self @param {unknown[]} args */
function runInFrame(frame, callback, self, args) {
  const outer = getFrame();
  try {
    return enterAndCall(frame, callback, self, ...args);
  } finally {
    swapFrame(outer);
  }
}

/** Lends its private name to the engine's promise functions, to hold their frame under. */
class Carrier {
  // eslint-disable-next-line no-unused-private-class-members
  #frame = undefined;
}

useFrames(enterAndCall, new Carrier());

module.exports = { DOMAIN, getFrame, swapFrame, frameWith, runInFrame };
