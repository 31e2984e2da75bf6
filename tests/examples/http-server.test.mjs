// The example server against curl, Node's clients and raw bytes, plain and over TLS.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { createInterface } from 'node:readline';
import { buffer, text } from 'node:stream/consumers';
import test from 'node:test';
import tls from 'node:tls';
import { promisify } from 'node:util';

const program = `${process.env.EDDY_BUILD}/examples/http-server`;
const certificates = `${process.env.EDDY_BUILD}/tests/certificates`;
const body = randomBytes(900_000);
const GET = 'GET / HTTP/1.1\r\nHost: a\r\n';

const malformed = (start) => ({
  'a length and chunked': `${start}Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n`,
  'two lengths': `${start}Content-Length: 1\r\nContent-Length: 2\r\n\r\nab`,
  'a bare CR in a header': `${start}A: b\rC: d\r\n\r\n`,
  'a bare CR in the blank line': `${start}\rX${GET}\r\n`,
  'a space before a colon': `${start}Content-Length : 0\r\n\r\n`,
  'a bad chunk size': `${start}Transfer-Encoding: chunked\r\n\r\n1\r\na\r\nzz\r\nb\r\n0\r\n\r\n`,
  'no Host': `${start.replace('Host: a\r\n', '')}\r\n`,
  'a 4 MiB header': `${start}A: ${'a'.repeat(4 << 20)}\r\n\r\n`,
});

async function serve(t, secure) {
  const child = spawn(program, ['0', ...(secure ? [`${certificates}/server.pem`] : [])]);
  t.after(() => child.kill('SIGKILL'));
  const errors = text(child.stderr);
  const [address] = await once(createInterface({ input: child.stdout }), 'line');
  const [host, port] = address.split(':');
  const place = { host, port: Number(port), ca: readFileSync(`${certificates}/authority.crt`) };
  const url = `${secure ? 'https' : 'http'}://${address}`;

  function curl(path, args, input) {
    const common = ['-qsSv', '--http1.1', '--noproxy', '*', '--cacert', `${certificates}/authority.crt`];
    const run = promisify(execFile)('curl', [...common, ...args, url + path], {
      encoding: 'buffer',
    });
    run.child.stdin.end(input);
    return run;
  }

  const exchange = (bytes) => text((secure ? tls : net).connect(place).end(bytes));

  await t.test('curl gets the greeting, and its head alone', async () => {
    assert.equal(String((await curl('/', [])).stdout), 'Hello from eddy\n');
    const head = String((await curl('/', ['-I'])).stdout);
    assert.match(head, /^HTTP\/1.1 200 OK\r\n[^]*Content-Length: 16\r\n\r\n$/);
    const date = /Date: (.*)/.exec(head)[1];
    assert.equal(new Date(date).toUTCString(), date);
  });

  for (const header of ['Expect:', 'Transfer-Encoding: chunked', 'Expect: 100-continue'])
    await t.test(`curl has 900 kB echoed with "${header}"`, async () => {
      const { stdout, stderr } = await curl('/echo', ['-H', header, '--data-binary', '@-'], body);
      assert.ok(stdout.equals(body));
      if (header.includes('100')) assert.match(String(stderr), /< HTTP\/1.1 100 Continue/);
    });

  await t.test('node has 900 kB echoed in three ways on one connection', async () => {
    const client = secure ? https : http;
    const agent = new client.Agent({ keepAlive: true, maxSockets: 1 });
    const sockets = new Set();
    for (const headers of [{ 'Content-Length': body.length }, {}, { Expect: '100-continue' }]) {
      const request = client.request({ ...place, agent, headers, method: 'POST', path: '/echo' });
      if (headers.Expect) await once(request, 'continue');
      request.write(body.subarray(0, 1234));
      request.end(body.subarray(1234));
      const [response] = await once(request, 'response');
      sockets.add(response.socket);
      assert.ok((await buffer(response)).equals(body));
    }
    assert.equal(sockets.size, 1);
    agent.destroy();
  });

  await t.test('300 pipelined requests are answered in order', async () => {
    const marks = Array.from({ length: 300 }, (_, index) => `<${index}>`);
    const post = (mark) =>
      `POST /echo HTTP/1.1\r\nHost: a\r\nContent-Length: ${mark.length}\r\n\r\n${mark}`;
    assert.deepEqual((await exchange(marks.map(post).join(''))).match(/<\d+>/g), marks);
  });

  for (const start of [GET, 'POST /echo HTTP/1.1\r\nHost: a\r\n'])
    for (const [name, request] of Object.entries(malformed(start)))
      await t.test(`a ${start.split(' ')[0]} with ${name} is refused`, async () => {
        const answers = (await exchange(request + `${GET}\r\n`)).match(/HTTP\/1.1 \d+/g);
        assert.deepEqual(answers, [`HTTP/1.1 ${name.includes('MiB') ? 431 : 400}`]);
        assert.match(await exchange(`${GET}\r\n`), /^HTTP\/1.1 200/);
      });

  if (secure)
    await t.test('ALPN picks HTTP/2, and sessions resume', async () => {
      const first = tls.connect({ ...place, ALPNProtocols: ['h2', 'http/1.1'] }).resume();
      const [session] = await once(first, 'session');
      assert.equal(first.alpnProtocol, 'h2');
      const second = tls.connect({ ...place, session });
      await once(second, 'secureConnect');
      assert.ok(second.isSessionReused());
      first.destroy();
      second.destroy();
    });

  child.kill();
  assert.deepEqual(await once(child, 'exit'), [0, null]);
  assert.equal(await errors, '');
}

const options = { skip: !existsSync(program) && 'libeddy-web is not built' };
test('plain', options, (t) => serve(t, false));
test('over TLS', options, (t) => serve(t, true));
