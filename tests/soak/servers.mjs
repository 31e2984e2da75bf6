// The loads on the HTTP example, with and without TLS, and on a script's server.
import fs from 'node:fs';
import path from 'node:path';
import tls from 'node:tls';
import { PIPELINED, echo, garble, knock, pipeline, vanish } from './clients.mjs';
import { Gauge } from './gauge.mjs';
import { lineFrom } from './site.mjs';

const DETOURS = ['/fetch', '/request', '/file', '/gzip', '/queue', '/child'];
const ROUNDS_PER_THREAD = 8;

/** Each round has `crowd` of each kind of client at once, and one for each of its detours. */
async function serverLoad(name, child, { crowd, secureContext, detours = () => [] }) {
  const [, port] = await lineFrom(child, /:(\d+)$/);
  const server = { port: Number(port), secureContext };
  const tally = { 'answers checked': 0, 'connections cut': 0 };
  async function round(number) {
    const paths = [...Array(crowd).fill('/echo'), ...detours(number)];
    await Promise.all([
      ...paths.flatMap((each) => [echo(server, each), vanish(server, each)]),
      ...[pipeline, garble, knock].map((client) => client(server)),
    ]);
    tally['answers checked'] += paths.length + PIPELINED + 1;
    tally['connections cut'] += paths.length + 1;
  }
  return { name, port, period: 400, round, tally, gauges: [Gauge.ofProcess(name, child)] };
}

const startExample = (site, ...args) =>
  site.daemon(path.join(site.build, 'examples/http-server'), ['0', ...args]);

export const exampleServer = (site) =>
  serverLoad('HTTP example', startExample(site), { crowd: 12 });

export async function secureExampleServer(site) {
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -out - ' +
    '-subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1';
  const pem = await site.run('openssl', request.split(' '));
  fs.writeFileSync(path.join(site.folder, 'server.pem'), pem);
  const secureContext = tls.createSecureContext({ ca: pem });
  const child = startExample(site, 'server.pem');
  return serverLoad('HTTP example, TLS', child, { crowd: 2, secureContext });
}

export function scriptServer(site, secure, leaks) {
  const script = path.join(import.meta.dirname, 'script-server.mjs');
  const args = [script, `https://127.0.0.1:${secure.port}/echo`, ...(leaks ? ['leak'] : [])];
  const child = site.daemon(site.eddy, args, '', { SSL_CERT_FILE: 'server.pem' });
  const detours = (round) => (round % ROUNDS_PER_THREAD ? DETOURS : [...DETOURS, '/thread']);
  return serverLoad('script server', child, { crowd: 4, detours });
}
