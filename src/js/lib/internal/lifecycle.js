'use strict';
// How a script ends, and what it can do about an exception that nothing caught.
// expose: process.exit process.setUncaughtExceptionCaptureCallback
// expose: process.hasUncaughtExceptionCaptureCallback

const binding = require('binding:process');

const host = () => require('binding:host');

const STATUS_UNSETTLED_AWAIT = 13;
const STATUS_HANDLER_FAILED = 7;

const state = {
  /** The main ES module has not finished evaluating. */
  mainPending: false,
  /** @type {Error | null} why output was lost, if no listener was there to hear of it */
  lostOutput: null,
  /** @type {((error: unknown) => void) | null} takes the place of the uncaughtException event */
  capture: null,
  /** Prints what workers have written, as the script ends. */
  collectOutput: () => {},
  /** @type {(error: unknown) => boolean} */
  offerToDomain: () => false,
  /** @type {(error: unknown) => void} a worker replaces it, to tell its parent */
  showFatal: (error) => require('./error-display').showFatal(error),
};

/** @param {number} status */
function emitExit(status) {
  if (process._exiting) return;
  process._exiting = true;
  process.emit('exit', status);
}

/** @param {number | string} status @returns {number | string} a failure, if output was lost */
function finalStatus(status) {
  state.collectOutput();
  if (!state.lostOutput || Number(status) !== 0) return status;
  binding.print(2, `eddy: output was lost: ${state.lostOutput.message}\n`);
  return 1;
}

/** @param {number | string} [code] */
function exit(code) {
  state.mainPending = false;
  if (code !== undefined) process.exitCode = code;
  emitExit(process.exitCode || 0);
  process.reallyExit(finalStatus(process.exitCode || 0));
}

function beforeExit() {
  process.emit('beforeExit', Number(process.exitCode ?? 0));
}

/** Called when the loop has nothing left to do. */
function finish() {
  try {
    emitExit(Number(process.exitCode ?? 0));
  } catch (error) {
    uncaught(error);
  }
  binding.exit(finalStatus(process.exitCode ?? (state.mainPending ? STATUS_UNSETTLED_AWAIT : 0)));
}

/** @param {unknown} error @param {string} origin @returns {boolean} */
function offerToScript(error, origin) {
  process.emit('uncaughtExceptionMonitor', error, origin);
  if (state.offerToDomain(error)) return true;
  if (!state.capture) return process.emit('uncaughtException', error, origin);
  state.capture(error);
  return true;
}

/** @param {unknown} error ends the script, whatever the embedding program makes of it */
function reportFatal(error) {
  if (!host().offer(error)) state.showFatal(error);
}

/** @param {unknown} error @param {'uncaughtException' | 'unhandledRejection'} [origin] */
function uncaught(error, origin = 'uncaughtException') {
  try {
    // Ticks that the exception held up follow the next callback, so there must be one.
    if (offerToScript(error, origin) || host().offer(error))
      return void require('binding:timers').setImmediate(() => {});
  } catch (failure) {
    reportFatal(failure);
    binding.exit(STATUS_HANDLER_FAILED);
  }
  try {
    if (!process._exiting) process.exitCode = 1;
    emitExit(1);
  } catch {
    // The first error is the one to show.
  }
  state.collectOutput();
  state.showFatal(error);
  binding.exit(process.exitCode ?? 1);
}

/**
 * No listener is told, since none could be given the memory to run.
 * @param {number} limit bytes, or 0 if it is the system that has run out
 */
function outOfMemory(limit) {
  const cause = limit ? `the limit is ${limit / 2 ** 20} MiB` : 'the system has no more';
  const error = new RangeError(`JavaScript heap out of memory: ${cause}`);
  Error.captureStackTrace(error, outOfMemory);
  endAtLimit(Object.assign(error, { code: 'ERR_OUT_OF_MEMORY' }), host().OUT_OF_MEMORY);
}

/** @param {number} limit milliseconds */
function outOfTime(limit) {
  const error = new Error(`A callback ran for longer than the limit of ${limit} ms`);
  Error.captureStackTrace(error, outOfTime);
  endAtLimit(Object.assign(error, { code: 'ERR_SCRIPT_EXECUTION_TIMEOUT' }), host().TIMED_OUT);
}

/** @param {Error} error @param {number} errno for the embedding program */
function endAtLimit(error, errno) {
  reportFatal(Object.defineProperty(error, 'errno', { value: errno }));
  binding.exit(1);
}

/** @param {((error: unknown) => void) | null} callback */
function setUncaughtExceptionCaptureCallback(callback) {
  const { defineError, ERR_INVALID_ARG_TYPE } = require('./errors');
  if (callback !== null && typeof callback !== 'function') {
    throw ERR_INVALID_ARG_TYPE('fn', ['Function', 'null'], callback);
  }
  if (callback && state.capture) {
    const message =
      '`process.setupUncaughtExceptionCapture()` was called while a capture callback was already active';
    throw defineError('ERR_UNCAUGHT_EXCEPTION_CAPTURE_ALREADY_SET', Error, message)();
  }
  state.capture = callback;
}

module.exports = {
  state,
  exit,
  beforeExit,
  finish,
  uncaught,
  outOfMemory,
  outOfTime,
  setUncaughtExceptionCaptureCallback,
  hasUncaughtExceptionCaptureCallback: () => state.capture !== null,
};
