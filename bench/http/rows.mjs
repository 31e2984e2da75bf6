import { join } from 'node:path';
import { bun, c, command, node } from '../harness/programs.mjs';
import { cpuPerRequest, load } from './load.mjs';

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'http',
    work: 'server CPU a small response, 64 connections',
    unit: 'ns',
    target: 1.5,
    eddy: c('http/server-eddy.c'),
    peers: {
      Bun: bun('http/server-bun.mjs'),
      nginx: command([join(import.meta.dirname, 'server-nginx')], { needs: ['apt:nginx'] }),
      node: node('http/server-node.mjs'),
    },
    uses: [load],
    measure: cpuPerRequest,
  },
];
