import fastq from 'fastq';
import { limit, measure, processor } from './keyed.mjs';

/** @typedef {import('./keyed.mjs').Callback} Callback */
/** @typedef {{result?: number | null, first?: Callback, later?: Callback[]}} Entry */

// fastq has no keys, so its user keeps a map from each to its waiters, and then to its result.
/** @type {Map<string, Entry>} */
const entries = new Map();
const queue = fastq(processor, limit);

measure((key, callback) => {
  const known = entries.get(key);
  if (known?.first) (known.later ??= []).push(callback);
  else if (known) process.nextTick(callback, null, known.result);
  else {
    /** @type {Entry} */
    const entry = { result: null, first: callback, later: undefined };
    entries.set(key, entry);
    queue.push(key, (error, result) => {
      entry.result = result;
      entry.first = undefined;
      callback(error, result);
      entry.later?.forEach((waiter) => waiter(error, result));
    });
  }
});
