import { command } from '../harness/programs.mjs';

/** @import { Trial } from '../harness/trial.mjs' */

export const JOBS = 100_000;
export const CONCURRENCY = 256;

export const redis = command(
  ['redis-server', '--bind', '127.0.0.1', '--save', '', '--appendonly', 'yes', '--logfile', 'log'],
  { needs: ['apt:redis-server'] },
);

/** @param {Trial} trial Returns the URL of a server that ends with the trial. */
export async function startRedis(trial) {
  const port = await trial.freePort();
  await trial.start(redis, ['--port', port]).listening(port);
  return `redis://127.0.0.1:${port}`;
}
