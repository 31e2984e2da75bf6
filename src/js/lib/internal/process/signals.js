'use strict';
// Signals as events of the process, and sending them.
// expose: process.kill process._kill

const binding = require('binding:process');
const { listen, signalName } = require('binding:signals');

const LAST_SIGNAL = 31;

/** @type {Record<string, number>} every signal's number, by its name */
const signalNumbers = Object.create(null);
for (let number = 1; number <= LAST_SIGNAL; number++) {
  const name = signalName(number);
  if (name === 'POLL') signalNumbers.SIGIO = number;
  signalNumbers[`SIG${name}`] = number;
  if (name === 'ABRT') signalNumbers.SIGIOT = number;
}

/** @type {Map<string, {close(): void}>} */
const listeners = new Map();

/** @param {string} name */
function startListening(name) {
  if (!(name in signalNumbers) || listeners.has(name)) return;
  const listener = listen(signalNumbers[name]);
  listener.onsignal = () => process.emit(name, name, signalNumbers[name]);
  listeners.set(name, listener);
}

/** @param {string} name */
function stopListening(name) {
  if (process.listenerCount(name) > 0) return;
  listeners.get(name)?.close();
  listeners.delete(name);
}

/** Signals that neither end nor stop a process. */
const HARMLESS = ['SIGCHLD', 'SIGCONT', 'SIGURG', 'SIGWINCH'];

/** @param {number} pid @param {number} number @returns {number} 0 or minus errno */
function _kill(pid, number) {
  const isSurvived = [...HARMLESS, ...listeners.keys()].some((name) => signalNumbers[name] === number);
  return binding.kill(pid, number, number !== 0 && !isSurvived);
}

/** @param {any} pid @param {string | number} [signal] */
function kill(pid, signal) {
  const errors = require('../errors');
  // eslint-disable-next-line eqeqeq -- digits in a string count as a number
  if (pid != (pid | 0)) throw errors.ERR_INVALID_ARG_TYPE('pid', 'number', pid);
  const number = Number.isInteger(signal) ? signal : signalNumbers[signal || 'SIGTERM'];
  if (number === undefined) throw errors.ERR_UNKNOWN_SIGNAL(signal);
  const failure = process._kill(pid, number);
  if (failure) throw require('../system-errors').errnoError(failure, 'kill');
  return true;
}

module.exports = { signalNumbers, startListening, stopListening, kill, _kill };
