import { eddyRun, node } from '../harness/programs.mjs';
import { cpuPerRequest, load } from '../http/load.mjs';

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'js-http',
    work: 'server CPU a small response from http.createServer, 64 connections',
    unit: 'ns',
    target: 0.6,
    eddy: eddyRun('http/server-node.mjs'),
    peers: { node: node('http/server-node.mjs') },
    uses: [load],
    measure: cpuPerRequest,
  },
];
