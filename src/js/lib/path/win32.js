'use strict';
// Windows paths.

const common = require('../internal/path/common');
const posix = require('../path');

const { checkString, simplify } = common;
const DRIVE = /^[a-z]:/i;
const SHARE = /^\/\/([^/]+)\/+([^/]+)/;

/** @param {string} path */
const slashed = (path) => path.replaceAll('\\', '/');

/**
 * The device is a drive or a network share. `end` is where the root ends, with its separator.
 * @param {string} path @returns {{device: string, rooted: boolean, end: number}}
 */
function rootOf(path) {
  const text = slashed(path);
  const share = SHARE.exec(text);
  const deviceEnd = share ? share[0].length : DRIVE.test(text) ? 2 : 0;
  const separated = text[deviceEnd] === '/';
  const device = share ? `\\\\${share[1]}\\${share[2]}` : text.slice(0, deviceEnd);
  return { device, rooted: separated || !!share, end: deviceEnd + Number(separated) };
}

/** @param {string} tail @param {boolean} rooted */
const simplifyTail = (tail, rooted) => simplify(slashed(tail).split('/'), rooted).join('\\');

/** @param {string} device @returns {string} the working folder on that drive */
function workingFolder(device) {
  const folder = (device && process.env[`=${device}`]) || process.cwd();
  const elsewhere =
    device && folder[2] === '\\' && folder.slice(0, 2).toLowerCase() !== device.toLowerCase();
  return elsewhere ? `${device}\\` : folder;
}

/** @param {string[]} paths @returns {string} */
function resolve(...paths) {
  let [device, tail, rooted] = ['', '', false];
  for (let i = paths.length - 1; i >= -1 && !(rooted && device); i--) {
    const path = i < 0 ? workingFolder(device) : paths[i];
    checkString(path, `paths[${i}]`);
    const root = rootOf(path);
    if (device && root.device && root.device.toLowerCase() !== device.toLowerCase()) continue;
    device ||= root.device;
    if (!rooted) [tail, rooted] = [`${path.slice(root.end)}\\${tail}`, root.rooted];
  }
  return `${device}${rooted ? '\\' : ''}${simplifyTail(tail, rooted)}` || '.';
}

/** @param {string} path @returns {string} */
function normalize(path) {
  checkString(path, 'path');
  const { device, rooted, end } = rootOf(path);
  let tail = simplifyTail(path.slice(end), rooted) || (rooted ? '' : '.');
  if (tail !== '' && /[\\/]$/.test(path)) tail += '\\';
  // A relative path must not come to look like one on a drive.
  if (!rooted && !device && (DRIVE.test(tail) || /:([\\/]|$)/.test(path))) return `.\\${tail}`;
  return `${device}${rooted ? '\\' : ''}${tail}`;
}

/** @param {string} path */
function isAbsolute(path) {
  checkString(path, 'path');
  return rootOf(path).rooted;
}

/** @param {string[]} paths */
function join(...paths) {
  for (const path of paths) checkString(path, 'path');
  const given = paths.filter(Boolean);
  const joined = given.join('\\');
  // Only the first path can say that the whole is on a network share.
  const onShare = /^[\\/]{2}[^\\/]/.test(given[0] ?? '');
  return normalize(onShare ? joined : joined.replace(/^[\\/]{2,}/, '\\'));
}

/** @param {string} from @param {string} to */
function relative(from, to) {
  checkString(from, 'from');
  checkString(to, 'to');
  const whole = resolve(to);
  const names = (/** @type {string} */ path) => path.split('\\').filter(Boolean);
  const [start, goal] = [resolve(from), whole].map((path) => names(path.toLowerCase()));
  const shared = common.sharedNames(start, goal);
  if (shared === 0 && start.length > 0 && goal.length > 0) return whole;
  return [...start.slice(shared).fill('..'), ...names(whole).slice(shared)].join('\\');
}

/** @param {string} path */
function toNamespacedPath(path) {
  if (typeof path !== 'string' || path === '') return path;
  const whole = resolve(path);
  if (/^\\\\[^?.]/.test(whole)) return `\\\\?\\UNC\\${whole.slice(2)}`;
  if (/^[a-z]:\\/i.test(whole)) return `\\\\?\\${whole}`;
  return whole.length <= 2 ? path : whole;
}

/** @param {string} path */
function parse(path) {
  checkString(path, 'path');
  return common.parseAfterRoot(path, slashed(path), rootOf(path).end);
}

/** @param {string} path */
function dirname(path) {
  return parse(path).dir || '.';
}

/** @param {string} path @param {string} [suffix] */
function basename(path, suffix) {
  checkString(path, 'path');
  return suffix === path ? '' : common.baseOf(slashed(path), DRIVE.test(path) ? 2 : 0, suffix);
}

/** @param {string} path */
function extname(path) {
  return common.extensionOf(basename(path));
}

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
    common.formatWith('\\', parts),
  parse,
  matchesGlob: posix.matchesGlob,
  sep: '\\',
  delimiter: ';',
  _makeLong: toNamespacedPath,
};
Object.assign(module.exports, { win32: module.exports, posix });
