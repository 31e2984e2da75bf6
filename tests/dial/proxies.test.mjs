// The client through real proxies: tinyproxy, the same behind TLS, and microsocks.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import os from 'node:os';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { promisify } from 'node:util';
import { WebSocketServer } from 'ws';

const tests = `${process.env.EDDY_BUILD}/tests`;
const AUTHORITY = `${tests}/certificates/authority.crt`;
const folder = fs.mkdtempSync(`${os.tmpdir()}/eddy-proxies-`);
const children = [];
after(() => {
  for (const child of children) child.kill('SIGKILL');
  fs.rmSync(folder, { recursive: true });
});

function identity(name) {
  const pem = fs.readFileSync(`${tests}/certificates/${name}.pem`);
  return { cert: pem, key: pem, requestCert: true, rejectUnauthorized: false };
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return server.address().port;
}

/** Runs a proxy on a free port, once more if that was taken meanwhile. */
async function start(command, argumentsFor) {
  const probe = net.createServer();
  const port = await listen(probe);
  await once(probe.close(), 'close');
  const child = spawn(command, argumentsFor(port), { stdio: 'ignore' });
  children.push(child);
  await once(child, 'spawn');
  child.unref();
  while (child.exitCode === null) {
    const socket = net.connect(port, '127.0.0.1');
    const [failed] = await once(socket, 'connect').catch(() => [true]);
    socket.destroy();
    if (!failed) return port;
    await sleep(10);
  }
  assert.ok(children.length < 10, `${command} does not start`);
  return start(command, argumentsFor);
}

async function get(url, proxy, { authorities = [AUTHORITY], env } = {}) {
  const options = { env: { ...process.env, ...env } };
  const args = [url, proxy, ...authorities];
  return (await promisify(execFile)(`${tests}/dial-get-program`, args, options)).stdout;
}

function answer({ url, headers, socket }, response) {
  const client = socket.getPeerCertificate?.().subject?.CN;
  response.end([url, headers['proxy-authorization'], client].filter(Boolean).join(' '));
}

function withEcho(server) {
  new WebSocketServer({ server }).on('connection', (socket) =>
    socket.on('message', (data, binary) => socket.send(data, { binary })),
  );
  return server;
}

const TARGET = '/a%2fb?c=%7E';
const plain = `http://localhost:${await listen(withEcho(http.createServer(answer)))}${TARGET}`;
const secure = `https://localhost:${await listen(withEcho(https.createServer(identity('server'), answer)))}${TARGET}`;
const hangingUp = await listen(net.createServer((socket) => socket.destroy()));

const tinyproxy = await start('tinyproxy', (port) => {
  fs.writeFileSync(`${folder}/conf`, `Port ${port}\nListen 127.0.0.1\nBasicAuth me secret\n`);
  return ['-d', '-c', `${folder}/conf`];
});
const microsocks = await start('microsocks', (port) =>
  ['-i', '127.0.0.1', '-p', port, '-u', 'me', '-P', 'p@ss:/'].map(String),
);

const shownToProxy = [];
function tlsFront(name) {
  return listen(
    tls.createServer(identity(name), (client) => {
      shownToProxy.push(client.getPeerCertificate().subject?.CN);
      const proxy = net.connect(tinyproxy, '127.0.0.1');
      for (const socket of [client, proxy]) socket.on('error', () => {}).unref();
      client.pipe(proxy).pipe(client);
    }),
  );
}
const front = `https://me:secret@localhost:${await tlsFront('server')}`;
const stranger = `https://me:secret@localhost:${await tlsFront('self-signed')}`;

for (const proxy of [
  `me:secret@127.0.0.1:${tinyproxy}`,
  front,
  `socks5://me:p%40ss%3A%2F@127.0.0.1:${microsocks}`,
  `socks5h://me:p%40ss%3A%2F@127.0.0.1:${microsocks}`,
]) {
  // microsocks tries only the first address of a name, which may be of IPv6.
  const near = (url) => (proxy.startsWith('socks5h') ? url.replace('localhost', '127.0.0.1') : url);

  test(`WebSockets pass ${proxy.replace(/:\d+$/, '')}`, async () => {
    const talk = (url, way) =>
      promisify(execFile)(`${tests}/fetch-websocket-program`, [near(url).replace('http', 'ws'), way]);
    for (const url of [plain, secure]) {
      assert.equal((await talk(url, proxy)).stdout, 'v2 4001\n');
      await assert.rejects(talk(url, proxy.replace('me:', 'you:')), /EACCES/);
    }
  });

  test(`requests pass ${proxy.replace(/:\d+$/, '')}`, async () => {
    assert.equal(await get(near(plain), proxy), `200 ${TARGET}`);
    assert.equal(await get(near(secure), proxy), `200 ${TARGET} client`);
    assert.equal(await get(near(secure), proxy.replace('me:', 'you:')), 'EACCES');
    assert.equal(await get(near(secure), proxy, { authorities: [] }), 'EKEYREJECTED');
  });
}

test('a proxy that hangs up fails the request', async () => {
  for (const scheme of ['http', 'https', 'socks5'])
    assert.match(await get(secure, `${scheme}://127.0.0.1:${hangingUp}`), /^(ECONNRESET|EPIPE)$/);
});

test('an https proxy is verified, and sees no certificate of ours', async () => {
  assert.equal(await get(secure, stranger), 'EKEYREJECTED');
  const env = { SSL_CERT_FILE: `${tests}/certificates/self-signed.crt` };
  assert.equal(await get(secure, stranger, { env }), `200 ${TARGET} client`);
  assert.deepEqual([...new Set(shownToProxy)], [undefined]);
});
