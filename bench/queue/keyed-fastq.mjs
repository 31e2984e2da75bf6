import fastq from 'fastq';
import { limit, measure } from './keyed.mjs';

/** @typedef {import('./keyed.mjs').Callback} Callback */
/** @typedef {{key: string, result: number, first?: Callback, later?: Callback[]}} Entry */

// fastq has no keys, so its user keeps a map from each to its waiters, and then to its result.
/** @type {Map<string, Entry>} */
const entries = new Map();

/**
 * @param {Entry} entry
 * @param {(error: null) => void} done
 */
function finish(entry, done) {
  const { first, later } = entry;
  entry.result = entry.key.length;
  entry.first = entry.later = undefined;
  first?.(null, entry.result);
  if (later) for (const waiter of later) waiter(null, entry.result);
  done(null);
}

const queue = fastq((entry, done) => process.nextTick(finish, entry, done), limit);

measure((key, callback) => {
  const known = entries.get(key);
  if (known?.first) (known.later ??= []).push(callback);
  else if (known) process.nextTick(callback, null, known.result);
  else {
    const entry = { key, result: 0, first: callback, later: undefined };
    entries.set(key, entry);
    queue.push(entry);
  }
});
