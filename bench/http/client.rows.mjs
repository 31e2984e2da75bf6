import { bun, c, go } from '../harness/programs.mjs';

const server = c('http/server-eddy.c');

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'http-client',
    work: 'client CPU a small GET, 16 at once on kept connections',
    unit: 'ns',
    target: 1,
    eddy: c('http/client-eddy.c'),
    peers: { Bun: bun('http/client.mjs'), Go: go('http/client.go', { env: { GOMAXPROCS: '1' } }) },
    uses: [server],
    async measure(trial, program) {
      const port = await trial.freePort();
      await trial.start(server, [port]).listening(port);
      // With fewer requests, Bun would still be compiling.
      return (await trial.run(program, [`http://127.0.0.1:${port}/`, 16, 20_000])).figure;
    },
  },
];
