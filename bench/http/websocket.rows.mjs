import { bun, c, node } from '../harness/programs.mjs';

/** @import { Row } from '../harness/measure.mjs' */

const load = c('http/websocket-load.c');

/**
 * Measures the server's nanoseconds of CPU for a message that it sends, after a warm-up.
 * @param {{connections: number, burst: number, rounds: number}} work
 * @returns {Omit<Row, 'name' | 'work'>}
 */
const cpuPerMessage = ({ connections, burst, rounds }) => ({
  unit: 'ns',
  eddy: c('http/websocket-eddy.c'),
  peers: {
    Bun: bun('http/websocket-bun.mjs'),
    ws: node('http/websocket-ws.mjs', { needs: ['npm:bench'] }),
  },
  uses: [load],
  async measure(trial, program) {
    const port = await trial.freePort();
    const server = trial.start(program, [port]);
    await server.listening(port);
    const clients = trial.start(load, [port, connections, burst, rounds]);
    const run = async () => {
      clients.child.stdin?.write('\n');
      return Number(await clients.line());
    };
    await run();
    const before = server.cpu();
    const messages = (await run()) + (await run());
    return (server.cpu() - before) / messages;
  },
});

/** @type {Row[]} */
export default [
  {
    name: 'ws-echo',
    work: 'server CPU a 64-byte message, 100 connections',
    target: 1.1,
    ...cpuPerMessage({ connections: 100, burst: 1, rounds: 200 }),
  },
  {
    name: 'ws-broadcast',
    work: 'server CPU a delivery, 1,000 subscribers, in bursts of 10',
    target: 1.5,
    ...cpuPerMessage({ connections: 1000, burst: 10, rounds: 15 }),
  },
];
