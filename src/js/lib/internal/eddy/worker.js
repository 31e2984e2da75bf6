'use strict';
// Runs a handler for the jobs of a worker.

const { Stoppable, STOP } = require('./calls');
const { outputOf, failureOf } = require('./outcome');

/** By eddy_jobs_stop. */
const STOP_REASONS = [
  '',
  'The job timed out',
  'The job was cancelled',
  'The worker is stopping',
  "The worker's lease ended",
];

/** Nothing can end a handler, so one that ignores its signal is left behind after this long. */
const STOP_GRACE_MS = 1000;

class Job extends Stoppable {
  #exactBytes;

  /** @param {number} number @param {number} attempt @param {string | undefined} id @param {() => any} exactBytes */
  constructor(number, attempt, id, exactBytes) {
    super();
    this.number = number;
    this.attempt = attempt;
    this.id = id;
    this.#exactBytes = exactBytes;
  }

  get bytes() {
    return this.#exactBytes();
  }
}

/**
 * @param {any} worker the binding's handle
 * @param {import('eddy:jobs').Handler} handler
 * @param {import('eddy:jobs').WorkOptions} options
 * @returns {Promise<void>}
 */
function runWorker(worker, handler, { signal, grace = 30_000, onTrouble }) {
  /** @type {(Job | undefined)[]} by slot, which a later job takes over */
  const jobs = [];

  /** @param {number} slot @param {Job} job @returns {boolean} false if it was left behind */
  function release(slot, job) {
    if (jobs[slot] !== job) return false;
    jobs[slot] = undefined;
    return true;
  }

  /** @param {number} slot @param {string} item @param {number} number @param {number} attempt @param {string} [id] */
  worker.onjob = async (slot, item, number, attempt, id) => {
    /** @type {Job} */
    const job = new Job(number, attempt, id, () => worker.bytes(jobs[slot] === job ? slot : -1));
    jobs[slot] = job;
    try {
      const output = outputOf(await handler(item, job));
      if (release(slot, job)) worker.succeed(slot, output);
    } catch (thrown) {
      const { error, log, retry } = failureOf(thrown);
      if (release(slot, job)) worker.fail(slot, error, log, retry);
    }
  };

  /** @param {number} slot @param {number} reason */
  worker.onstop = (slot, reason) => {
    const job = /** @type {Job} */ (jobs[slot]);
    const leaveBehind = () => release(slot, job) && worker.succeed(slot);
    require('../../timers').setTimeout(leaveBehind, STOP_GRACE_MS).unref();
    job[STOP](STOP_REASONS[reason]);
  };

  worker.ontrouble = onTrouble ?? ((/** @type {Error} */ error) => process.emitWarning(error.message));

  const stop = () => worker.stop({ grace });
  if (signal?.aborted) stop();
  signal?.addEventListener('abort', stop);
  return new Promise((resolve, reject) => {
    worker.onend = (/** @type {unknown} */ error) => {
      signal?.removeEventListener('abort', stop);
      if (error) reject(error);
      else resolve();
    };
  });
}

module.exports = { Job, runWorker };
