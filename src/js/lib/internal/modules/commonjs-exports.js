'use strict';
// An ES module is linked before anything runs, so the names that a CommonJS module exports must be
// read from its text. Node uses the same lexer, and so finds the same names.

const { readText } = require('binding:loader');
const { parse } = require('cjs-module-lexer');
const { Module } = require('./commonjs');

/**
 * @param {string} file @param {string} source @param {Set<string>} [seen] files already read
 * @returns {Set<string>}
 */
function exportNames(file, source, seen = new Set()) {
  seen.add(file);
  const names = new Set();
  try {
    const { exports, reexports } = parse(source);
    for (const name of exports) names.add(name);
    for (const request of reexports) {
      const other = Module.createRequire(file).resolve(request);
      if (!/^\/.*\.c?js$/.test(other) || seen.has(other)) continue;
      for (const name of exportNames(other, readText(other), seen)) names.add(name);
    }
  } catch {
    // Whatever is wrong with the module is reported when it runs.
  }
  return names;
}

module.exports = { exportNames };
