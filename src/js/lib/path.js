'use strict';
// POSIX paths. Every start loads this module.

const common = require('./internal/path/common');
const { defineLazy } = require('./internal/lazy');

const { baseOf, checkString, simplify } = common;

/** Whether it can have no empty name, "." or "..". @param {string} path */
const isSimple = (path) => path[0] !== '.' && !path.includes('/.') && !path.includes('//');

/** @param {string[]} paths @returns {string} */
function resolve(...paths) {
  let joined = '';
  for (let i = paths.length - 1; i >= -1 && joined[0] !== '/'; i--) {
    const path = i < 0 ? process.cwd() : paths[i];
    if (typeof path !== 'string') checkString(path, `paths[${i}]`);
    if (path !== '') joined = joined === '' ? path : `${path}/${joined}`;
  }
  const rooted = joined[0] === '/';
  if (rooted && isSimple(joined) && !joined.endsWith('/')) return joined;
  return (rooted ? '/' : '') + simplify(joined.split('/'), rooted).join('/') || '.';
}

/** @param {string} path @returns {string} */
function normalize(path) {
  checkString(path, 'path');
  if (isSimple(path)) return path || '.';
  const rooted = path[0] === '/';
  const names = simplify(path.split('/'), rooted).join('/');
  if (rooted && names === '') return '/';
  return `${rooted ? '/' : ''}${names || '.'}${path.endsWith('/') ? '/' : ''}`;
}

/** @param {string} path */
function isAbsolute(path) {
  checkString(path, 'path');
  return path[0] === '/';
}

/** @param {string[]} paths */
function join(...paths) {
  let joined = '';
  for (const path of paths) {
    checkString(path, 'path');
    if (path !== '') joined = joined === '' ? path : `${joined}/${path}`;
  }
  return normalize(joined);
}

/** @param {string} from @param {string} to */
function relative(from, to) {
  checkString(from, 'from');
  checkString(to, 'to');
  const [start, goal] = [from, to].map((path) => resolve(path).split('/').filter(Boolean));
  const shared = common.sharedNames(start, goal);
  return [...start.slice(shared).fill('..'), ...goal.slice(shared)].join('/');
}

/** @param {string} path */
function dirname(path) {
  checkString(path, 'path');
  const rooted = path[0] === '/';
  const [start] = common.lastName(path, 0);
  if (start <= 1) return rooted ? '/' : '.';
  return rooted && start === 2 ? '//' : path.slice(0, start - 1);
}

/** @param {string} path @param {string} [suffix] */
function basename(path, suffix) {
  checkString(path, 'path');
  return baseOf(path, 0, suffix);
}

/** @param {string} path */
function extname(path) {
  return common.extensionOf(basename(path));
}

/** @param {string} path */
function parse(path) {
  return common.parseAfterRoot(path, path, Number(isAbsolute(path)));
}

/** @param {string} path */
const toNamespacedPath = (path) => path;

module.exports = {
  resolve,
  normalize,
  isAbsolute,
  join,
  relative,
  toNamespacedPath,
  dirname,
  basename,
  extname,
  format: (/** @type {Record<string, string | undefined>} */ parts) =>
    common.formatWith('/', parts),
  parse,
  matchesGlob() {
    throw require('./internal/errors').ERR_UNSUPPORTED('path.matchesGlob()');
  },
  sep: '/',
  delimiter: ':',
  _makeLong: toNamespacedPath,
};
defineLazy(module.exports, 'win32', () => require('node:path/win32'));
Object.assign(module.exports, { posix: module.exports });
