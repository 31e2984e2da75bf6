import { open } from 'eddy:jobs';
import { run, url } from './queue.mjs';

const queue = (await open(url)).queue('bench');

await run({
  add: (items) => queue.addAll(items),
  work: (concurrency, handler) => queue.work(handler, { concurrency, drain: true }),
  count: () => queue.status(),
});
