'use strict';
// The first module to run. Every start pays for it, so it only sets up what loads the rest.

const { startup, applyFlags } = require('./options');

/** @param {string[]} args @param {string[]} flags */
function bootstrap(args, flags) {
  startup.flags = flags;
  require('./process/setup').setUpProcess(args, flags);

  require('binding:loader').defineLazyProperties();
  Object.defineProperty(globalThis, 'process', {
    value: process,
    writable: true,
    configurable: true,
  });
  Object.defineProperty(globalThis, Symbol.toStringTag, { value: 'global', configurable: true });
  const { queueMicrotask } = require('binding:loop');
  Object.assign(globalThis, { global: globalThis, queueMicrotask });
  if (flags.length > 0) applyFlags();
}

module.exports = { bootstrap };
