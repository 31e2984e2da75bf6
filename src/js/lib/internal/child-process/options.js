'use strict';
// Checks the arguments of spawn() and its relatives, and turns them into a launch for the binding.

const { IGNORE, PIPE } = require('binding:child_process');
const {
  ERR_INVALID_ARG_TYPE,
  ERR_INVALID_ARG_VALUE,
  ERR_OUT_OF_RANGE,
  ERR_UNKNOWN_SIGNAL,
} = require('../errors');
const { toPath } = require('../fs/arguments');
const { signalNumbers } = require('../process/signals');
const { validateBoolean, validateObject, validateString } = require('../validators');

/**
 * The options as given, and then these.
 * @typedef {Record<string, any> & {file: string, args: string[], envPairs: string[]}} Launch
 */

const DEFAULT_MAX_BUFFER = 1024 * 1024;

/** @param {unknown} text @param {string} name */
function refuseNul(text, name) {
  if (typeof text !== 'string' || !text.includes('\0')) return;
  throw ERR_INVALID_ARG_VALUE(name, text, 'must be a string without null bytes');
}

/** @param {unknown} text @param {string} name */
function validateText(text, name) {
  validateString(text, name);
  refuseNul(text, name);
}

/** Inherited properties count too. @param {Record<string, unknown>} env */
function toPairs(env) {
  const pairs = [];
  for (const name in env) {
    if (env[name] === undefined) continue;
    const pair = `${name}=${env[name]}`;
    if (pair.includes('\0'))
      refuseNul(name.includes('\0') ? name : `${env[name]}`, `options.env['${name}']`);
    pairs.push(pair);
  }
  return pairs;
}

/** @param {any} file @param {any} args may be left out @param {any} options @returns {Launch} */
function toLaunch(file, args, options) {
  validateText(file, 'file');
  if (file === '') throw ERR_INVALID_ARG_VALUE('file', file, 'cannot be empty');
  if (args != null && typeof args !== 'object') throw ERR_INVALID_ARG_TYPE('args', 'object', args);
  if (args != null && !Array.isArray(args)) [args, options] = [[], args];
  args = Array.from(args ?? [], (arg) => `${arg}`);
  args.forEach((/** @type {string} */ arg, /** @type {number} */ i) =>
    refuseNul(arg, `args[${i}]`),
  );
  if (options !== undefined) validateObject(options, 'options');
  options = { __proto__: null, ...options };
  const { cwd, shell, argv0 } = options;
  for (const name of ['detached', 'windowsHide', 'windowsVerbatimArguments']) {
    validateBoolean(options[name] ?? false, `options.${name}`);
  }
  for (const name of ['uid', 'gid']) {
    const id = (options[name] ??= undefined) ?? 0;
    if (typeof id !== 'number' || id !== (id | 0))
      throw ERR_INVALID_ARG_TYPE(`options.${name}`, 'int32', id);
  }
  if (shell != null && typeof shell !== 'boolean' && typeof shell !== 'string') {
    throw ERR_INVALID_ARG_TYPE('options.shell', ['boolean', 'string'], shell);
  }
  if (argv0 != null) validateText(argv0, 'options.argv0');
  if (shell) {
    refuseNul(shell, 'options.shell');
    args = ['-c', [file, ...args].join(' ')];
    file = shell === true ? '/bin/sh' : shell;
  }
  return Object.assign(options, {
    file,
    args: [argv0 ?? file, ...args],
    envPairs: toPairs(options.env || process.env),
    cwd: cwd == null ? undefined : String(toPath(cwd, 'options.cwd')) || undefined,
  });
}

/** @param {any} stdio @returns {any[]} at least three */
function listStdio(stdio) {
  stdio ??= 'pipe';
  if (['pipe', 'overlapped', 'ignore', 'inherit'].includes(stdio)) return [stdio, stdio, stdio];
  if (!Array.isArray(stdio)) throw ERR_INVALID_ARG_VALUE('stdio', stdio);
  return Array.from(
    { length: Math.max(3, stdio.length) },
    (_, i) => stdio[i] ?? (i < 3 ? 'pipe' : 'ignore'),
  );
}

/** @param {any} given @param {number} index @returns {number} a descriptor, IGNORE or PIPE */
function toStdio(given, index) {
  if (given === 'ignore') return IGNORE;
  if (given === 'pipe' || given === 'overlapped' || given === 'ipc' || given < 0) return PIPE;
  if (given === 'inherit') return index;
  const fd = typeof given === 'number' ? given : (given._handle?.fd ?? given.fd);
  // The child would get the connection under TLS, and write in the clear.
  if (given.encrypted) throw ERR_INVALID_ARG_VALUE('stdio', given);
  if (typeof fd === 'number' && fd >= 0) return fd;
  if (typeof given !== 'string') throw ERR_INVALID_ARG_VALUE('stdio', given);
  const message = `Asynchronous forks do not support Buffer, TypedArray, DataView or string input: '${given}'`;
  throw require('../errors').defineError('ERR_INVALID_SYNC_FORK_INPUT', TypeError, message)();
}

/** @param {any} signal @returns {number} */
function toSignalNumber(signal) {
  if (Object.values(signalNumbers).includes(signal)) return signal;
  const number = typeof signal === 'string' && signalNumbers[signal.toUpperCase()];
  if (!number) throw ERR_UNKNOWN_SIGNAL(signal);
  return number;
}

/**
 * @param {number} ending from the binding
 * @returns {[number | null, string | null]} status and signal
 */
function describeEnding(ending) {
  if (ending >= 0) return [ending, null];
  return [
    null,
    Object.keys(signalNumbers).find((name) => signalNumbers[name] === -ending) ?? `SIG${-ending}`,
  ];
}

/** Checks the options that stop a child. @param {Record<string, any>} options */
function validateLimits({ timeout, maxBuffer, killSignal }) {
  if (timeout != null && !(Number.isInteger(timeout) && timeout >= 0)) {
    throw ERR_OUT_OF_RANGE('timeout', 'an unsigned integer', timeout);
  }
  if (maxBuffer != null && !(typeof maxBuffer === 'number' && maxBuffer >= 0)) {
    throw ERR_OUT_OF_RANGE('options.maxBuffer', 'a positive number', maxBuffer);
  }
  if (killSignal == null) return;
  if (typeof killSignal !== 'string' && typeof killSignal !== 'number') {
    throw ERR_INVALID_ARG_TYPE('options.killSignal', ['string', 'number'], killSignal);
  }
  toSignalNumber(killSignal);
}

/** @param {number} errno @param {string} syscall @param {Record<string, any>} launch */
function launchError(errno, syscall, { file, args }) {
  const error = require('../system-errors').errnoError(errno, `${syscall} ${file}`);
  return Object.assign(error, { path: file, spawnargs: args.slice(1) });
}

module.exports = {
  DEFAULT_MAX_BUFFER,
  toLaunch,
  listStdio,
  toStdio,
  toSignalNumber,
  describeEnding,
  validateLimits,
  validateText,
  launchError,
};
