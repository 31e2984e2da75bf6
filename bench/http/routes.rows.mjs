import { bun, c, go } from '../harness/programs.mjs';
import { load, serverCpu } from './load.mjs';

const TARGET = '/users/Ren%C3%A9e?greeting=Good+morning%21';
const ANSWER = JSON.stringify({ name: 'Renée', greeting: 'Good morning!' });

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'http-app',
    work: 'server CPU a JSON answer from a path and a query, the last of 50 routes',
    unit: 'ns',
    target: 1.5,
    eddy: c('http/app-eddy.c'),
    peers: { Bun: bun('http/app-bun.mjs'), Go: go('http/app.go') },
    uses: [load],
    measure: (trial, program) =>
      serverCpu(trial, program, 40_000, async (port, requests) => {
        return (await trial.run(load, [port, 64, requests, 1, TARGET, ANSWER])).figure;
      }),
  },
];
