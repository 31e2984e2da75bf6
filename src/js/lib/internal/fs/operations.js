'use strict';
// The operations on names and attributes. See steps.js.

const binding = require('binding:fs');
const { parseFileMode, validateBoolean, validateInteger } = require('../validators');
const {
  encodeName,
  isUtf8,
  toDescriptor,
  toFlags,
  toOptions,
  toPath,
  toTime,
} = require('./arguments');
const descriptors = require('./descriptors');
const { BLOCKING, mapped, planned } = require('./steps');

/** @typedef {import('./steps').Step} Step */
/** @typedef {import('./steps').Operation} Operation */
/** @typedef {(file: any) => any} Check */

const stats = () => require('./stats');

/** @param {string} name of the binding's function @param {unknown[]} args @returns {Step} */
const call =
  (name, ...args) =>
  (how) =>
    binding[name](how, ...args);

/** @param {string} name @param {any} path @param {any} encoding @returns {Step} */
function callForName(name, path, encoding) {
  if (isUtf8(encoding)) return call(name, path);
  return mapped(call(name, path, true), (bytes) => encodeName(bytes, encoding));
}

/** @param {any} mode a combination of three flags @returns {number} */
function toSmallMode(mode) {
  if (mode == null) return 0;
  if (typeof mode !== 'number')
    throw require('../errors').ERR_INVALID_ARG_TYPE('mode', 'integer', mode);
  validateInteger(Number.isFinite(mode) ? Math.trunc(mode) : mode, 'mode', 0, 7);
  return mode;
}

/** @param {string} name @param {Check} check @returns {Operation} */
const statOf = (name, check) => (file, options) => {
  file = check(file);
  const big = options?.bigint === true;
  const convert = big ? stats().toBigIntStats : stats().toStats;
  /** @type {Step} */
  const step = (how) =>
    binding[name](how, file, big, how === BLOCKING && options?.throwIfNoEntry === false);
  return mapped(step, (fields) => (fields ? convert(fields) : undefined));
};

/** @param {string} name @param {Check} check @returns {Operation} */
const chmodOf = (name, check) => (file, mode) =>
  call(name, check(file), parseFileMode(mode, 'mode'));

/** @param {string} name @param {Check} check @returns {Operation} */
const chownOf = (name, check) => (file, uid, gid) => {
  file = check(file);
  validateInteger(uid, 'uid', -1, 2 ** 32 - 1);
  validateInteger(gid, 'gid', -1, 2 ** 32 - 1);
  return call(name, file, uid, gid);
};

/** @param {string} name @param {Check} check @returns {Operation} */
const utimesOf = (name, check) => (file, atime, mtime) =>
  call(name, check(file), toTime(atime, 'atime'), toTime(mtime, 'mtime'));

/** @type {Operation} */
function ftruncate(fd, length = 0) {
  toDescriptor(fd);
  validateInteger(length, 'len');
  return call('ftruncate', fd, Math.max(0, length));
}

/** @type {Operation} */
function truncate(path, length = 0) {
  if (typeof path === 'number') {
    const message =
      'Using fs.truncate with a file descriptor is deprecated. ' +
      'Please use fs.ftruncate with a file descriptor instead.';
    deprecated('DEP0081', message);
    return ftruncate(path, length);
  }
  validateInteger(length, 'len');
  return call('truncate', toPath(path), Math.max(0, length));
}

/** @type {Operation} */
function open(path, flags, mode) {
  const step = call('open', toPath(path), toFlags(flags), parseFileMode(mode, 'mode', 0o666));
  return descriptors.isTracking() ? mapped(step, descriptors.track) : step;
}

/** @type {Operation} */
function close(fd) {
  descriptors.untrack(toDescriptor(fd));
  return call('close', fd);
}

/** @type {Set<string>} */
const warned = new Set();

/** @param {string} code @param {string} message */
function deprecated(code, message) {
  if (!warned.has(code)) process.emitWarning(message, 'DeprecationWarning', code);
  warned.add(code);
}

/** @type {Operation} */
function mkdir(path, options) {
  path = toPath(path);
  const { mode, recursive = false } =
    typeof options === 'object' ? (options ?? {}) : { mode: options };
  validateBoolean(recursive, 'options.recursive');
  const permissions = parseFileMode(mode, 'mode', 0o777);
  if (!recursive) return call('mkdir', path, permissions);
  return mapped(call('mkdirAll', path, permissions), (length) => {
    if (length === 0) return undefined;
    return require('node:buffer').Buffer.from(path).toString('utf8', 0, length);
  });
}

/** @param {any} folder @param {any} name either may be a Buffer */
function childPath(folder, name) {
  if (typeof folder === 'string' && typeof name === 'string')
    return require('node:path').join(folder, name);
  const { Buffer } = require('node:buffer');
  return Buffer.concat([folder, '/', name].map((part) => Buffer.from(part)));
}

/** @param {any} folder @param {[any[], number[]]} listing @param {any} encoding @returns {any[]} */
function toEntries(folder, [names, types], encoding) {
  const { Dirent } = stats();
  return names.map((name, i) => new Dirent(encodeName(name, encoding), types[i], folder));
}

