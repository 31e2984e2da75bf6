import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';

const limit = pLimit(2);
const storage = new AsyncLocalStorage();

async function work(n) {
  console.log('start', n, limit.activeCount, limit.pendingCount, storage.getStore());
  for (let turn = 0; turn < n % 3; turn++) await setImmediate();
  if (n === 2) limit.concurrency = 3;
  if (n === 4) throw new RangeError('four');
  return n * n;
}

const started = [1, 2, 3, 4, 5, 6].map((n) => storage.run(`store ${n}`, () => limit(work, n)));
for (const { value, reason } of await Promise.allSettled(started))
  console.log(value ?? `${reason}`);
console.log(await limit.map(['a', 'b'], async (letter, index) => letter + index));
