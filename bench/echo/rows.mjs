import { c } from '../harness/programs.mjs';

const load = c('echo/load.c');

/**
 * @param {{connections: number, requests?: number, copies?: number, env?: Record<string, string>}} shape
 * @returns {Omit<Row, 'name' | 'work' | 'target'>}
 */
const echo = ({ connections, requests = 80_000, copies = 1, env }) => ({
  unit: 'ns',
  eddy: c('echo/server-eddy.c', { env }),
  peers: { libuv: c('echo/server-libuv.c') },
  uses: [load],
  async measure(trial, program) {
    const port = await trial.freePort();
    const server = trial.start(program, [port, copies]);
    await server.listening(port);
    const pid = Number(server.child.pid);
    return (await trial.run(load, [port, pid, connections, copies, requests])).figure;
  },
});

/** @import { Row } from '../harness/measure.mjs' */
/** @type {Row[]} */
export default [
  {
    name: 'echo-1',
    work: 'server CPU a 64-byte echo, 1 connection',
    target: 1,
    ...echo({ connections: 1, requests: 15_000 }),
  },
  { name: 'echo-100', work: 'server CPU a 64-byte echo, 100 connections', target: 1.3, ...echo({ connections: 100 }) },
  {
    name: 'echo-5000',
    work: 'server CPU a 64-byte echo, 5,000 connections',
    target: 1.15,
    ...echo({ connections: 5000 }),
  },
  {
    name: 'echo-epoll',
    work: 'echo-100 on the epoll backend',
    target: 1,
    ...echo({ connections: 100, env: { EDDY_BACKEND: 'epoll' } }),
  },
  {
    name: 'small-writes',
    work: 'server CPU a write, 16 separate writes a request',
    target: 1.2,
    ...echo({ connections: 100, copies: 16 }),
  },
];
