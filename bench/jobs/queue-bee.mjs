import Queue from 'bee-queue';
import { promisify } from 'node:util';
import { run, server } from './queue.mjs';

// Events and the cache of jobs are off, as its documentation advises for speed.
const settings = { redis: server, getEvents: false, sendEvents: false, storeJobs: false };
const queue = new Queue('bench', settings);

// Redis may answer a write that it has yet to log. eddy makes sure of every one, and so must a peer
// where that is much of the work.
async function logged() {
  const info = promisify(queue.client.info).bind(queue.client);
  while (!(await info('persistence')).includes('aof_buffer_length:0\r'));
}

await run({
  add(items) {
    const jobs = items.map((item) => queue.createJob(item));
    return jobs.length === 1 ? jobs[0].save().then(logged) : queue.saveAll(jobs);
  },
  work(concurrency, handler, recorded) {
    queue.on('succeeded', recorded).process(concurrency, handler);
  },
  async count() {
    const { waiting, succeeded } = await queue.checkHealth();
    return { waiting, done: succeeded };
  },
});
