'use strict';
// Stats, BigIntStats, StatFs and Dirent.

const constants = require('./constants');

/** The methods that ask for a type, each with its bits in a mode and its number in an entry. */
const TYPES = /** @type {const} */ ([
  ['isDirectory', constants.S_IFDIR, constants.UV_DIRENT_DIR],
  ['isFile', constants.S_IFREG, constants.UV_DIRENT_FILE],
  ['isBlockDevice', constants.S_IFBLK, constants.UV_DIRENT_BLOCK],
  ['isCharacterDevice', constants.S_IFCHR, constants.UV_DIRENT_CHAR],
  ['isSymbolicLink', constants.S_IFLNK, constants.UV_DIRENT_LINK],
  ['isFIFO', constants.S_IFIFO, constants.UV_DIRENT_FIFO],
  ['isSocket', constants.S_IFSOCK, constants.UV_DIRENT_SOCKET],
]);
const TYPE = Symbol('type');
const TIMES = ['atime', 'mtime', 'ctime', 'birthtime'];

/** @param {any} stats @param {any[]} fields */
function setFields(stats, fields) {
  stats.dev = fields[0];
  stats.mode = fields[1];
  stats.nlink = fields[2];
  stats.uid = fields[3];
  stats.gid = fields[4];
  stats.rdev = fields[5];
  stats.blksize = fields[6];
  stats.ino = fields[7];
  stats.size = fields[8];
  stats.blocks = fields[9];
}

/**
 * @param {any} stats
 * @param {any} accessed
 * @param {any} modified
 * @param {any} changed
 * @param {any} born
 */
function setTimes(stats, accessed, modified, changed, born) {
  stats.atimeMs = accessed;
  stats.mtimeMs = modified;
  stats.ctimeMs = changed;
  stats.birthtimeMs = born;
  stats.atime = new Date(Math.round(accessed));
  stats.mtime = new Date(Math.round(modified));
  stats.ctime = new Date(Math.round(changed));
  stats.birthtime = new Date(Math.round(born));
  return stats;
}

/** @this {any} @param {any[]} fields those of setFields(), then the times in milliseconds */
function Stats(...fields) {
  setFields(this, fields);
  setTimes(this, fields[10], fields[11], fields[12], fields[13]);
}

/** @param {number[]} f from the binding, which gives each time as seconds and nanoseconds */
function toStats(f) {
  const stats = Object.create(Stats.prototype);
  setFields(stats, f);
  return setTimes(
    stats,
    f[10] * 1e3 + f[11] / 1e6,
    f[12] * 1e3 + f[13] / 1e6,
    f[14] * 1e3 + f[15] / 1e6,
    f[16] * 1e3 + f[17] / 1e6,
  );
}

class BigIntStats {
  /** @param {bigint[]} fields */
  constructor(fields) {
    /** @type {any} */
    const stats = this;
    setFields(stats, fields);
    const nanoseconds = TIMES.map(
      (_, i) => fields[10 + 2 * i] * 1_000_000_000n + fields[11 + 2 * i],
    );
    TIMES.forEach((name, i) => (stats[`${name}Ms`] = nanoseconds[i] / 1_000_000n));
    TIMES.forEach((name, i) => (stats[`${name}Ns`] = nanoseconds[i]));
    TIMES.forEach((name) => (stats[name] = new Date(Number(stats[`${name}Ms`]))));
  }
}

class StatFs {
  /** @param {unknown[]} fields */
  constructor(fields) {
    const [type, bsize, blocks, bfree, bavail, files, ffree] = fields;
    Object.assign(this, { type, bsize, blocks, bfree, bavail, files, ffree });
  }
}

class Dirent {
  /** @param {any} name @param {number} type @param {any} path */
  constructor(name, type, path) {
    this.name = name;
    this.parentPath = path;
    this.path = path;
    this[TYPE] = type;
  }
}

/** @param {Function} Class @param {string} name @param {(this: any) => boolean} value */
const addMethod = (Class, name, value) =>
  Object.defineProperty(Class.prototype, name, { value, writable: true, configurable: true });

for (const [name, bits, type] of TYPES) {
  /** @this {any} */
  const hasMode = function () {
    return (Number(this.mode) & constants.S_IFMT) === bits;
  };
  addMethod(Stats, name, hasMode);
  addMethod(BigIntStats, name, hasMode);
  addMethod(Dirent, name, function () {
    return this[TYPE] === type;
  });
}

/** @param {bigint[]} fields */
const toBigIntStats = (fields) => new BigIntStats(fields);

module.exports = { Stats, StatFs, Dirent, toStats, toBigIntStats };
