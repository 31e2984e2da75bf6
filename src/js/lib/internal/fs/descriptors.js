'use strict';
// In a worker, the descriptors that fs.open() gives are closed when the thread ends.

/** @type {Map<number, unknown> | undefined} */
let guards;

function closeWithRuntime() {
  guards = new Map();
}

/** @param {number} fd */
function track(fd) {
  untrack(fd);
  guards?.set(fd, require('binding:fs').guard(fd));
  return fd;
}

/** Call when the descriptor closes, or gets another owner. @param {number} fd */
function untrack(fd) {
  if (!guards?.has(fd)) return;
  require('binding:fs').unguard(guards.get(fd));
  guards.delete(fd);
}

module.exports = { closeWithRuntime, track, untrack, isTracking: () => guards !== undefined };
