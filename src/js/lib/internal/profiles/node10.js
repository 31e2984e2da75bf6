'use strict';
// The node10 profile. The loop's part, holding ticks and microtasks back until a batch of timers or
// immediates has ended, is in bindings/timers.
//
// In Node 10, awaiting a promise also takes three microtasks, not one. The language takes the short
// way only for a promise whose constructor is the intrinsic one, so here none has that.

const Outer = new Proxy(Promise, {});
Promise.prototype.constructor = Outer;
globalThis.Promise = Outer;
