import { c } from '../harness/programs.mjs';

/** @param {string} mode */
const timers = (mode) => ({
  unit: 'ns',
  target: 2,
  args: [1_000_000],
  eddy: c('loop/timers-eddy.c', { args: [mode] }),
  peers: {
    libuv: c('loop/timers-libuv.c', { args: [mode] }),
    libev: c('loop/timers-libev.c', { args: [mode] }),
  },
});

/** @type {(name: string, count: number) => Omit<Row, 'work'>} */
const againstLibuv = (name, count) => ({
  name,
  unit: 'ns',
  args: [count],
  eddy: c(`loop/${name}-eddy.c`),
  peers: { libuv: c(`loop/${name}-libuv.c`) },
});

/** @import { Row } from '../harness/measure.mjs' */
/** @type {Row[]} */
export default [
  { ...againstLibuv('turn', 1_000_000), work: 'chained immediates', target: 8 },
  { ...timers('churn'), name: 'timer-churn', work: '1M timers started and stopped' },
  { ...timers('fire'), name: 'timer-fire', work: 'CPU to fire 1M timers' },
  { ...againstLibuv('pool', 500_000), work: 'no-op work, 64 in flight', target: 2 },
  { ...againstLibuv('post', 5_000_000), work: 'posts from another thread', target: 2 },
];
