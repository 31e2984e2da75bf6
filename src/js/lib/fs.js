'use strict';

const binding = require('binding:fs');
const { validateFunction, validateString } = require('./internal/validators');

/**
 * @param {string} path
 * @param {any} options an encoding, an object with one, or the callback
 * @param {(error: Error | null, contents?: unknown) => void} [callback]
 */
function readFile(path, options, callback = options) {
  validateString(path, 'path');
  validateFunction(callback, 'cb');
  const encoding = typeof options === 'string' ? options : options?.encoding;
  binding.readFile(path, (/** @type {Error | null} */ error, /** @type {any} */ contents) => {
    if (error) callback(error);
    else callback(null, encoding ? contents.toString(encoding) : contents);
  });
}

module.exports = { readFile };
