'use strict';
// Finds the file that a require() means.

const { kindOf, realPath } = require('binding:loader');
const path = require('../../path');
const { packageIn, packageOf, splitRequest } = require('./packages');

const maps = () => require('./package-maps');

/** @param {string} request */
const isRelative = (request) => /^\.\.?(\/|$)/.test(request);

/** @param {string} base @param {string[]} endings @returns {string | undefined} */
function firstFile(base, endings) {
  const ending = endings.find((each) => kindOf(base + each) === 'file');
  return ending === undefined ? undefined : realPath(base + ending);
}

/**
 * @param {string} folder
 * @param {string[]} extensions
 * @returns {string | undefined} its main file
 */
function findInFolder(folder, extensions) {
  const indexes = extensions.map((extension) => `/index${extension}`);
  const main = packageIn(folder)?.main;
  const named =
    main &&
    typeof main === 'string' &&
    firstFile(path.resolve(folder, main), ['', ...extensions, ...indexes]);
  return named || firstFile(folder, indexes);
}

/** @param {string} folder @param {string} request @param {string[]} extensions */
function findFrom(folder, request, extensions) {
  const base = path.resolve(folder, request);
  const namesFolder = /(^|\/)\.{0,2}$/.test(request);
  const file = namesFolder ? undefined : firstFile(base, ['', ...extensions]);
  return file ?? (kindOf(base) === 'folder' ? findInFolder(base, extensions) : undefined);
}

/**
 * @param {string} request
 * @param {string[]} folders where to look
 * @param {string[]} extensions
 * @returns {string | undefined}
 */
function findFile(request, folders, extensions) {
  if (request.startsWith('/')) return findFrom('/', request, extensions);
  const [name, subpath] = splitRequest(request);
  for (const folder of folders) {
    if (isRelative(request)) {
      const file = findFrom(folder, request, extensions);
      if (file) return file;
    } else if (kindOf(folder) === 'folder') {
      const owner = packageIn(path.resolve(folder, name));
      if (owner?.exports != null)
        return firstFile(maps().resolveExport(owner, subpath, 'require'), ['']);
      const file = findFrom(folder, request, extensions);
      if (file) return file;
    }
  }
  return undefined;
}

/**
 * Resolves a request that the parent's own package answers: one of its imports, or its own name.
 * @param {string} request @param {string} parent @param {'import' | 'require'} kind
 * @returns {string | undefined} a path, or another request
 */
function resolveInOwnPackage(request, parent, kind) {
  if (isRelative(request) || request.startsWith('/')) return undefined;
  const owner = packageOf(parent);
  if (request.startsWith('#') && (kind === 'import' || owner?.imports)) {
    return maps().resolveImport(request, parent, kind);
  }
  const [name, subpath] = splitRequest(request);
  return owner?.name === name && owner.exports != null
    ? maps().resolveExport(owner, subpath, kind)
    : undefined;
}

module.exports = { isRelative, findFile, findInFolder, resolveInOwnPackage };
