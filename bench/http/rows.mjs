import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { bun, c, command, go, node } from '../harness/programs.mjs';
import { cpuPerRequest, load, serverCpu } from './load.mjs';

/** @import { Program } from '../harness/programs.mjs' */
/** @import { Trial } from '../harness/trial.mjs' */

const IDLE_CONNECTIONS = 10_000;
const eddy = c('http/server-eddy.c');
const Bun = bun('http/server-bun.mjs');
const h2load = command(['h2load'], { needs: ['apt:nghttp2-client'] });

/** @param {Record<string, string>} [env] */
const nginx = (env) =>
  command([join(import.meta.dirname, 'server-nginx')], { env, needs: ['apt:nginx'] });

/**
 * Returns the server's peak memory in MB, with connections that have each had one response.
 * @param {Trial} trial
 * @param {Program} program
 */
async function idleMemory(trial, program) {
  const port = await trial.freePort();
  const server = trial.start(program, [port]);
  await server.listening(port);
  /** @type {import('node:net').Socket[]} */
  const sockets = [];
  async function open() {
    const socket = connect(port, '127.0.0.1');
    sockets.push(socket);
    socket.write('GET / HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n');
    assert.match(String(await once(socket, 'data')), /Hello, World!$/);
  }
  try {
    while (sockets.length < IDLE_CONNECTIONS) await Promise.all(Array.from({ length: 100 }, open));
    assert(sockets.every((socket) => socket.readyState === 'open'));
    return server.peakMemory() / 1e6;
  } finally {
    // A reset leaves no port waiting, which the next trial would need.
    for (const socket of sockets) socket.resetAndDestroy();
  }
}

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'http',
    work: 'server CPU a small response, 64 connections',
    unit: 'ns',
    target: 1.5,
    eddy,
    peers: { Bun, nginx: nginx(), node: node('http/server-node.mjs') },
    uses: [load],
    measure: cpuPerRequest,
  },
  {
    name: 'http-pipelined',
    work: 'server CPU a small response, 16 pipelined',
    unit: 'ns',
    target: 6,
    eddy,
    peers: { Bun, nginx: nginx() },
    uses: [load],
    measure: (trial, program) =>
      serverCpu(trial, program, 160_000, async (port, requests) => {
        return (await trial.run(load, [port, 64, requests, 16])).figure;
      }),
  },
  {
    name: 'http-idle',
    work: 'memory with 10,000 idle connections',
    unit: 'MB',
    target: 1,
    eddy,
    // nginx closes idle connections once less than a sixteenth of its limit is free.
    peers: { nginx: nginx({ CONNECTIONS: '10700' }) },
    measure: idleMemory,
  },
  {
    name: 'http2',
    work: 'server CPU a small response, 100 streams a connection',
    unit: 'ns',
    target: 1.5,
    eddy,
    peers: {
      nginx: nginx({ PROTOCOL: 'http2' }),
      Go: go('http/http2.go'),
      node: node('http/http2-node.mjs'),
    },
    uses: [h2load],
    measure: (trial, program) =>
      serverCpu(trial, program, 80_000, async (port, requests) => {
        const url = `http://127.0.0.1:${port}/`;
        const { output } = await trial.run(h2load, ['-c4', '-m100', `-n${requests}`, url]);
        assert.match(output, new RegExp(`${requests} 2xx[^]*\\(${13 * requests}\\) data`));
        return requests;
      }),
  },
];
