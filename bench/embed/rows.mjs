import { c } from '../harness/programs.mjs';

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'embed-wake',
    work: "p99 from a byte's arrival to its callback on the host's thread",
    unit: 'ns',
    target: 1.5,
    args: [3000],
    eddy: c('embed/wake-eddy.c'),
    peers: { 'libuv behind a polling thread': c('embed/wake-libuv.c') },
  },
];
