'use strict';
// rm() and rmdir().

const { validateBoolean, validateInt32, validateObject, validateUint32 } = require('../validators');
const { toPath } = require('./arguments');
const { call, deprecated, operations } = require('./operations');
const { fromForms, planned } = require('./steps');

/** @typedef {import('./steps').Plan} Plan */

/** @param {any} options */
function toRemoveOptions(options = {}) {
  validateObject(options, 'options');
  const all = { retryDelay: 100, maxRetries: 0, recursive: false, force: false, ...options };
  validateBoolean(all.recursive, 'options.recursive');
  validateInt32(all.retryDelay, 'options.retryDelay', 0);
  validateUint32(all.maxRetries, 'options.maxRetries');
  validateBoolean(all.force, 'options.force');
  return all;
}

/** @param {number} delay */
const pause = (delay) =>
  fromForms(
    () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delay),
    (done) => require('node:timers').setTimeout(done, delay),
  );

/** @param {any} path @param {{maxRetries: number, retryDelay: number}} options @returns {Plan} */
function* removeTree(path, { maxRetries, retryDelay }) {
  for (let retry = 1; ; retry++) {
    try {
      return yield call('removeAll', path);
    } catch (/** @type {any} */ error) {
      if (retry > maxRetries || !/^E(BUSY|MFILE|NFILE|NOTEMPTY|PERM)$/.test(error.code))
        throw error;
    }
    yield pause(retry * retryDelay);
  }
}

/** @param {any} path @param {any} options @returns {Plan} */
function* remove(path, options) {
  const found = yield call('lstat', path, false, options.force);
  if (!found) return;
  if (!require('./stats').toStats(found).isDirectory()) return yield call('removeAll', path);
  if (options.recursive) return yield* removeTree(path, options);
  const info = { code: 'EISDIR', message: 'is a directory', path, syscall: 'rm', errno: 21 };
  throw require('./failures').refusal('ERR_FS_EISDIR', 'Path is a directory', info);
}

/** @param {any} path @param {any} options @returns {Plan} */
function* removeFolder(path, options) {
  if ((yield operations.lstat(path)).isDirectory()) yield* removeTree(path, options);
  else yield call('rmdir', path);
}

/** @param {any} path @param {any} options */
const rm = (path, options) => planned(remove(toPath(path), toRemoveOptions(options)));

/** @param {any} path @param {any} options */
function rmdir(path, options) {
  path = toPath(path);
  options = toRemoveOptions(options);
  if (!options.recursive) return call('rmdir', path);
  const message =
    'In future versions of Node.js, fs.rmdir(path, { recursive: true }) will be removed. ' +
    'Use fs.rm(path, { recursive: true }) instead';
  deprecated('DEP0147', message);
  return planned(removeFolder(path, options));
}

module.exports = { rm, rmdir };
