import { bun, eddyRun, node } from '../harness/programs.mjs';

/** @param {string} file the same script runs on all three */
const contestants = (file) => ({
  eddy: eddyRun(file),
  peers: { node: node(file), Bun: bun(file) },
});

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'js-files',
    work: '20,000 awaited `readFile` calls',
    unit: 'ns',
    target: 2,
    args: [20_000],
    ...contestants('js-io/files.cjs'),
  },
  {
    name: 'js-pipe',
    work: 'a 64 KiB Buffer from a file, through a Transform, to a Writable',
    unit: 'ns',
    args: [8192],
    ...contestants('js-io/pipe.cjs'),
  },
  {
    name: 'js-log',
    work: 'a line of `console.log` to a pipe that `wc` reads',
    unit: 'ns',
    args: [200_000],
    ...contestants('js-io/log.cjs'),
  },
];
