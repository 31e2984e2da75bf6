import { c, node } from '../harness/programs.mjs';

// Every contestant adds all the keys first, runs 100 at a time, finishes each on the next tick,
// remembers each result by its key, and hands each to one shared function.
const args = [1_000_000];
const fromNpm = { needs: ['npm:bench'] };
const contestants = {
  eddy: c('queue/keyed-eddy.c'),
  peers: {
    AsyncQueue: node('queue/keyed-webpack.mjs', fromNpm),
    fastq: node('queue/keyed-fastq.mjs', fromNpm),
  },
};

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  { name: 'queue', work: '1M keyed no-op items', unit: 'ns', target: 5, args, ...contestants },
  {
    name: 'queue-memory',
    work: 'peak memory of 1M keyed no-op items',
    unit: 'MB',
    target: 2,
    ...contestants,
    measure: async (trial, program) => (await trial.run(program, args)).peakMemory / 1e6,
  },
];
