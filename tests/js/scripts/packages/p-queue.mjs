import { setImmediate } from 'node:timers/promises';
import PQueue from 'p-queue';

const queue = new PQueue({ concurrency: 2, autoStart: false });
for (const event of ['active', 'completed', 'empty', 'idle'])
  queue.on(event, (...values) => console.log(event, ...values, queue.size, queue.pending));
for (const priority of [0, 2, 1, 3]) queue.add(() => setImmediate(priority), { priority });
await queue.start().onIdle();

const never = () => new Promise(() => {});
const report = (error) => console.log(error.name, error.message);
await queue.add(never, { timeout: 5 }).catch(report);

const controller = new AbortController();
const aborted = queue.add(never, { signal: controller.signal }).catch(report);
controller.abort();
await aborted;

const paced = new PQueue({ intervalCap: 2, interval: 5 });
console.log(await paced.addAll([1, 2, 3, 4, 5].map((n) => async () => n)));
