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

/** @template Key */
class Job extends Stoppable {
  #key;
  #readBytes;

  /**
   * @param {number} number @param {number} attempt @param {string | undefined} id
   * @param {Key} key @param {(key: Key, job: unknown) => any} readBytes
   */
  constructor(number, attempt, id, key, readBytes) {
    super();
    this.number = number;
    this.attempt = attempt;
    this.id = id;
    this.#key = key;
    this.#readBytes = readBytes;
  }

  get bytes() {
    return this.#readBytes(this.#key, this);
  }
}

/**
 * @param {any} worker the binding's handle
 * @param {import('eddy:jobs').Handler} handler
 * @param {import('eddy:jobs').WorkOptions} options
 * @returns {Promise<void>}
 */
function runWorker(worker, handler, { signal, grace = 30_000, onTrouble }) {
  /** @type {(Job<number> | undefined)[]} by slot, which a later job takes over */
  const jobs = [];

  /** @param {number} slot @param {unknown} job */
  const readBytes = (slot, job) => worker.bytes(jobs[slot] === job ? slot : -1);

  /** @param {number} slot @param {Job<number>} job @param {unknown} value */
  function succeed(slot, job, value) {
    if (jobs[slot] !== job) return;
    try {
      worker.succeed(slot, outputOf(value));
      jobs[slot] = undefined;
    } catch (thrown) {
      fail(slot, job, thrown);
    }
  }

  /** @param {number} slot @param {Job<number>} job @param {unknown} thrown */
  function fail(slot, job, thrown) {
    if (jobs[slot] !== job) return;
    const { error, log, retry } = failureOf(thrown);
    worker.fail(slot, error, log, retry);
    jobs[slot] = undefined;
  }

  /**
   * An async function here, or bound ones, would take more memory for each job in flight.
   * @param {number} slot @param {string} item @param {number} number @param {number} attempt
   * @param {string} [id]
   */
  worker.onjob = (slot, item, number, attempt, id) => {
    const job = (jobs[slot] = new Job(number, attempt, id, slot, readBytes));
    try {
      const result = Promise.resolve(handler(item, job));
      result.then(
        (value) => succeed(slot, job, value),
        (thrown) => fail(slot, job, thrown),
      );
    } catch (thrown) {
      fail(slot, job, thrown);
    }
  };

  /** @param {number} slot @param {number} reason */
  worker.onstop = (slot, reason) => {
    const job = /** @type {Job<number>} */ (jobs[slot]);
    require('../../timers').setTimeout(succeed, STOP_GRACE_MS, slot, job).unref();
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
