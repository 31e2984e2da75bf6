'use strict';
// cp().

const path = require('node:path');
const { defineError } = require('../errors');
const {
  validateBoolean,
  validateFunction,
  validateInteger,
  validateObject,
} = require('../validators');
const { toPath } = require('./arguments');
const { call, operations: fs } = require('./operations');
const { toBigIntStats } = require('./stats');
const { fromForms, planned } = require('./steps');

/** @typedef {import('./steps').Plan} Plan */
/** @typedef {Record<string, any>} Options */

/** By the end of the error's code: its summary, and the system's code and number. */
const REFUSALS = /** @type {const} */ ({
  CP_EINVAL: ['Invalid src or dest', 'EINVAL', 22],
  CP_DIR_TO_NON_DIR: ['Cannot overwrite non-directory with directory', 'EISDIR', 21],
  CP_NON_DIR_TO_DIR: ['Cannot overwrite directory with non-directory', 'ENOTDIR', 20],
  CP_EEXIST: ['Target already exists', 'EEXIST', 17],
  CP_SOCKET: ['Cannot copy a socket file', 'EINVAL', 22],
  CP_FIFO_PIPE: ['Cannot copy a FIFO pipe', 'EINVAL', 22],
  CP_SYMLINK_TO_SUBDIRECTORY: ['Cannot overwrite symlink in subdirectory of self', 'EINVAL', 22],
  EISDIR: ['Path is a directory', 'EISDIR', 21],
});

/** @param {keyof REFUSALS} kind @param {string} message @param {string} where */
function refusal(kind, message, where) {
  const [summary, code, errno] = REFUSALS[kind];
  return require('./failures').refusal(`ERR_FS_${kind}`, summary, {
    message,
    path: where,
    syscall: 'cp',
    errno,
    code,
  });
}

/** @param {any} a @param {any} b */
const isSameFile = (a, b) => a.ino === b.ino && a.dev === b.dev;

/** @param {string} inner @param {string} outer */
const isWithin = (inner, outer) =>
  `${path.resolve(inner)}/`.startsWith(path.join(path.resolve(outer), '/'));

/** @param {string} file @param {boolean} follow @returns {Plan} its stats, or false */
function* find(file, follow) {
  const fields = yield call(follow ? 'stat' : 'lstat', file, true, true);
  return fields && toBigIntStats(fields);
}

/** @param {unknown} verdict what a filter returned, which only the async forms can wait for */
const settled = (verdict) =>
  fromForms(
    () => {
      if (!(verdict instanceof Promise)) return verdict;
      const message =
        'Expected boolean to be returned from the "filter" function but got an instance of Promise.';
      throw defineError('ERR_INVALID_RETURN_VALUE', TypeError, message)();
    },
    (done) => Promise.resolve(verdict).then((value) => done(null, value), done),
  );

/**
 * Links may hide that the target lies inside the source.
 * @param {string} from
 * @param {any} source
 * @param {string} to
 * @returns {Plan}
 */
function* refuseNesting(from, source, to) {
  for (let folder = path.resolve(to); folder !== '/';) {
    folder = path.dirname(folder);
    const found = yield* find(folder, true);
    if (found && isSameFile(found, source)) {
      throw refusal('CP_EINVAL', `cannot copy ${from} to a subdirectory of self ${to}`, to);
    }
  }
}

/**
 * @param {string} from
 * @param {string} to
 * @param {any} source
 * @param {any} target
 * @param {Options} options
 * @returns {Plan}
 */
function* copyFile(from, to, source, target, options) {
  if (target && !options.force) {
    if (options.errorOnExist) throw refusal('CP_EEXIST', `${to} already exists`, to);
    return;
  }
  if (target) yield fs.unlink(to);
  yield fs.copyFile(from, to, options.mode);
  if (options.preserveTimestamps) {
    const { atime, mtime } = yield fs.stat(from);
    yield fs.utimes(to, atime, mtime);
  }
  yield fs.chmod(to, Number(source.mode));
}

