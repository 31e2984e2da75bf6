'use strict';

const { toPath, toTime } = require('./internal/fs/arguments');
const constants = require('./internal/fs/constants');
const contents = require('./internal/fs/contents');
const { call, nativeRealpath, operations } = require('./internal/fs/operations');
const { BLOCKING, blockingForm, callbackForm, takeCallback } = require('./internal/fs/steps');
const { defineLazy } = require('./internal/lazy');
const { validateFunction } = require('./internal/validators');

const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom');
const streams = () => require('./internal/fs/streams');

/** @type {Record<string, any>} */
const fs = module.exports;

const { readFile, writeFile, appendFile } = contents;
for (const [name, operation] of Object.entries({
  ...operations,
  readFile,
  writeFile,
  appendFile,
})) {
  fs[name] = callbackForm(name, operation);
  fs[`${name}Sync`] = blockingForm(`${name}Sync`, operation);
}
fs.realpath.native = callbackForm('native', nativeRealpath);
fs.realpathSync.native = blockingForm('native', nativeRealpath);

/**
 * These call back with a count and then the caller's own buffer.
 * @param {'read' | 'write' | 'readv' | 'writev'} name @param {string} count @param {string} data
 */
function defineTransfer(name, count, data) {
  /** @type {import('./internal/fs/steps').Operation} */
  const operation = contents[name];
  fs[name] = function (/** @type {any[]} */ ...args) {
    const callback = takeCallback(args);
    const rest = name === 'read' ? contents.withReadBuffer(args.slice(1)) : args.slice(1);
    const step = operation(args[0], ...rest);
    validateFunction(callback, 'cb');
    step((error, size) => callback(error, size ?? 0, rest[0]));
  };
  Object.defineProperty(fs[name], 'name', { value: name });
  fs[name][Symbol.for('eddy.promisify.names')] = [count, data];
  fs[`${name}Sync`] = blockingForm(`${name}Sync`, operation);
}
defineTransfer('read', 'bytesRead', 'buffer');
defineTransfer('readv', 'bytesRead', 'buffers');
defineTransfer('write', 'bytesWritten', 'buffer');
defineTransfer('writev', 'bytesWritten', 'buffer');

/** @param {unknown} error */
function rethrow(error) {
  if (error) throw error;
}

/** @param {unknown} fd @param {any} callback */
fs.close = function close(fd, callback = rethrow) {
  const step = operations.close(fd);
  validateFunction(callback, 'cb');
  step(callback);
};

/** @param {unknown} path @param {(found: boolean) => void} callback */
fs.exists = function exists(path, callback) {
  validateFunction(callback, 'cb');
  let step;
  try {
    step = operations.access(path);
  } catch {
    return callback(false);
  }
  step((error) => callback(!error));
};
fs.exists[PROMISIFIED] = (/** @type {unknown} */ path) =>
  new Promise((resolve) => fs.exists(path, resolve));

/** @param {unknown} path */
fs.existsSync = function existsSync(path) {
  try {
    return call('access', toPath(path), constants.F_OK, true)(BLOCKING) !== false;
  } catch {
    return false;
  }
};

/**
 * The Blob holds a copy of the file as it is now.
 * @param {unknown} path
 * @param {{type?: string}} [options]
 */
fs.openAsBlob = async function openAsBlob(path, options) {
  return new (require('node:buffer').Blob)([await fs.promises.readFile(toPath(path))], options);
};

/** @type {Record<string, (...args: [any, any, any]) => unknown>} */
const LOADED_LATE = {
  // Some scripts call these two with `new`.
  createReadStream: function (path, options) {
    return streams().ReadStream(path, options);
  },
  createWriteStream: function (path, options) {
    return streams().WriteStream(path, options);
  },
  watch: (...args) => require('./internal/fs/watch').watch(...args),
  watchFile: (...args) => require('./internal/fs/watch-file').watchFile(...args),
  unwatchFile: (path, listener) => require('./internal/fs/watch-file').unwatchFile(path, listener),
};
// Linux cannot change the mode of a link.
Object.assign(fs, LOADED_LATE, {
  lchmod: undefined,
  lchmodSync: undefined,
  _toUnixTimestamp: toTime,
});

for (const name of /** @type {const} */ (['F_OK', 'R_OK', 'W_OK', 'X_OK'])) {
  Object.defineProperty(fs, name, { value: constants[name], enumerable: true });
}
Object.defineProperty(fs, 'constants', { value: constants, enumerable: true });
for (const prefix of ['', 'File']) {
  defineLazy(fs, `${prefix}ReadStream`, () => streams().ReadStream);
  defineLazy(fs, `${prefix}WriteStream`, () => streams().WriteStream);
}
defineLazy(fs, 'Stats', () => require('./internal/fs/stats').Stats);
defineLazy(fs, 'Dirent', () => require('./internal/fs/stats').Dirent);
defineLazy(fs, 'Dir', () => require('./internal/fs/dir').Dir);
defineLazy(fs, 'promises', () => require('./fs/promises'));
