import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { compareScripts, eddy, run } from './harness.mjs';

const HOST = '127.0.0.1';
const certificates = path.join(path.dirname(eddy), 'tests', 'certificates');
process.env.CERTIFICATES = certificates;

compareScripts('net');

/** Runs a server, given as an expression, until the test ends. Gives its port. */
async function serve(t, command, expression) {
  const script = `const server = ${expression};
    server.listen(0, '${HOST}', () => console.log(String(server.address().port)));`;
  const child = spawn(command, ['-e', script], { stdio: ['ignore', 'pipe', 'inherit'] });
  t.after(() => child.kill('SIGKILL'));
  return { port: Number((await once(child.stdout, 'data'))[0]), pid: child.pid };
}

const HTTPS_ECHO = `require('https').createServer(
  { cert: pem = require('fs').readFileSync('${certificates}/server.pem'), key: pem },
  (request, response) => request.pipe(response))`;

test('curl uploads to and downloads from an HTTPS server', async (t) => {
  const { port } = await serve(t, eddy, HTTPS_ECHO);
  const input = '0123456789'.repeat(200_000);
  const url = `https://${HOST}:${port}/`;
  const args = ['-q', '-sS', '--noproxy', '*', '--cacert', `${certificates}/authority.crt`];
  const { stdout, stderr } = await run('curl', [...args, '--data-binary', '@-', url, url], {
    input,
  });
  assert.ok(stdout === input + input, stderr);
});

test("https and fetch talk to Node's server, and check its certificate", async (t) => {
  const { port } = await serve(t, process.execPath, HTTPS_ECHO);
  const script = `const url = 'https://${HOST}:${port}/', options = { method: 'POST', body: 'b' };
    const print = (value) => console.log(String(value));
    require('https').request(url, options, (response) => response.on('data', print))
      .on('error', (error) => print(error.code))
      .on('close', () => fetch(url, options).then((response) => response.text(), (error) => error.message).then(print))
      .end('a');`;
  const trusting = await run(eddy, ['-e', script], {
    env: { NODE_EXTRA_CA_CERTS: `${certificates}/authority.crt` },
  });
  assert.equal(trusting.stdout, 'a\nb\n', trusting.stderr);
  for (const extra of [`${certificates}/self-signed.crt`, '/dev/null']) {
    const env = { SSL_CERT_FILE: `${certificates}/authority.crt`, NODE_EXTRA_CA_CERTS: extra };
    const both = await run(eddy, ['-e', script], { env });
    assert.equal(both.stdout, 'a\nb\n', both.stderr);
  }
  const wary = await run(eddy, ['-e', script]);
  assert.match(wary.stdout, /^UNABLE_TO_VERIFY_LEAF_SIGNATURE\nfetch failed\n$/, wary.stderr);
});

test('fetch trusts whom Node does after a redirect from http to https', async (t) => {
  const secure = await serve(t, process.execPath, HTTPS_ECHO);
  const moving = `require('http').createServer((_, response) =>
    response.writeHead(307, { location: 'https://${HOST}:${secure.port}/' }).end())`;
  const { port } = await serve(t, process.execPath, moving);
  const script = `fetch('http://${HOST}:${port}/', { method: 'POST', body: 'b' })
    .then((response) => response.text(), (error) => error.message).then(console.log)`;
  for (const [env, stdout, warns] of [
    [{ NODE_EXTRA_CA_CERTS: `${certificates}/authority.crt` }, 'b\n', false],
    [{ NODE_TLS_REJECT_UNAUTHORIZED: '0' }, 'b\n', true],
    [{}, 'fetch failed\n', false],
  ]) {
    for (const command of [process.execPath, eddy]) {
      const outcome = await run(command, ['-e', script], { env });
      assert.equal(outcome.stdout, stdout, outcome.stderr);
      assert.equal(outcome.stderr.includes('insecure'), warns);
    }
  }
});

test("a client's handshake has a time limit", async () => {
  const script = `const server = require('net').createServer(() => {}).listen(0, '${HOST}', () =>
    require('tls').connect({ ...server.address(), host: '${HOST}', handshakeTimeout: 20 })
      .on('error', (error) => (console.log(error.code), process.exit())));`;
  assert.equal((await run(eddy, ['-e', script])).stdout, 'ERR_TLS_HANDSHAKE_TIMEOUT\n');
});

