'use strict';

/** @param {string} text */
const stripBom = (text) => (text.startsWith('\ufeff') ? text.slice(1) : text);

/**
 * Returns a script's text as the engine is to compile it, line for line.
 * @param {string} text @param {'script' | 'module'} type
 */
function prepare(text, type) {
  let source = stripBom(text);
  if (source.startsWith('#!')) source = `//${source.slice(2)}`;
  const plain = !source.includes('await') && !source.includes('yield');
  return plain ? source : require('./loop-repair').repairLoops(source, type);
}

/** @param {string} path @returns {any} */
function readJson(path) {
  const text = stripBom(require('binding:loader').readText(path));
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new SyntaxError(`${path}: ${/** @type {Error} */ (error).message}`);
  }
}

module.exports = { prepare, readJson };
