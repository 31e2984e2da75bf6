'use strict';

/** @param {string} text */
const stripBom = (text) => (text.startsWith('\ufeff') ? text.slice(1) : text);

/**
 * Returns a script's text as the engine is to compile it, line for line.
 * @param {string} text @param {string} name for messages
 */
function prepare(text, name) {
  if (text.startsWith('\ufffd\ufffd') && text.includes('\0')) {
    throw new SyntaxError(`${name} is in UTF-16. Save it as UTF-8.`);
  }
  const source = stripBom(text);
  return source.startsWith('#!') ? `//${source.slice(2)}` : source;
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
