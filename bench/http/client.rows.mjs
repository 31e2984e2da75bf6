import { join } from 'node:path';
import { bun, c, command, go, root } from '../harness/programs.mjs';

const server = c('http/server-eddy.c');
const secureServer = c('http/server-tls.c');
const makeCertificates = command([join(root, 'tests/web/make-certificates'), '.'], {
  needs: ['apt:openssl'],
});

const clients = {
  eddy: c('http/client-eddy.c'),
  peers: { Bun: bun('http/client.mjs'), Go: go('http/client.go', { env: { GOMAXPROCS: '1' } }) },
};

// With fewer requests, Bun would still be compiling.
const LOAD = [16, 20_000];

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'http-client',
    work: 'client CPU a small GET, 16 at once on kept connections',
    unit: 'ns',
    target: 2,
    ...clients,
    uses: [server],
    async measure(trial, program) {
      const port = await trial.freePort();
      await trial.start(server, [port]).listening(port);
      return (await trial.run(program, [`http://127.0.0.1:${port}/`, ...LOAD])).figure;
    },
  },
  {
    name: 'https-client',
    work: 'client CPU a small GET over TLS 1.3, 16 at once on kept connections',
    unit: 'ns',
    target: 1.5,
    ...clients,
    uses: [secureServer, makeCertificates],
    async setup(trial) {
      await trial.run(makeCertificates);
      return trial.folder;
    },
    async measure(trial, program, { shared: folder }) {
      const port = await trial.freePort();
      await trial.start(secureServer, [port, join(folder, 'server.pem')]).listening(port);
      const authority = join(folder, 'authority.crt');
      const env = { ...program.env, SSL_CERT_FILE: authority, NODE_EXTRA_CA_CERTS: authority };
      return (await trial.run({ ...program, env }, [`https://127.0.0.1:${port}/`, ...LOAD])).figure;
    },
  },
];