/**
 * @param {string} from
 * @param {string} to
 * @param {any} target
 * @param {Options} options
 * @returns {Plan}
 */
function* copyLink(from, to, target, options) {
  const text = yield fs.readlink(from);
  const wanted = options.verbatimSymlinks ? text : path.resolve(path.dirname(from), text);
  if (target && target.isSymbolicLink()) {
    const present = path.resolve(path.dirname(to), yield fs.readlink(to));
    const leadsToFolder = (yield* find(from, true))?.isDirectory?.();
    if (leadsToFolder && isWithin(present, wanted)) {
      throw refusal('CP_EINVAL', `cannot copy ${wanted} to a subdirectory of self ${present}`, to);
    }
    if (leadsToFolder && isWithin(wanted, present)) {
      throw refusal('CP_SYMLINK_TO_SUBDIRECTORY', `cannot overwrite ${present} with ${wanted}`, to);
    }
    yield fs.unlink(to);
  }
  yield fs.symlink(wanted, to);
}

/**
 * @param {string} from
 * @param {string} to
 * @param {Options} options
 * @param {boolean} isRoot
 * @returns {Plan}
 */
function* copy(from, to, options, isRoot) {
  if (options.filter && !(yield settled(options.filter(from, to)))) return;
  const source = yield fs[options.dereference ? 'stat' : 'lstat'](from, { bigint: true });
  const target = yield* find(to, options.dereference);
  if (target && isSameFile(source, target))
    throw refusal('CP_EINVAL', 'src and dest cannot be the same', to);
  if (target && source.isDirectory() !== target.isDirectory()) {
    throw source.isDirectory()
      ? refusal(
          'CP_DIR_TO_NON_DIR',
          `cannot overwrite non-directory ${to} with directory ${from}`,
          to,
        )
      : refusal(
          'CP_NON_DIR_TO_DIR',
          `cannot overwrite directory ${to} with non-directory ${from}`,
          to,
        );
  }
  if (source.isSocket()) throw refusal('CP_SOCKET', `cannot copy a socket file: ${to}`, to);
  if (source.isFIFO()) throw refusal('CP_FIFO_PIPE', `cannot copy a FIFO pipe: ${to}`, to);
  if (isRoot && source.isDirectory()) {
    yield* refuseNesting(from, source, to);
    if (!options.recursive) throw refusal('EISDIR', `${from} is a directory (not copied)`, from);
  }
  if (isRoot) yield fs.mkdir(path.dirname(to), { recursive: true });
  if (source.isSymbolicLink()) return yield* copyLink(from, to, target, options);
  if (!source.isDirectory()) return yield* copyFile(from, to, source, target, options);

  if (!target) yield fs.mkdir(to);
  const names = yield fs.readdir(from);
  for (const name of names) yield* copy(path.join(from, name), path.join(to, name), options, false);
  // Last, as the mode may forbid writing.
  if (!target) yield fs.chmod(to, Number(source.mode));
}

const DEFAULTS = {
  dereference: false,
  errorOnExist: false,
  force: true,
  preserveTimestamps: false,
  recursive: false,
  verbatimSymlinks: false,
};

/** @param {any} from @param {any} to @param {any} given */
function cp(from, to, given = {}) {
  validateObject(given, 'options');
  const options = { ...DEFAULTS, ...given };
  for (const name of Object.keys(DEFAULTS)) validateBoolean(options[name], `options.${name}`);
  validateInteger(options.mode ?? 0, 'mode', 0, 7);
  if (options.filter !== undefined) validateFunction(options.filter, 'options.filter');
  if (options.dereference && options.verbatimSymlinks) {
    const message =
      'Option "dereference" cannot be used in combination with option "verbatimSymlinks"';
    throw defineError('ERR_INCOMPATIBLE_OPTION_PAIR', TypeError, message)();
  }
  return planned(copy(String(toPath(from, 'src')), String(toPath(to, 'dest')), options, true));
}

module.exports = { cp };
