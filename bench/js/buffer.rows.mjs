import { bun, eddyRun, node } from '../harness/programs.mjs';

const FILE = 'js/buffer.cjs';

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'js-buffer',
    work: '100,000 messages framed, sent as base64 and parsed',
    unit: 'ms',
    args: [100_000],
    eddy: eddyRun(FILE),
    peers: { node: node(FILE), Bun: bun(FILE) },
  },
];
