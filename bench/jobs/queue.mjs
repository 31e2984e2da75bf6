// The JavaScript side of queue-eddy.c: add|drain|both|hold|many URL JOBS CONCURRENCY [PART SIZE].
import assert from 'node:assert/strict';

const [mode, url] = process.argv.slice(2);
const [jobs, concurrency, part = 1000, itemSize = 0] = process.argv.slice(4).map(Number);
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
  if (mode === 'many') {
    let started = 0;
    const slow = async () => {
      if (++started === jobs) console.log('all started');
      await new Promise((resolve) => setTimeout(resolve, 25_000));
    };
    return peer.work(concurrency, slow, () => {});
  }
  let start = performance.now();
  for (let added = 0; added < jobs; added += part) {
    const length = Math.min(part, jobs - added);
    await peer.add(Array.from({ length }, (_, i) => `item-${added + i}`.padEnd(itemSize, 'x')));
  }
  if (mode === 'hold') {
    console.log('ready');
    const hold = () => new Promise(() => console.log('started'));
    return peer.work(1, hold, () => {});
  }
  if (mode === 'drain') start = performance.now();
  if (mode !== 'add') {
    let left = jobs;
    await new Promise((resolve) => {
      peer.work(concurrency, async () => {}, () => --left || resolve(undefined))?.then(resolve);
    });
  }
  const seconds = (performance.now() - start) / 1000;
  assert.equal((await peer.count())[mode === 'add' ? 'waiting' : 'done'], jobs);
  console.log(jobs / seconds);
  process.exit();
}