test('an option or function that eddy lacks is named', async () => {
  for (const [code, name] of [
    ["require('http').createServer({ insecureHTTPParser: true })", 'insecureHTTPParser'],
    ["require('tls').createSecureContext({ pfx: 'x' })", 'pfx'],
    ["require('dns').resolveMx('localhost', () => {})", 'resolveMx'],
    ["require('http2').createServer()", 'http2.createServer'],
    ["new Request('http://localhost/', { dispatcher: {} })", 'dispatcher'],
  ]) {
    assert.match((await run(eddy, ['-e', code])).stderr, new RegExp(`does not support .*${name}`));
  }
});

test('a header that changes after it was set is checked again', async () => {
  const script = `const response = new (require('http').ServerResponse)({}), values = ['a'];
    response.setHeader('A', values);
    values.push('b\\r\\nInjected: yes');
    response.end();`;
  assert.match((await run(eddy, ['-e', script])).stderr, /ERR_INVALID_CHAR/);
});

test('a listener that throws does not cost the parser its place', async (t) => {
  const { port } = await serve(
    t,
    eddy,
    `require('http').createServer((request, response) => {
      response.end(request.url);
      process.once('uncaughtException', () => {});
      throw new Error('survived');
    })`,
  );
  const socket = net.connect(port, HOST);
  socket.write(
    'PUT /first HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nhi' +
      'GET /second HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n',
  );
  assert.match(await text(socket), /\/first.*\/second$/s);
});

test('XMLHttpRequest reports its states, a timeout and an abort', async (t) => {
  const server = http.createServer((request, response) => {
    if (request.method === 'POST') request.pipe(response.setHeader('X-Seen', request.headers.x));
  });
  await once(server.listen(0, HOST), 'listening');
  t.after(() => server.close().closeAllConnections());
  const script = `const send = (method, settings, then) => new Promise((resolve) => {
      const request = Object.assign(new XMLHttpRequest(), settings), seen = [];
      request.onreadystatechange = () => seen.push(request.readyState);
      for (const type of ['loadstart', 'load', 'error', 'timeout', 'abort'])
        request.addEventListener(type, () => seen.push(type));
      request.onloadend = () => resolve(console.log(
        seen.join(), request.status, request.getResponseHeader('x-seen'), request.response));
      request.open(method, 'http://${HOST}:${server.address().port}/');
      request.setRequestHeader('X', 'yes');
      request.send('[7]');
      then?.(request);
    });
    send('POST', { responseType: 'json' })
      .then(() => send('GET', { timeout: 10 }))
      .then(() => send('GET', {}, (request) => request.abort()));`;
  const { stdout, stderr } = await run(eddy, ['run', '--profile', 'browser', '-e', script]);
  const expected = [
    '1,loadstart,2,3,4,load 200 yes [ 7 ]',
    '1,loadstart,4,timeout 0 null ',
    '1,loadstart,4,abort 0 null ',
  ];
  assert.equal(stdout, `${expected.join('\n')}\n`, stderr);
});

const BATCH = 100;

/** Sends `count` requests, a batch to each new connection, every other one with a body. */
async function flood(port, count) {
  const pair =
    'GET / HTTP/1.1\r\nHost: h\r\n\r\nPUT / HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nhi';
  for (let sent = 0; sent < count; sent += BATCH) {
    const socket = net.connect(port, HOST);
    socket.write(pair.repeat(BATCH / 2));
    let received = '';
    for await (const chunk of socket) {
      if ((received += chunk).split('<done>').length > BATCH) break;
    }
    assert.equal(received.split('200 OK').length - 1, BATCH);
  }
}

// A sanitizer holds on to freed memory.
const sanitized = Boolean(process.env.EDDY_SANITIZE);

test("a server's memory is flat", { skip: sanitized }, async (t) => {
  const requests = Number(process.env.EDDY_TEST_REQUESTS ?? 60_000);
  const { port, pid } = await serve(
    t,
    eddy,
    `require('http').createServer((request, response) => {
      response.setHeader('Seen', request.headers.host);
      if (request.method === 'GET') response.end('<done>');
      else request.resume().on('end', () => response.end('<done>'));
    })`,
  );
  const peakKib = () =>
    Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
  await flood(port, 20_000);
  const warm = peakKib();
  await flood(port, requests);
  t.diagnostic(`${warm} KiB when warm, and ${peakKib()} KiB after ${requests} more requests`);
  assert.ok(peakKib() - warm < 1024);
});
