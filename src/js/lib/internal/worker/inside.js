'use strict';
// Starts the script of a worker, on its own thread.

const { checkpoint } = require('binding:worker');
const { defineError } = require('../errors');
const { defineLazy } = require('../lazy');
const { startup, applyFlags } = require('../options');
const { streams } = require('../stdio/state');
const { portFor, receiveMessageOnPort } = require('./ports');
const { thread } = require('./state');

const ERR_WORKER_UNSUPPORTED_OPERATION = defineError(
  'ERR_WORKER_UNSUPPORTED_OPERATION',
  TypeError,
  (what) => `${what} is not supported in workers`,
);

const WAIT_SLICE = 100;

/** Nothing interrupts the engine's Atomics.wait(), so it waits in slices, and terminate() works. */
function makeWaitsStoppable() {
  const waitOnce = Atomics.wait;
  /** @param {any} array @param {number} index @param {any} value @param {number} [timeout] */
  Atomics.wait = function wait(array, index, value, timeout) {
    const { now } = require('binding:loop');
    const deadline = now() + (Number.isNaN(Number(timeout)) ? Infinity : Number(timeout));
    for (let first = true; ; first = false) {
      const outcome = waitOnce(
        array,
        index,
        value,
        Math.min(Math.ceil(deadline - now()), WAIT_SLICE),
      );
      checkpoint();
      if (outcome !== 'timed-out') return first ? outcome : 'ok';
      if (now() >= deadline) return outcome;
    }
  };
}

/** @param {any} control @param {Record<string, any>} start */
function adaptProcess(control, { env, argv, execArgv, hasStdin }) {
  Object.assign(startup, { flags: execArgv, isWorker: true });
  process.execArgv = [...execArgv];
  applyFlags();
  process.argv.push(...argv);
  process.env = require('../process/environment').createEnvironment(env);
  ['stdin', 'stdout', 'stderr'].forEach((name, fd) => {
    const stdio = () => require('./stdio');
    defineLazy(streams, fd, () =>
      fd === 0 ? stdio().readableFrom(control, hasStdin) : stdio().writableTo(control, fd),
    );
    defineLazy(process, name, () => streams[fd]);
  });
  for (const name of ['abort', 'chdir']) {
    const refuse = () => {
      throw ERR_WORKER_UNSUPPORTED_OPERATION(`process.${name}()`);
    };
    process[name] = Object.assign(refuse, { disabled: true });
  }
  // Signals are for the main thread.
  process.removeAllListeners('newListener');
}

/** @param {any} control @param {any} error */
function reportFatal(control, error) {
  try {
    // A clone keeps only the message, the stack and the name of a standard class.
    const name = error?.name in globalThis ? {} : { name: error?.name };
    const properties = error instanceof Error ? { ...name, ...error } : undefined;
    control.postMessage({ type: 'error', error, properties });
  } catch {
    // Some part of it cannot be cloned.
    control.postMessage({
      type: 'error',
      error: error instanceof Error ? error : require('node:util').inspect(error),
    });
  }
}

/** @param {unknown} handle of the control port, where the first message waits */
function run(handle) {
  const control = portFor(handle);
  require('../lifecycle').state.showFatal = (error) => reportFatal(control, error);
  const start = receiveMessageOnPort(control)?.message;
  const { threadId, parentPort, workerData, resourceLimits, environmentData } = start;
  Object.assign(thread, {
    isMainThread: false,
    threadId,
    parentPort,
    workerData,
    resourceLimits,
    environmentData,
  });
  adaptProcess(control, start);
  makeWaitsStoppable();
  if (start.closesDescriptors) require('../fs/descriptors').closeWithRuntime();
  control.postMessage({ type: 'online' });

  const main = require('../main');
  if (start.file) return main.runFile(start.file);
  process.argv.splice(1, 0, '[worker eval]');
  main.runSource('[worker eval]', start.source ?? `import ${JSON.stringify(start.url)};`);
}

module.exports = { run };
