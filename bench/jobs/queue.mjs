// The JavaScript side of queue-eddy.c: add|drain|hold|crowd URL JOBS CONCURRENCY.
import assert from 'node:assert/strict';

const PART = 1000;
const [mode, url] = process.argv.slice(2);
const [jobs, concurrency] = process.argv.slice(4).map(Number);
const { hostname: host, port } = new URL(url);

export const server = { host, port: Number(port) };
export { url };

/**
 * @typedef {object} Peer
 * @property {(items: string[]) => Promise<unknown>} add
 * @property {(limit: number, handler: () => Promise<void>, recorded: () => void) => Promise<void> | void} work
 *   Calls `recorded` for each job, or gives a promise for the last.
 * @property {() => Promise<{ waiting: number, done: number }>} count
 */

/** @param {Peer} peer */
export async function run(peer) {
  await peer.count();
  if (mode === 'crowd') {
    let started = 0;
    const slow = async () => {
      if (++started === jobs) console.log('all started');
      await new Promise((resolve) => setTimeout(resolve, 25_000));
    };
    return peer.work(concurrency, slow, () => {});
  }
  let start = performance.now();
  for (let added = 0; added < jobs; added += PART) {
    const length = Math.min(PART, jobs - added);
    await peer.add(Array.from({ length }, (_, i) => `item-${added + i}`));
  }
  if (mode === 'hold') {
    console.log('ready');
    const hold = () => new Promise(() => console.log('started'));
    return peer.work(1, hold, () => {});
  }
  if (mode === 'drain') {
    start = performance.now();
    let left = jobs;
    await new Promise((resolve) => {
      peer.work(concurrency, async () => {}, () => --left || resolve(undefined))?.then(resolve);
    });
  }
  const seconds = (performance.now() - start) / 1000;
  assert.equal((await peer.count())[mode === 'drain' ? 'done' : 'waiting'], jobs);
  console.log(jobs / seconds);
  process.exit();
}
