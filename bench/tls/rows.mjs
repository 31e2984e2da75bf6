import assert from 'node:assert/strict';
import { join } from 'node:path';
import { c, command, node, root } from '../harness/programs.mjs';

const BYTES = 1e9;
const receive = c('tls/receive.c');
const makeCertificates = command([join(root, 'tests/web/make-certificates'), '.'], {
  needs: ['apt:openssl'],
});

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
    async setup(trial) {
      await trial.run(makeCertificates);
      return join(trial.folder, 'self-signed.pem');
    },
    async measure(trial, program, { shared: pem }) {
      const sender = trial.start(program, [pem, BYTES]);
      const port = await sender.line();
      const before = sender.cpu();
      assert.equal((await trial.run(receive, [pem, port])).figure, BYTES);
      return (sender.cpu() - before) / 1e6;
    },
  },
];
