'use strict';

const { forkable } = require('binding:process');
const { spawnSync, execFileSync, execSync } = require('./internal/child-process/blocking');
const { ChildProcess, spawn } = require('./internal/child-process/child');
const { exec, execFile } = require('./internal/child-process/exec');
const { listStdio, validateText } = require('./internal/child-process/options');
const { defineError, ERR_INVALID_ARG_TYPE } = require('./internal/errors');
const { toPath } = require('./internal/fs/arguments');
const { validateObject } = require('./internal/validators');

const ERR_CHILD_PROCESS_IPC_REQUIRED = defineError(
  'ERR_CHILD_PROCESS_IPC_REQUIRED',
  Error,
  "Forked processes must have an IPC channel, missing value 'ipc' in options.stdio",
);

/** The child must not run the parent's code again. @returns {string[]} */
function inheritedFlags() {
  const isCode = (/** @type {string} */ flag = '') => /^(-e|-p|-pe|--eval|--print|--input-type)$/.test(flag);
  /** @type {string[]} */
  // A child would overwrite its parent's trace.
  const flags = process.execArgv.filter(
    (/** @type {string} */ flag, /** @type {number} */ at) =>
      !/^--trace(=|$)/.test(flag) && process.execArgv[at - 1] !== '--trace',
  );
  return flags.filter((flag, i) => !isCode(flag.split('=')[0]) && !isCode(flags[i - 1]));
}

/** @param {any} modulePath @param {any} [args] @param {any} [options] */
function fork(modulePath, args, options) {
  const script = String(toPath(modulePath, 'modulePath'));
  if (args != null && typeof args !== 'object') throw ERR_INVALID_ARG_TYPE('args', 'Array', args);
  if (args != null && !Array.isArray(args)) [args, options] = [[], args];
  if (options != null) validateObject(options, 'options');
  options = { __proto__: null, ...options, shell: false };
  if (!options.execPath && !forkable()) {
    throw new Error('In an embedded script, fork() needs options.execPath, such as that of eddy');
  }
  const execPath = options.execPath || process.execPath;
  validateText(execPath, 'options.execPath');
  const stdio = options.stdio ?? (options.silent ? 'pipe' : 'inherit');
  options.stdio = Array.isArray(stdio) ? stdio : [...listStdio(stdio), 'ipc'];
  if (!options.stdio.includes('ipc')) throw ERR_CHILD_PROCESS_IPC_REQUIRED();
  return spawn(
    execPath,
    [...(options.execArgv || inheritedFlags()), script, ...(args ?? [])],
    options,
  );
}

for (const original of [exec, execFile]) {
  /** @param {unknown[]} args */
  const promisified = (...args) => {
    const { promise, resolve, reject } = Promise.withResolvers();
    /** @param {object | null} error @param {unknown} stdout @param {unknown} stderr */
    const settle = (error, stdout, stderr) =>
      error ? reject(Object.assign(error, { stdout, stderr })) : resolve({ stdout, stderr });
    return Object.assign(promise, { child: Reflect.apply(original, undefined, [...args, settle]) });
  };
  Object.defineProperty(promisified, 'name', { value: original.name });
  Object.defineProperty(original, Symbol.for('nodejs.util.promisify.custom'), {
    value: promisified,
  });
}

module.exports = { ChildProcess, exec, execFile, execFileSync, execSync, fork, spawn, spawnSync };
