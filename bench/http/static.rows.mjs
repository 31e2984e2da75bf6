import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bun, c, command } from '../harness/programs.mjs';
import { load, serverCpu } from './load.mjs';

const CONNECTIONS = 64;
const PAGE = Array.from({ length: 1000 }, (_, line) => `${line}`.padEnd(9, '.') + '\n').join('');

/** @param {string} SENDFILE */
const nginx = (SENDFILE) =>
  command([join(import.meta.dirname, 'static-nginx')], { needs: ['apt:nginx'], env: { SENDFILE } });

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'http-static',
    work: 'server CPU a cached 10 kB file, 64 connections',
    unit: 'ns',
    target: 1.2,
    eddy: c('http/static-eddy.c'),
    peers: {
      nginx: nginx('on'),
      'nginx, copying': nginx('off'),
      Bun: bun('http/static-bun.mjs'),
      'Bun, preloaded': bun('http/static-bun.mjs', { env: { PRELOAD: '1' } }),
    },
    uses: [load],
    measure(trial, program) {
      mkdirSync(join(trial.folder, 'public'));
      writeFileSync(join(trial.folder, 'public/page.html'), PAGE);
      return serverCpu(trial, program, 30_000, async (port, requests) => {
        return (await trial.run(load, [port, CONNECTIONS, requests, 1, '/page.html', PAGE])).figure;
      });
    },
  },
];