/** @param {any} root @param {Record<string, any>} options @returns {import('./steps').Plan} */
function* listTree(root, { encoding, withFileTypes }) {
  const found = [];
  const folders = [[root, '']];
  for (const [folder, prefix] of folders) {
    const listing = yield call('list', folder, !isUtf8(encoding));
    for (const entry of toEntries(folder, listing, encoding)) {
      const relative = prefix ? childPath(prefix, entry.name) : entry.name;
      found.push(withFileTypes ? entry : relative);
      if (!entry.isDirectory() && (withFileTypes || !entry.isSymbolicLink())) continue;
      const path = childPath(folder, entry.name);
      if (entry.isDirectory() || (yield* leadsToFolder(path))) folders.push([path, relative]);
    }
  }
  return found;
}

/** @param {any} link @returns {import('./steps').Plan} */
function* leadsToFolder(link) {
  try {
    return (yield operations.stat(link)).isDirectory();
  } catch {
    return false;
  }
}

/** @type {Operation} */
function readdir(path, options) {
  const { encoding, withFileTypes, recursive } = (options = toOptions(options));
  path = toPath(path);
  validateBoolean(recursive ?? false, 'options.recursive');
  if (recursive) return planned(listTree(path, options));
  return mapped(call('list', path, !isUtf8(encoding)), (listing) => {
    if (withFileTypes) return toEntries(path, listing, encoding);
    return isUtf8(encoding)
      ? listing[0]
      : listing[0].map((/** @type {any} */ name) => encodeName(name, encoding));
  });
}

/** @type {Operation} */
function symlink(target, path, type) {
  if (typeof type === 'string' && !['dir', 'file', 'junction'].includes(type)) {
    const message = `Symlink type must be one of "dir", "file", or "junction". Received "${type}"`;
    throw require('../errors').defineError('ERR_FS_INVALID_SYMLINK_TYPE', Error, message)();
  }
  return call('symlink', toPath(target, 'target'), toPath(path));
}

/** @param {string} name @param {Check} check @returns {Operation} */
const nameOf = (name, check) => (path, options) => {
  const { encoding } = toOptions(options);
  return callForName(name, check(path), encoding);
};

/** @param {any} prefix */
function toPrefix(prefix) {
  prefix = toPath(prefix, 'prefix');
  if (String(prefix).endsWith('X') && !warned.has('template')) {
    warned.add('template');
    process.emitWarning(
      'mkdtemp() templates ending with X are not portable. ' +
        'For details see: https://nodejs.org/api/fs.html',
    );
  }
  return prefix;
}

/**
 * @param {any} path realpath() takes anything that converts to a string, and resolves ".." first
 */
function toResolved(path) {
  path = toPath(typeof path === 'object' && path ? path : String(path));
  return typeof path === 'string' ? require('node:path').resolve(path) : path;
}

/** @type {Record<string, Operation>} */
const operations = {
  access: (path, mode) => call('access', toPath(path), toSmallMode(mode)),
  chmod: chmodOf('chmod', toPath),
  fchmod: chmodOf('fchmod', toDescriptor),
  chown: chownOf('chown', toPath),
  lchown: chownOf('lchown', toPath),
  fchown: chownOf('fchown', toDescriptor),
  utimes: utimesOf('utimes', toPath),
  lutimes: utimesOf('lutimes', toPath),
  futimes: utimesOf('futimes', toDescriptor),
  stat: statOf('stat', toPath),
  lstat: statOf('lstat', toPath),
  fstat: statOf('fstat', toDescriptor),
  statfs: (path, options) =>
    mapped(
      call('statfs', toPath(path), options?.bigint === true),
      (fields) => new (stats().StatFs)(fields),
    ),
  open,
  close,
  fsync: (fd) => call('fsync', toDescriptor(fd)),
  fdatasync: (fd) => call('fdatasync', toDescriptor(fd)),
  truncate,
  ftruncate,
  rename: (from, to) => call('rename', toPath(from, 'oldPath'), toPath(to, 'newPath')),
  link: (from, to) => call('link', toPath(from, 'existingPath'), toPath(to, 'newPath')),
  symlink,
  copyFile: (from, to, mode) =>
    call('copyFile', toPath(from, 'src'), toPath(to, 'dest'), toSmallMode(mode)),
  readlink: nameOf('readlink', toPath),
  realpath: nameOf('resolveLinks', toResolved),
  mkdtemp: nameOf('mkdtemp', toPrefix),
  mkdir,
  readdir,
  unlink: (path) => call('unlink', toPath(path)),
  rmdir: (path, options) => require('./remove').rmdir(path, options),
  rm: (path, options) => require('./remove').rm(path, options),
  cp: (from, to, options) => require('./copy').cp(from, to, options),
  opendir: (path, options) => require('./dir').opendir(path, options),
};

module.exports = {
  operations,
  nativeRealpath: nameOf('realpath', toPath),
  call,
  childPath,
  toEntries,
  deprecated,
};
