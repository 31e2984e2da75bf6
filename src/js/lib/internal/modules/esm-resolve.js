'use strict';
// Finds the URL that an import means.

const { kindOf, realPath } = require('binding:loader');
const path = require('../../path');
const { isBuiltin } = require('./builtins');
const { suffixOf, toPath, toUrl } = require('./file-url');
const { findInFolder, isRelative, resolveInOwnPackage } = require('./find');
const { packageIn, searchPaths, splitRequest } = require('./packages');

const errors = () => require('./resolution-errors');

/** A name in a URL stays one name. @param {string} url @param {string} parent */
function checkedPath(url, parent) {
  if (url.includes('%') && /^[^?#]*%(2f|5c)/i.test(url)) {
    const why = 'must not include encoded "/" or "\\" characters';
    throw errors().ERR_INVALID_MODULE_SPECIFIER(url, why, parent);
  }
  return toPath(url);
}

/** @param {string} request @param {string} parent @returns {string} a path */
function resolvePackage(request, parent) {
  const [name, subpath] = splitRequest(request);
  if (/^\.|[%\\]|^@[^/]*$|^$/.test(name)) {
    throw errors().ERR_INVALID_MODULE_SPECIFIER(request, 'is not a valid package name', parent);
  }
  const folders = searchPaths(path.dirname(parent)).map((modules) => `${modules}/${name}`);
  const folder = folders.find((each) => kindOf(each) === 'folder');
  if (!folder) throw errors().ERR_MODULE_NOT_FOUND('package', name, parent);
  const owner = packageIn(folder);
  if (owner?.exports != null)
    return require('./package-maps').resolveExport(owner, subpath, 'import');
  if (subpath !== '.') return path.resolve(folder, checkedPath(subpath, parent));
  return findInFolder(folder, ['.js', '.json', '.node']) ?? `${folder}/index.js`;
}

/**
 * @param {string} specifier
 * @param {string} parent the importing file
 * @param {boolean} mustExist
 * @returns {string} a file:, data:, node: or eddy: URL
 */
function resolveUrl(specifier, parent, mustExist) {
  if (isBuiltin(specifier)) return specifier.includes(':') ? specifier : `node:${specifier}`;
  const scheme = /^[a-z][a-z\d+.-]*:/i.exec(specifier)?.[0];
  if (scheme && scheme !== 'file:') {
    if (scheme === 'data:' || !mustExist) return specifier;
    throw errors().ERR_UNSUPPORTED_ESM_URL_SCHEME(scheme);
  }
  let file;
  let suffix = '';
  if (scheme || isRelative(specifier) || specifier.startsWith('/')) {
    const written = checkedPath(specifier, parent);
    file =
      path.resolve(path.dirname(parent), written) + (/(^|\/)\.{0,2}$/.test(written) ? '/' : '');
    suffix = suffixOf(specifier);
  } else {
    file = resolveInOwnPackage(specifier, parent, 'import') ?? resolvePackage(specifier, parent);
    // One of a package's imports cannot name another.
    if (file.startsWith('#')) file = resolvePackage(file, parent);
    if (!file.startsWith('/')) return resolveUrl(file, parent, mustExist);
  }
  const kind = file.endsWith('/') ? 'folder' : kindOf(file);
  if (kind === 'file') return toUrl(realPath(file)) + suffix;
  if (!mustExist) return toUrl(file) + suffix;
  if (kind === 'folder') throw errors().ERR_UNSUPPORTED_DIR_IMPORT(file, parent);
  throw errors().ERR_MODULE_NOT_FOUND('module', file, parent);
}

module.exports = { resolveUrl };
