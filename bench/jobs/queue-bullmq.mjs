import { Queue, Worker } from 'bullmq';
import { run, server } from './queue.mjs';

const queue = new Queue('bench', { connection: server });

await run({
  add: (items) => queue.addBulk(items.map((data) => ({ name: 'job', data }))),
  work(concurrency, handler, recorded) {
    new Worker('bench', handler, { connection: server, concurrency }).on('completed', recorded);
  },
  count: async () => ({
    waiting: await queue.getWaitingCount(),
    done: await queue.getCompletedCount(),
  }),
});
