import AsyncQueue from 'webpack/lib/util/AsyncQueue.js';
import { limit, measure } from './keyed.mjs';

const queue = new AsyncQueue({
  parallelism: limit,
  processor: (key, done) => process.nextTick(done, null, key.length),
});
measure((key, callback) => queue.add(key, callback));
