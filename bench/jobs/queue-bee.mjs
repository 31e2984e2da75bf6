import Queue from 'bee-queue';
import { run, server } from './queue.mjs';

// Events and the cache of jobs are off, as its documentation advises for speed.
const settings = { redis: server, getEvents: false, sendEvents: false, storeJobs: false };
const queue = new Queue('bench', settings);

await run({
  add: (items) => queue.saveAll(items.map((item) => queue.createJob(item))),
  work(concurrency, handler, recorded) {
    queue.on('succeeded', recorded).process(concurrency, handler);
  },
  async count() {
    const { waiting, succeeded } = await queue.checkHealth();
    return { waiting, done: succeeded };
  },
});
