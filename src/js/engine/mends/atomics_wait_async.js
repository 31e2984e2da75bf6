'use strict';
// The engine lacks Atomics.waitAsync, whose waiters Atomics.notify must wake too.

const atomics = Atomics;
const complete = () => require('../../lib/internal/worker/atomics').complete(atomics);
require('../../lib/internal/lazy').defineLazy(globalThis, 'Atomics', complete, false);
