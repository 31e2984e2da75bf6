import assert from 'node:assert/strict';
import { join } from 'node:path';
import { c, command, go, node, root } from '../harness/programs.mjs';

const BYTES = 1e9;
const receive = c('tls/receive.c');
const greetLoad = c('tls/greet-load.c');
const makeCertificates = command([join(root, 'tests/web/make-certificates'), '.'], {
  needs: ['apt:openssl'],
});

/** @param {import('../harness/trial.mjs').Trial} trial */
async function setup(trial) {
  await trial.run(makeCertificates);
  return join(trial.folder, 'self-signed.pem');
}

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'tls-stream',
    work: 'CPU to send 1 GB over TLS',
    unit: 'ms',
    target: 1.3,
    eddy: c('tls/send-eddy.c'),
    peers: { node: node('tls/send-node.mjs') },
    uses: [receive, makeCertificates],
    setup,
    async measure(trial, program, { shared: pem }) {
      const sender = trial.start(program, [pem, BYTES]);
      const port = await sender.line();
      const before = sender.cpu();
      assert.equal((await trial.run(receive, [pem, port])).figure, BYTES);
      return (sender.cpu() - before) / 1e6;
    },
  },
  {
    name: 'tls-handshake',
    work: 'server CPU a full TLS 1.3 handshake, X25519 and P-256',
    unit: 'µs',
    target: 1,
    eddy: c('tls/greet-eddy.c'),
    peers: { Go: go('tls/greet.go', { env: { GOMAXPROCS: '1' } }), node: node('tls/greet-node.mjs') },
    uses: [greetLoad, makeCertificates],
    setup,
    async measure(trial, program, { shared: pem }) {
      const server = trial.start(program, [pem]);
      const port = await server.line();
      return (await trial.run(greetLoad, [port, Number(server.child.pid), 150])).figure / 1000;
    },
  },
];
