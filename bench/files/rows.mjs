import { c, node } from '../harness/programs.mjs';

/** @param {string} file On its pool, and on a ring that a kernel thread polls, which is optional. */
const libuv = (file) => ({
  libuv: c(file),
  'libuv, io_uring': c(file, { env: { UV_USE_IO_URING: '1' } }),
});

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'file-read',
    work: 'cached 4 KiB reads, one at a time',
    unit: 'ns',
    target: 8,
    args: [20_000],
    eddy: c('files/read-eddy.c'),
    peers: libuv('files/read-libuv.c'),
  },
  {
    name: 'file-small',
    work: 'open, read, close; 64 in flight',
    unit: 'ns',
    target: 2,
    args: [80_000],
    eddy: c('files/small-eddy.c'),
    peers: libuv('files/small-libuv.c'),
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
