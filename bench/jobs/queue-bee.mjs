import Queue from 'bee-queue';
import { run, server } from './queue.mjs';

// Events and the cache of jobs are off, as its documentation advises for speed.
const settings = { redis: server, getEvents: false, sendEvents: false, storeJobs: false };
const queue = new Queue('bench', settings);

await run({
  add(items) {
    const jobs = items.map((item) => queue.createJob(item));
    return jobs.length === 1 ? jobs[0].save() : queue.saveAll(jobs);
  },
  work(concurrency, handler, recorded) {
    queue.on('succeeded', recorded).process(concurrency, handler);
  },
  async count() {
    const { waiting, succeeded } = await queue.checkHealth();
    return { waiting, done: succeeded };
  },
});
