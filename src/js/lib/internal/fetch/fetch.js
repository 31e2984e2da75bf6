'use strict';
// expose: globalThis.fetch
// Scripts often only look whether fetch exists, so the rest loads with the first call.

/** @param {unknown} input @param {unknown} [init] @returns {Promise<any>} */
async function fetch(input, init = undefined) {
  return require('./send').send(new (require('./request').Request)(input, init));
}

module.exports = { fetch };
