'use strict';
// What this thread knows of itself. inside.js fills it in for a worker.

const thread = {
  isMainThread: true,
  threadId: 0,
  /** @type {unknown} */
  parentPort: null,
  /** @type {unknown} */
  workerData: null,
  resourceLimits: {},
  /** @type {Map<unknown, unknown>} */
  environmentData: new Map(),
};

module.exports = { thread };
