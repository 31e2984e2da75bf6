'use strict';

/** @param {string[]} parts @returns {string} */
function resolve(...parts) {
  const joined = parts.reduce((base, part) => (part.startsWith('/') ? part : `${base}/${part}`), '.');
  const names = [];
  for (const name of (joined.startsWith('/') ? joined : `${process.cwd()}/${joined}`).split('/')) {
    if (name === '..') names.pop();
    else if (name !== '' && name !== '.') names.push(name);
  }
  return `/${names.join('/')}`;
}

/** @param {string} path */
const dirname = (path) => path.slice(0, path.lastIndexOf('/')) || '/';
/** @param {string} path */
const basename = (path) => path.slice(path.lastIndexOf('/') + 1);
/** @param {string} path */
const extname = (path) => /(?<=[^/])\.[^./]*$/.exec(path)?.[0] ?? '';

module.exports = { resolve, dirname, basename, extname };
