'use strict';
// The browser profile: HTML's timers, animation frames and error reporting, and no Node globals.
// The order of its timers is in src/js/profiles/browser.c.

const { afterMicrotasks, markSite, nextTick, now, queueMicrotask } = require('binding:loop');
const { runScript } = require('binding:loader');
const timers = require('binding:timers');
const { defineLazy } = require('../lazy');
const lifecycle = require('../lifecycle');
const { startup } = require('../options');
const rejections = require('../rejections');

/** A timer that is nested deeper than this waits at least CLAMP milliseconds. */
const FREE_NESTING = 5;
const CLAMP = 4;
const FRAME = 1000 / 60;

/** @type {Map<number, unknown>} */
const activeTimers = new Map();
let lastTimerId = 0;
/** How deeply the running timer is nested, or 0 in any other task. */
let nesting = 0;

/** @param {unknown} handler @param {any} delay @param {unknown[]} args @param {boolean} repeats */
function startTimer(handler, delay, args, repeats) {
  const id = ++lastTimerId;
  const callback =
    typeof handler === 'function' ? handler : () => runScript(`${handler}`, '[timer]');
  const site = markSite();
  const arm = () => {
    markSite(site);
    const level = nesting + 1;
    const milliseconds = Math.max(delay | 0, nesting > FREE_NESTING ? CLAMP : 0);
    activeTimers.set(id, timers.setTimeout(fire, milliseconds, level));
  };
  /** @param {number} level */
  const fire = (level) => {
    nesting = level;
    try {
      Reflect.apply(callback, globalThis, args);
    } finally {
      if (repeats && activeTimers.has(id)) arm();
      else activeTimers.delete(id);
      afterMicrotasks(() => (nesting = 0));
    }
  };
  arm();
  return id;
}

/** @param {number} id */
function clearTimer(id) {
  timers.clearTimeout(activeTimers.get(id | 0));
  activeTimers.delete(id | 0);
}

/** @type {Map<number, Function>} */
const frameCallbacks = new Map();
let lastFrameId = 0;
let framePending = false;

/** @param {Iterator<number>} ids @param {number} time */
function runFrameCallbacks(ids, time) {
  const { done, value: id } = ids.next();
  if (done) return;
  const callback = frameCallbacks.get(id);
  frameCallbacks.delete(id);
  try {
    callback?.(time);
  } finally {
    // Like afterMicrotasks(), but the page's next callback must show in an explanation.
    queueMicrotask(() => nextTick(runFrameCallbacks, ids, time));
  }
}

function runFrame() {
  framePending = false;
  runFrameCallbacks([...frameCallbacks.keys()].values(), now());
}

/** @param {Function} callback */
function requestAnimationFrame(callback) {
  if (typeof callback !== 'function') throw new TypeError('The callback is not a function');
  if (!framePending) timers.setTimeout(runFrame, Math.ceil(FRAME - (now() % FRAME)));
  framePending = true;
  frameCallbacks.set(++lastFrameId, callback);
  return lastFrameId;
}

/** @type {any} */
const window = globalThis;
/** @type {any} the listeners of the global object, once it has any */
let target;

/** @param {string} type @param {object} details @returns {boolean} false if it was prevented */
function dispatch(type, details) {
  return (
    target?.dispatchEvent(Object.assign(new window.Event(type, { cancelable: true }), details)) ??
    true
  );
}

/** A page carries on after an error. The exit status still tells of it. @param {unknown} error */
function show(error) {
  if (require('binding:host').offer(error)) return;
  lifecycle.state.showFatal(error);
  process.exitCode = 1;
}

let reporting = false;

/** @param {any} error */
function reportError(error) {
  if (reporting) return show(error);
  reporting = true;
  const message = `Uncaught ${error instanceof Error ? error : typeof error}`;
  try {
    const handled = window.onerror?.(message, '', 0, 0, error) === true;
    if (dispatch('error', { message, error }) && !handled) show(error);
  } catch (failure) {
    show(failure);
  }
  reporting = false;
}

/** @typedef {(handler: unknown, delay?: number, ...args: unknown[]) => number} StartTimer */

function install() {
  startup.commonJs = false;
  lifecycle.state.capture = reportError;
  rejections.hooks.intercept = (reason, promise) => {
    timers.setTimeout(() => dispatch('unhandledrejection', { reason, promise }) && show(reason));
    return true;
  };

  for (const name of ['process', 'global', 'Buffer', 'setImmediate', 'clearImmediate'])
    delete window[name];
  for (const name of ['addEventListener', 'removeEventListener', 'dispatchEvent']) {
    window[name] = (/** @type {unknown[]} */ ...args) =>
      (target ??= new window.EventTarget())[name](...args);
  }

  Object.assign(window, {
    window,
    self: window,
    onerror: null,
    /** @type {StartTimer} */
    setTimeout: (handler, delay, ...args) => startTimer(handler, delay, args, false),
    /** @type {StartTimer} */
    setInterval: (handler, delay, ...args) => startTimer(handler, delay, args, true),
    clearTimeout: clearTimer,
    clearInterval: clearTimer,
    requestAnimationFrame,
    cancelAnimationFrame: (/** @type {number} */ id) => void frameCallbacks.delete(id),
    reportError,
  });
  for (const name of /** @type {const} */ (['XMLHttpRequest', 'ProgressEvent'])) {
    defineLazy(window, name, () => require('../fetch/xml-http-request')[name], false);
  }
  for (const name of ['MessageChannel', 'MessagePort']) {
    defineLazy(window, name, () => Reflect.get(require('./browser-channel'), name), false);
  }
}

module.exports = { install };
