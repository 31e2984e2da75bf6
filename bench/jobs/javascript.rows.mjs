import { eddyRun, node } from '../harness/programs.mjs';
import { CONCURRENCY, JOBS, redis, startRedis } from './redis.mjs';

// As in rows.mjs, but eddy too runs the peers' script.
const IN_FLIGHT = 10_000;

const fromNpm = { needs: ['npm:bench'] };
const contestants = {
  eddy: eddyRun('jobs/queue-eddy.mjs'),
  peers: {
    BullMQ: node('jobs/queue-bullmq.mjs', fromNpm),
    'bee-queue': node('jobs/queue-bee.mjs', fromNpm),
  },
  uses: [redis],
};

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'jobs-js',
    work: 'drain 100,000 no-op jobs, Redis, JavaScript handler',
    unit: 'jobs/s',
    higherIsBetter: true,
    target: 2,
    group: 'drain',
    ...contestants,
    async measure(trial, program) {
      const url = await startRedis(trial);
      return (await trial.run(program, ['drain', url, JOBS, CONCURRENCY])).figure;
    },
  },
  {
    name: 'jobs-memory',
    work: "a worker's peak memory with 10,000 JavaScript jobs in flight",
    unit: 'MB',
    target: 3,
    ...contestants,
    async measure(trial, program) {
      const url = await startRedis(trial);
      await trial.run(program, ['add', url, IN_FLIGHT, 1]);
      const worker = trial.start(program, ['many', url, IN_FLIGHT, IN_FLIGHT]);
      await worker.line();
      return worker.peakMemory() / 1e6;
    },
  },
];
