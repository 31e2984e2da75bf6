// Starts an example that listens on a port, and connects to it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export async function connect(port) {
  const socket = net.connect({ port, host: '127.0.0.1', allowHalfOpen: true });
  await once(socket, 'connect');
  return socket;
}

export async function until(condition) {
  while (!(await condition())) await sleep(10);
}

export async function freePort() {
  const probe = net.createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

export async function startExample(t, name, { descriptors = 'hard' } = {}) {
  const port = await freePort();
  const program = `${process.env.EDDY_BUILD}/examples/${name}`;
  const script = `ulimit -Sn ${descriptors} && exec "$0" "$1"`;
  const child = spawn('bash', ['-c', script, program, port], { stdio: ['ignore', 'ignore', 'pipe'] });
  t.after(() => child.kill());
  const proc = (file) => readFileSync(`/proc/${child.pid}/${file}`, 'utf8');
  const server = {
    port,
    errors: '',
    descriptors: () => readdirSync(`/proc/${child.pid}/fd`).length,
    peakBytes: () => 1024 * Number(/VmHWM:\s*(\d+)/.exec(proc('status'))[1]),
    cpuMs: () => Number(proc('schedstat').split(' ')[0]) / 1e6,
  };
  child.stderr.on('data', (text) => (server.errors += text));
  // A trial connection would count as a client, so look in the kernel's table.
  const listening = `0100007F:${port.toString(16).toUpperCase().padStart(4, '0')} 00000000:0000 0A`;
  await until(() => proc('net/tcp').includes(listening));
  return server;
}
