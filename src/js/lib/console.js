'use strict';
// expose: globalThis.console=module

const { write } = require('binding:process');

/** @param {number} fd */
const printer = (fd) => (/** @type {unknown[]} */ ...values) => {
  write(fd, `${values.map((value) => String(value)).join(' ')}\n`);
};

module.exports = { log: printer(1), info: printer(1), error: printer(2), warn: printer(2) };
