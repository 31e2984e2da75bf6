import { c, node } from '../harness/programs.mjs';

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'file-read',
    work: 'cached 4 KiB reads, one at a time',
    unit: 'ns',
    target: 8,
    args: [20_000],
    eddy: c('files/read-eddy.c'),
    peers: { libuv: c('files/read-libuv.c') },
  },
  {
    name: 'file-small',
    work: 'open, read, close; 64 in flight',
    unit: 'ns',
    target: 2,
    args: [80_000],
    eddy: c('files/small-eddy.c'),
    peers: { libuv: c('files/small-libuv.c') },
  },
  {
    name: 'spawn',
    work: 'run `true` 5,000 times, 4 at once',
    unit: 'ns',
    target: 1,
    args: [5000, 4],
    eddy: c('files/spawn-eddy.c'),
    peers: { libuv: c('files/spawn-libuv.c'), node: node('files/spawn.mjs') },
  },
];
