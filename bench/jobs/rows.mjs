import { setTimeout as sleep } from 'node:timers/promises';
import { c, node } from '../harness/programs.mjs';
import { CONCURRENCY, JOBS, redis, startRedis } from './redis.mjs';

/** @import { Row } from '../harness/measure.mjs' */
/** @typedef {{file?: string, group?: string, sizes?: number[]}} Options `sizes` as in queue-eddy.c */

// Every contestant gets a new Redis with the same settings: a log, synced each second. Each adds in
// parts of 1,000, keeps its finished jobs, and works at the same concurrency.
const fromNpm = { needs: ['npm:bench'] };
const eddy = c('jobs/queue-eddy.c');
const BullMQ = node('jobs/queue-bullmq.mjs', fromNpm);
const peers = { BullMQ, 'bee-queue': node('jobs/queue-bee.mjs', fromNpm) };

/** @type {(name: string, work: string, mode: string, options?: Options) => Row} */
const throughput = (name, work, mode, { file, group, sizes = [JOBS, CONCURRENCY] } = {}) => ({
  name,
  work,
  group,
  unit: 'jobs/s',
  higherIsBetter: true,
  target: 4,
  eddy,
  peers,
  uses: [redis],
  async measure(trial, program) {
    const store = (program === eddy && file) || (await startRedis(trial));
    return (await trial.run(program, [mode, store, ...sizes])).figure;
  },
});

/**
 * BullMQ is no faster than bee-queue in any of these, and is left out to save time.
 * @type {(name: string, work: string, mode: string, sizes: number[]) => Row}
 */
const corner = (name, work, mode, sizes) => ({
  ...throughput(name, work, mode, { sizes }),
  target: 1,
  peers: { 'bee-queue': peers['bee-queue'] },
});

/** @type {Row[]} */
export default [
  throughput('jobs-add', 'add 100,000 jobs, Redis', 'add'),
  throughput('jobs-redis', 'drain 100,000 no-op jobs, Redis, C handler', 'drain', {
    group: 'drain',
  }),
  throughput('jobs-sqlite', 'the same on SQLite, synced; peers on Redis', 'drain', {
    file: 'jobs.db',
    group: 'drain',
  }),
  corner('jobs-add-one', 'add 5,000 jobs, each until Redis logs it', 'add', [5000, 1, 1, 16]),
  corner('jobs-work-one', 'drain 3,000 jobs one at a time, Redis', 'drain', [3000, 1, 1000, 16]),
  corner('jobs-large', 'add and drain 300 jobs of 100 kB, Redis', 'both', [300, 16, 20, 100_000]),
  {
    name: 'jobs-recover',
    work: "time until a killed worker's job reruns on another, same host",
    unit: 's',
    target: 20,
    eddy,
    peers: { BullMQ },
    uses: [redis],
    overlap: true,
    async measure(trial, program) {
      const url = await startRedis(trial);
      const victim = trial.start(program, ['hold', url, 1, 1]);
      await victim.line();
      await victim.line();
      const heir = trial.start(program, ['hold', url, 0, 1]);
      await heir.line();
      // The heir must be idle by the kill, which falls anywhere between two of its checks.
      await sleep(1000 + Math.random() * 1000);
      const start = performance.now();
      victim.kill();
      await heir.line();
      return (performance.now() - start) / 1000;
    },
  },
];
