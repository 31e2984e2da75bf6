'use strict';
// The node10 profile's promises. Its timers and immediates are in src/js/profiles/node10.c.

/**
 * In Node 10, awaiting a promise takes three microtasks, not one. The language takes the short way
 * only for a promise whose constructor is the intrinsic one, so here none has that.
 */
function install() {
  const Outer = new Proxy(Promise, {});
  Promise.prototype.constructor = Outer;
  globalThis.Promise = Outer;
}

module.exports = { install };
