'use strict';
// Node's error for a failed function of binding:fs.

const { defineError } = require('../errors');
const { errorName, systemError } = require('../system-errors');

const ERR_FS_FILE_TOO_LARGE = defineError(
  'ERR_FS_FILE_TOO_LARGE',
  RangeError,
  (size) => `File size (${size}) is greater than 2 GiB`,
);

/** libeddy reads or writes a whole file in one request. These codes come after it has opened it. */
const AFTER_OPENING = { readFile: /^E(ISDIR|IO)$/, writeFile: /^E(NOSPC|FBIG|PIPE|IO)$/ };

/**
 * @param {string} name of the function
 * @param {number} errno @param {string} syscall @param {unknown} path @param {unknown} dest
 */
function failure(name, errno, syscall, path, dest) {
  if (name === 'readFile' && errorName(errno) === 'EFBIG') {
    const stats =
      path === undefined ? undefined : require('node:fs').statSync(path, { throwIfNoEntry: false });
    return ERR_FS_FILE_TOO_LARGE(stats?.size || 'unknown');
  }
  if (name === 'readFile' || name === 'writeFile') {
    const opened = path === undefined || AFTER_OPENING[name].test(errorName(errno));
    if (opened) return systemError(errno, name.replace('File', ''));
  }
  return systemError(errno, syscall, name === 'mkdtemp' ? `${path}XXXXXX` : path, dest);
}

/**
 * The errors that rm() and cp() raise themselves.
 * @param {string} code @param {string} summary
 * @param {{code: string, errno: number, message: string, syscall: string, path: unknown}} info
 */
function refusal(code, summary, info) {
  const { errno, syscall, path } = info;
  const message = `${summary}: ${syscall} returned ${info.code} (${info.message}) ${path}`;
  const error = Object.assign(defineError(code, Error, message)(), { info, errno, syscall, path });
  return Object.defineProperty(error, 'name', {
    value: 'SystemError',
    writable: true,
    configurable: true,
  });
}

module.exports = { failure, refusal };
