'use strict';
// The first module to run. Every start pays for it, so it only sets up what loads the rest.

const { startup, applyFlags } = require('./options');

/** In the order of eddy_js_profile. */
const PROFILES = ['node', 'node10', 'browser'];

/** @param {number} profile @param {string[]} args @param {string[]} flags */
function bootstrap(profile, args, flags) {
  Object.assign(startup, { profile: PROFILES[profile], flags });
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
  if (startup.profile === 'node10') require('./profiles/node10');
  if (startup.profile === 'browser') require('./profiles/browser');
}

module.exports = { bootstrap };
