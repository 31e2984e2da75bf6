'use strict';
// What POSIX and Windows paths have in common.

/** @param {unknown} value @param {string} name */
function checkString(value, name) {
  if (typeof value !== 'string') require('../validators').validateString(value, name);
}

/**
 * Drops empty names and ".", and lets ".." take away the name before it.
 * @param {string[]} names @param {boolean} rooted whether ".." can go no higher than the start
 */
function simplify(names, rooted) {
  const kept = [];
  for (const name of names) {
    if (name === '..' && kept.length > 0 && kept[kept.length - 1] !== '..') kept.pop();
    else if (name === '..' ? !rooted : name !== '' && name !== '.') kept.push(name);
  }
  return kept;
}

/** @param {string} base a file's name @returns {string} */
function extensionOf(base) {
  const dot = base.lastIndexOf('.');
  return dot <= 0 || base === '..' ? '' : base.slice(dot);
}

/**
 * @param {string} path with "/" between names
 * @param {number} floor
 * @returns {number} where its last name ends
 */
function lastNameEnd(path, floor) {
  let end = path.length;
  while (end > floor && path[end - 1] === '/') end--;
  return end;
}

/** @param {string} path with "/" between names @param {number} floor @returns {[number, number]} */
function lastName(path, floor) {
  const end = lastNameEnd(path, floor);
  return [end === floor ? end : Math.max(path.lastIndexOf('/', end - 1) + 1, floor), end];
}

/** @param {string} path with "/" between names @param {number} floor @param {string} [suffix] */
function baseOf(path, floor, suffix) {
  const [start, end] = lastName(path, floor);
  const base = path.slice(start, end);
  if (suffix === undefined) return base;
  checkString(suffix, 'suffix');
  if (suffix === path) return '';
  return suffix !== base && base.endsWith(suffix)
    ? base.slice(0, base.length - suffix.length)
    : base;
}

/**
 * @param {string} path
 * @param {string} slashed the same with "/" between names
 * @param {number} rootEnd
 */
function parseAfterRoot(path, slashed, rootEnd) {
  const [start, end] = lastName(slashed, rootEnd);
  const root = path.slice(0, rootEnd);
  const base = path.slice(start, end);
  const ext = extensionOf(base);
  const dir = start > rootEnd ? path.slice(0, start - 1) : root;
  return { root, dir, base, ext, name: base.slice(0, base.length - ext.length) };
}

/** @param {string} separator @param {Record<string, string | undefined>} parts */
function formatWith(separator, parts) {
  require('../validators').validateObject(parts, 'pathObject');
  const { root, name, ext } = parts;
  const dir = parts.dir || root;
  const base = parts.base || `${name || ''}${ext && ext[0] !== '.' ? '.' : ''}${ext || ''}`;
  return dir ? `${dir}${dir === root ? '' : separator}${base}` : base;
}

/** @param {string[]} from @param {string[]} to @returns {number} how many names both start with */
function sharedNames(from, to) {
  let count = 0;
  while (count < from.length && from[count] === to[count]) count++;
  return count;
}

module.exports = {
  checkString,
  simplify,
  extensionOf,
  lastName,
  baseOf,
  parseAfterRoot,
  formatWith,
  sharedNames,
};
