import { availableParallelism } from 'node:os';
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

/** @type {(name: string, ...args: number[]) => Omit<Row, 'work'>} */
const againstLibuv = (name, ...args) => ({
  name,
  unit: 'ns',
  args,
  eddy: c(`loop/${name}-eddy.c`),
  peers: { libuv: c(`loop/${name}-libuv.c`) },
});

/** libuv's pool has four threads unless it is told to have one a core, as eddy's does. */
const poolPeers = {
  libuv: c('loop/pool-libuv.c'),
  'libuv, tuned': c('loop/pool-libuv.c', {
    env: { UV_THREADPOOL_SIZE: String(availableParallelism()) },
  }),
};

/** @import { Row } from '../harness/measure.mjs' */
/** @type {Row[]} */
export default [
  { ...againstLibuv('turn', 1_000_000), work: 'chained immediates', target: 8 },
  { ...timers('churn'), name: 'timer-churn', work: '1M timers started and stopped' },
  { ...timers('fire'), name: 'timer-fire', work: 'CPU to fire 1M timers' },
  {
    ...timers('fire'),
    name: 'timer-trickle',
    work: 'CPU to fire a timer when 25 come due each millisecond',
    target: 1,
    args: [5000],
  },
  {
    ...timers('restart'),
    name: 'timer-restart',
    work: '1M restarts among 100,000 timers of mixed delays, from the time of the turn',
    target: 1,
  },
  {
    ...timers('exact'),
    name: 'timer-exact',
    work: 'the same restarts, each from its own moment',
    target: 1,
  },
  {
    ...againstLibuv('pool', 500_000, 0),
    work: 'no-op work, 64 in flight',
    target: 2,
    peers: poolPeers,
  },
  {
    ...againstLibuv('pool', 40_000, 5000),
    name: 'pool-cpu',
    work: 'computations of some 10 µs, 64 in flight',
    target: 1,
    peers: poolPeers,
  },
  { ...againstLibuv('post', 5_000_000), work: 'posts from another thread', target: 2 },
];
