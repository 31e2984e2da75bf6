'use strict';

/**
 * Returns functions that throw an error with their name, for a module to export.
 * @param {string} owner @param {string} names separated by white space
 * @returns {Record<string, () => never>}
 */
function missingFunctions(owner, names) {
  /** @param {string} name */
  const refuse = (name) =>
    function unsupported() {
      throw require('./errors').ERR_UNSUPPORTED(`${owner}.${name}()`);
    };
  return Object.fromEntries(names.split(/\s+/).map((name) => [name, refuse(name)]));
}

module.exports = { missingFunctions };
