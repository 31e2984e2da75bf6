'use strict';

const { toOptions } = require('../internal/fs/arguments');
const contents = require('../internal/fs/contents');
const { nativeRealpath, operations } = require('../internal/fs/operations');
const { PROMISE, abortError, promiseForm } = require('../internal/fs/steps');

const handles = () => require('../internal/fs/file-handle');

const ON_PATHS =
  'access copyFile cp opendir rename truncate rm rmdir mkdir readdir readlink symlink lstat stat ' +
  'statfs link unlink chmod lchown chown utimes lutimes mkdtemp';
for (const name of ON_PATHS.split(' '))
  Reflect.set(exports, name, promiseForm(name, operations[name]));

/** @param {unknown} path @param {unknown} [flags] @param {unknown} [mode] */
async function open(path, flags, mode) {
  return new (handles().FileHandle)(await operations.open(path, flags, mode)(PROMISE));
}

/**
 * @param {unknown} file
 * @returns {file is InstanceType<ReturnType<typeof handles>['FileHandle']>}
 */
const isHandle = (file) => typeof file === 'object' && file instanceof handles().FileHandle;

const readPath = promiseForm('readFile', contents.readFile);

/** @param {unknown} file @param {unknown} [options] */
function readFile(file, options) {
  return typeof file !== 'string' && isHandle(file)
    ? file.readFile(options)
    : readPath(file, options);
}

/**
 * @param {'writeFile' | 'appendFile'} name
 * @param {string} defaultFlag
 * @param {unknown} file
 * @param {unknown} data
 * @param {unknown} options
 */
async function writeWhole(name, defaultFlag, file, data, options) {
  if (isHandle(file)) return file.writeFile(data, options);
  if (typeof data === 'string' || !handles().isStreamed(data))
    return contents[name](file, data, options)(PROMISE);
  const { flag, mode, signal } = toOptions(options);
  if (signal?.aborted) throw abortError(signal);
  const handle = await open(file, flag || defaultFlag, mode);
  return handle.writeFile(data, options).finally(handle.close);
}

/** @typedef {[file: unknown, data: unknown, options: unknown]} WriteArguments */

Object.assign(exports, {
  open,
  readFile,
  writeFile: (/** @type {WriteArguments} */ ...args) => writeWhole('writeFile', 'w', ...args),
  appendFile: (/** @type {WriteArguments} */ ...args) => writeWhole('appendFile', 'a', ...args),
  realpath: promiseForm('realpath', nativeRealpath),
  lchmod: () =>
    Promise.reject(require('../internal/errors').ERR_METHOD_NOT_IMPLEMENTED('lchmod()')),
  watch: (/** @type {unknown} */ path, /** @type {unknown} */ options) =>
    require('../internal/fs/watch').watchChanges(path, options),
  constants: require('../internal/fs/constants'),
});
