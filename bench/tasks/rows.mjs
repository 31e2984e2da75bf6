import { bun, c, go, node } from '../harness/programs.mjs';

const oneThread = { env: { GOMAXPROCS: '1' } };

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'task-switch',
    work: 'two tasks yielding to each other',
    unit: 'ns',
    target: 2,
    args: [2_000_000],
    eddy: c('tasks/switch-eddy.c'),
    peers: { Go: go('tasks/switch.go', oneThread) },
  },
  {
    name: 'task-spawn',
    work: 'spawn and join',
    unit: 'ns',
    target: 3,
    args: [1_000_000],
    eddy: c('tasks/spawn-eddy.c'),
    peers: { Go: go('tasks/spawn.go', oneThread) },
  },
  {
    name: 'task-cancel',
    work: 'cancel 100,000 parked tasks, and wait for them',
    unit: 'ns',
    target: 1,
    args: [100_000],
    eddy: c('tasks/cancel-eddy.c'),
    peers: { Go: go('tasks/cancel.go') },
  },
  {
    name: 'task-memory',
    work: 'resident bytes a parked task, 1M tasks',
    unit: 'bytes',
    target: 0.6,
    args: [1_000_000],
    eddy: c('tasks/memory-eddy.c'),
    peers: { Go: go('tasks/memory.go') },
  },
  {
    name: 'promise',
    work: '1M-step `then` chain in C',
    unit: 'ns',
    target: 2,
    args: [1_000_000],
    eddy: c('tasks/promise-eddy.c'),
    peers: { node: node('tasks/promise.mjs'), Bun: bun('tasks/promise.mjs') },
  },
];
