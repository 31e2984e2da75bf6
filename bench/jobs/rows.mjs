import { setTimeout as sleep } from 'node:timers/promises';
import { c, node } from '../harness/programs.mjs';
import { redis, startRedis } from './redis.mjs';

/** @import { Row } from '../harness/measure.mjs' */

// Every contestant gets a new Redis with the same settings: a log, synced each second. Each adds in
// parts of 1,000, keeps its finished jobs, and works at the same concurrency.
const JOBS = 100_000;
const CONCURRENCY = 256;

const fromNpm = { needs: ['npm:bench'] };
const eddy = c('jobs/queue-eddy.c');
const BullMQ = node('jobs/queue-bullmq.mjs', fromNpm);
const peers = { BullMQ, 'bee-queue': node('jobs/queue-bee.mjs', fromNpm) };

/** @type {(name: string, work: string, mode: string, file?: string) => Row} */
const throughput = (name, work, mode, file) => ({
  name,
  work,
  unit: 'jobs/s',
  higherIsBetter: true,
  target: 4,
  eddy,
  peers,
  uses: [redis],
  async measure(trial, program) {
    const store = (program === eddy && file) || (await startRedis(trial));
    return (await trial.run(program, [mode, store, JOBS, CONCURRENCY])).figure;
  },
});

/** @type {Row[]} */
export default [
  throughput('jobs-add', 'add 100,000 jobs, Redis', 'add'),
  throughput('jobs-redis', 'drain 100,000 no-op jobs, Redis, C handler', 'drain'),
  throughput('jobs-sqlite', 'the same on SQLite, synced; peers on Redis', 'drain', 'jobs.db'),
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
