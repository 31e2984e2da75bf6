'use strict';
// package.json files, each read once.

const { kindOf } = require('binding:loader');
const path = require('../../path');

/**
 * @typedef {object} Package
 * @property {string} folder
 * @property {string} file its package.json
 * @property {any} name
 * @property {any} type
 * @property {any} main
 * @property {any} exports
 * @property {any} imports
 */

/** @type {Map<string, Package | undefined>} */
const packages = new Map();

/** @param {string} folder @param {string} file @returns {Package} */
function parse(folder, file) {
  try {
    const { name, type, main, exports, imports } = require('./source').readJson(file) ?? {};
    return { folder, file, name, type, main, exports, imports };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw require('./resolution-errors').ERR_INVALID_PACKAGE_CONFIG(error.message);
  }
}

/** @param {string} folder @returns {Package | undefined} */
function packageIn(folder) {
  if (!packages.has(folder)) {
    const file = `${folder === '/' ? '' : folder}/package.json`;
    packages.set(folder, kindOf(file) === 'file' ? parse(folder, file) : undefined);
  }
  return packages.get(folder);
}

/** @param {string} file @returns {Package | undefined} the package that it belongs to */
function packageOf(file) {
  for (
    let folder = path.dirname(file);
    !folder.endsWith('/node_modules');
    folder = path.dirname(folder)
  ) {
    const found = packageIn(folder);
    if (found || folder === '/' || folder === '.') return found;
  }
  return undefined;
}

/**
 * @param {string} file
 * @returns {'module' | 'commonjs' | 'json' | undefined} undefined if its text decides
 */
function formatOf(file) {
  if (file.endsWith('.mjs')) return 'module';
  if (file.endsWith('.cjs')) return 'commonjs';
  if (file.endsWith('.json')) return 'json';
  const type = packageOf(file)?.type;
  return type === 'module' || type === 'commonjs' ? type : undefined;
}

/** @param {string} from @returns {string[]} the node_modules folders to search, nearest first */
function searchPaths(from) {
  const folders = [];
  for (let folder = path.resolve(from); folder !== '/'; folder = path.dirname(folder)) {
    if (!folder.endsWith('/node_modules')) folders.push(`${folder}/node_modules`);
  }
  return [...folders, '/node_modules'];
}

/** @param {string} request @returns {[string, string]} the package's name, and "." or "./rest" */
function splitRequest(request) {
  const name = request.split('/', request.startsWith('@') ? 2 : 1).join('/');
  return [name, `.${request.slice(name.length)}`];
}

module.exports = { packageIn, packageOf, formatOf, searchPaths, splitRequest };
