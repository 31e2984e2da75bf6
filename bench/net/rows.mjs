import { c } from '../harness/programs.mjs';

const messagesLoad = c('net/messages-load.c');
const udpLoad = c('net/udp-load.c');
const latencyLoad = c('net/latency-load.c');

/**
 * @param {{size: number, connections: number, messages: number, waves: number}} shape
 * @returns {Omit<Row, 'name' | 'work'>}
 */
const wholeMessages = ({ size, connections, messages, waves }) => ({
  unit: 'µs',
  target: 1,
  eddy: c('net/messages-eddy.c'),
  peers: { libuv: c('net/messages-libuv.c') },
  uses: [messagesLoad],
  async measure(trial, program) {
    const port = await trial.freePort();
    const server = trial.start(program, [port, size]);
    await server.listening(port);
    const args = [port, Number(server.child.pid), size, connections, messages, waves];
    return (await trial.run(messagesLoad, args)).figure / 1000;
  },
});

/** @type {(sockets: number) => Omit<Row, 'name' | 'work'>} */
const datagrams = (sockets) => ({
  unit: 'ns',
  target: 1,
  eddy: c('net/udp-eddy.c'),
  peers: { libuv: c('net/udp-libuv.c') },
  uses: [udpLoad],
  async measure(trial, program) {
    const server = trial.start(program);
    const port = await server.line();
    return (await trial.run(udpLoad, [port, Number(server.child.pid), 2000, sockets])).figure;
  },
});

/** @import { Row } from '../harness/measure.mjs' */
/** @type {Row[]} */
export default [
  {
    name: 'echo-large',
    work: 'server CPU a 1 MiB message, read whole and sent back',
    ...wholeMessages({ size: 1 << 20, connections: 4, messages: 200, waves: 1 }),
  },
  {
    name: 'echo-churn',
    work: 'server CPU to accept, echo once and close, 32 at once',
    ...wholeMessages({ size: 64, connections: 32, messages: 1, waves: 150 }),
  },
  {
    name: 'echo-p99',
    work: 'p99 delay of an echo at 10,000 a second, in the median 100 ms',
    unit: 'µs',
    target: 1,
    eddy: c('echo/server-eddy.c'),
    peers: { libuv: c('echo/server-libuv.c') },
    uses: [latencyLoad],
    async measure(trial, program) {
      const port = await trial.freePort();
      const server = trial.start(program, [port, 1]);
      await server.listening(port);
      const args = [port, 100, 10_000, 11_000, Number(server.child.pid)];
      return (await trial.run(latencyLoad, args)).figure / 1000;
    },
  },
  { name: 'udp', work: 'server CPU a 64-byte datagram echoed, 64 in flight from 16 peers', ...datagrams(16) },
  { name: 'udp-one-peer', work: 'the same from one peer', ...datagrams(1) },
];
