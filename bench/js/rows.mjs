import { bun, eddyRun, node } from '../harness/programs.mjs';

/** Every runtime runs the same script. @param {string} file @param {string[]} [needs] */
const everywhere = (file, needs = []) => ({
  eddy: eddyRun(file, { needs }),
  peers: { node: node(file), Bun: bun(file) },
});

/** A start is short, so each figure is itself the median of this many. */
const STARTS = 9;

/** @param {'wall' | 'peakMemory'} field @returns {Row['measure']} in millions of its unit */
const ofWholeRun = (field) => async (trial, program) => {
  const figures = [];
  while (figures.length < STARTS) {
    const run = await trial.run(program, []);
    if (run.output.trim() !== 'fired') throw new Error(`the script printed ${run.output}`);
    figures.push(run[field] / 1e6);
  }
  return figures.sort((a, b) => a - b)[STARTS >> 1];
};

/** @import { Row } from '../harness/measure.mjs' */
/** @type {Row[]} */
export default [
  {
    name: 'js-start',
    work: 'a one-timer script',
    unit: 'ms',
    target: 5,
    measure: ofWholeRun('wall'),
    ...everywhere('js/start.cjs'),
  },
  {
    name: 'js-memory',
    work: 'its peak memory',
    unit: 'MB',
    target: 5,
    measure: ofWholeRun('peakMemory'),
    ...everywhere('js/start.cjs'),
  },
  {
    name: 'js-immediate',
    work: '1M chained setImmediate',
    unit: 'ms',
    target: 2,
    args: [1_000_000],
    ...everywhere('js/immediate.cjs'),
  },
  {
    name: 'js-timers',
    work: '200,000 setTimeout',
    unit: 'ms',
    target: 1.5,
    args: [200_000],
    ...everywhere('js/timers.cjs'),
  },
  {
    name: 'js-require',
    work: 'require RxJS, BullMQ and bee-queue, with all that they require',
    unit: 'ms',
    ...everywhere('js/require.cjs', ['npm:bench']),
  },
  {
    name: 'js-compute',
    work: '1M awaits',
    unit: 'ms',
    args: [1_000_000],
    ...everywhere('js/compute.cjs'),
  },
];
