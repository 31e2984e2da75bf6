import AsyncQueue from 'webpack/lib/util/AsyncQueue.js';
import { limit, measure, processor } from './keyed.mjs';

const queue = new AsyncQueue({ parallelism: limit, processor });
measure((key, callback) => queue.add(key, callback));
