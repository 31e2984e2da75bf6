'use strict';
// The "exports" and "imports" of a package.json, for both kinds of module.

const path = require('../../path');
const { flagValues } = require('../options');
const { packageOf } = require('./packages');

/** @typedef {import('./packages').Package} Package */
/** @typedef {'import' | 'require'} Kind */
/** @typedef {{owner: Package, key: string, star: string | undefined, kind: Kind}} Match */

const errors = () => require('./resolution-errors');
const CONDITIONS = ['default', 'eddy', 'node', 'module-sync', ...flagValues('--conditions', '-C')];
const FORBIDDEN_SEGMENT = /(^|[\\/])(\.\.?|node_modules)([\\/]|$)/i;

/** @param {string} part of a path in a package */
const leaves = (part) => FORBIDDEN_SEGMENT.test(decodeURIComponent(part));

/**
 * @param {string} target
 * @param {Match} match
 * @returns {string} a path, or for imports a bare name
 */
function resolveString(target, { owner, key, star }) {
  const filled = star === undefined ? target : target.split('*').join(star);
  if (key.startsWith('#') && !/^(\.\.?\/|\/)/.test(target)) return filled;
  if (!target.startsWith('./') || leaves(target.slice(2))) {
    throw errors().ERR_INVALID_PACKAGE_TARGET(target, key, owner.file);
  }
  // A match may also complete a segment that the target begins.
  if (star !== undefined && [star, filled.slice(2)].some(leaves)) {
    throw errors().ERR_INVALID_MODULE_SPECIFIER(
      star,
      `is not a valid match in pattern "${key}"`,
      owner.file,
    );
  }
  return path.resolve(owner.folder, decodeURIComponent(filled));
}

/** @param {unknown[]} targets @param {Match} match @returns {string | null | undefined} */
function resolveFallbacks(targets, match) {
  /** @type {any} */
  let last = targets.length === 0 ? null : undefined;
  for (const target of targets) {
    try {
      const resolved = resolveTarget(target, match);
      if (resolved) return resolved;
      if (resolved === null) last = null;
    } catch (error) {
      last = error;
      if (last.code !== 'ERR_INVALID_PACKAGE_TARGET') throw error;
    }
  }
  if (last) throw last;
  return last;
}

/**
 * @param {any} target
 * @param {Match} match
 * @returns {string | null | undefined} null if it is hidden
 */
function resolveTarget(target, match) {
  if (target === null) return null;
  if (typeof target === 'string') return resolveString(target, match);
  if (Array.isArray(target)) return resolveFallbacks(target, match);
  if (typeof target !== 'object')
    throw errors().ERR_INVALID_PACKAGE_TARGET(target, match.key, match.owner.file);
  for (const condition of Object.keys(target)) {
    if (condition !== match.kind && !CONDITIONS.includes(condition)) continue;
    const resolved = resolveTarget(target[condition], match);
    if (resolved !== undefined) return resolved;
  }
  return undefined;
}

/**
 * An exact key wins; then the pattern with the longest part before its star; then the longest.
 * @param {Record<string, unknown>} map
 * @param {string} request
 * @param {Package} owner
 * @param {Kind} kind
 */
function resolveInMap(map, request, owner, kind) {
  if (Object.hasOwn(map, request) && !request.includes('*')) {
    return resolveTarget(map[request], { owner, key: request, star: undefined, kind });
  }
  const [key] = Object.keys(map)
    .filter((pattern) => {
      const [before, after, more] = pattern.split('*');
      if (after === undefined || more !== undefined || request.length < pattern.length)
        return false;
      return request.startsWith(before) && request.endsWith(after);
    })
    .sort((a, b) => b.indexOf('*') - a.indexOf('*') || b.length - a.length);
  if (key === undefined) return undefined;
  const at = key.indexOf('*');
  const star = request.slice(at, request.length - (key.length - at - 1));
  return resolveTarget(map[key], { owner, key, star, kind });
}

/** @param {Package} owner @param {string} subpath @param {Kind} kind @returns {string} a path */
function resolveExport(owner, subpath, kind) {
  const keys = typeof owner.exports === 'object' ? Object.keys(owner.exports) : [];
  const subpaths = keys.filter((key) => key.startsWith('.'));
  if (subpaths.length > 0 && subpaths.length < keys.length) {
    throw errors().ERR_INVALID_PACKAGE_CONFIG(
      `${owner.file}: "exports" mixes subpaths and conditions`,
    );
  }
  const map = subpaths.length > 0 ? owner.exports : { '.': owner.exports };
  const resolved = resolveInMap(map, subpath, owner, kind);
  if (!resolved) throw errors().ERR_PACKAGE_PATH_NOT_EXPORTED(subpath, owner.file);
  return resolved;
}

/**
 * @param {string} request
 * @param {string} parent
 * @param {Kind} kind
 * @returns {string} a path or bare name
 */
function resolveImport(request, parent, kind) {
  if (request === '#' || request.startsWith('#/')) {
    throw errors().ERR_INVALID_MODULE_SPECIFIER(
      request,
      'is not a valid internal imports specifier name',
      parent,
    );
  }
  const owner = packageOf(parent);
  const resolved = owner?.imports && resolveInMap(owner.imports, request, owner, kind);
  if (!resolved) throw errors().ERR_PACKAGE_IMPORT_NOT_DEFINED(request, owner?.file, parent);
  return resolved;
}

module.exports = { resolveExport, resolveImport };
