'use strict';
// Node's deprecated way to make any object a timer: it has an _idleTimeout and an _onTimeout().

const { Timeout, setTimeout, clearTimeout } = require('binding:timers');
const { deprecate } = require('node:util');
const { ERR_OUT_OF_RANGE } = require('./errors');
const { validateNumber } = require('./validators');

const LONGEST = 2 ** 31 - 1;

/** @type {WeakMap<object, object>} */
const timers = new WeakMap();

/** @param {any} item */
function unenroll(item) {
  clearTimeout(Object.getPrototypeOf(item) === Timeout ? item : timers.get(item));
  item._idleTimeout = -1;
}

/** @param {any} item @param {number} msecs */
function enroll(item, msecs) {
  validateNumber(msecs, 'msecs');
  if (!(msecs >= 0 && msecs < Infinity))
    throw ERR_OUT_OF_RANGE('msecs', 'a non-negative finite number', msecs);
  if (msecs > LONGEST) {
    const message =
      `${msecs} does not fit into a 32-bit signed integer.\n` +
      `Timer duration was truncated to ${LONGEST}.`;
    process.emitWarning(message, 'TimeoutOverflowWarning');
  }
  unenroll(item);
  item._idleTimeout = Math.min(msecs, LONGEST);
}

/** Starts the wait anew. @param {any} item @param {'ref' | 'unref'} hold */
function start(item, hold) {
  if (!(item._idleTimeout >= 0)) return;
  if (Object.getPrototypeOf(item) === Timeout) return void item.refresh()[hold]();
  clearTimeout(timers.get(item));
  const timer = setTimeout(() => item._onTimeout?.(), item._idleTimeout)[hold]();
  timers.set(item, timer);
  item._idleStart = timer._idleStart;
}

/** @param {string} name @param {Function} action @param {string} instead @param {string} code */
const deprecated = (name, action, instead, code) => ({
  [name]: deprecate(action, `timers.${name}() is deprecated. Please use ${instead} instead.`, code),
});

/** @param {'ref' | 'unref'} hold @returns {(item: object) => void} */
const starter = (hold) => (item) => start(item, hold);

module.exports = {
  ...deprecated('enroll', enroll, 'setTimeout', 'DEP0095'),
  ...deprecated('unenroll', unenroll, 'clearTimeout', 'DEP0096'),
  ...deprecated('active', starter('ref'), 'timeout.refresh()', 'DEP0126'),
  ...deprecated('_unrefActive', starter('unref'), 'timeout.refresh()', 'DEP0127'),
};
