import { c, go, node } from '../harness/programs.mjs';

const rxjs = { needs: ['npm:bench'] };

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'channel',
    work: 'ping-pong between two tasks, a message',
    unit: 'ns',
    target: 2,
    args: [1_000_000],
    eddy: c('flows/channel-eddy.c'),
    peers: { Go: go('flows/channel.go', { env: { GOMAXPROCS: '1' } }) },
  },
  {
    name: 'channel-threads',
    work: 'a stream between two threads, through a buffer of 1,024',
    unit: 'ns',
    target: 1,
    args: [4_000_000, 1024],
    eddy: c('flows/threads-eddy.c'),
    peers: { Go: go('flows/threads.go', { env: { GOMAXPROCS: '2' } }) },
  },
  {
    name: 'channel-handoff',
    work: 'the same through a buffer of 1, with each side tied to its thread',
    unit: 'ns',
    target: 1,
    args: [30_000, 1, 'tied'],
    eddy: c('flows/threads-eddy.c'),
    peers: { Go: go('flows/threads.go', { env: { GOMAXPROCS: '2' } }) },
  },
  {
    name: 'flow',
    work: '10M items through map, filter, fold',
    unit: 'ns',
    target: 3,
    args: [10_000_000],
    eddy: c('flows/chain-eddy.c'),
    peers: { RxJS: node('flows/chain.mjs', rxjs) },
  },
  {
    name: 'flow-concurrent',
    work: '1M items through a map that waits once, 16 at a time',
    unit: 'ns',
    target: 2,
    args: [1_000_000, 16],
    eddy: c('flows/concurrent-eddy.c'),
    peers: { RxJS: node('flows/concurrent.mjs', rxjs) },
  },
];
