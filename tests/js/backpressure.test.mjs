// What slow readers and unread uploads cost a script, and that nothing is lost on the way.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { eddy, run } from './harness.mjs';

const pem = path.join(path.dirname(eddy), 'tests', 'certificates', 'server.pem');
// A sanitizer holds on to freed memory.
const measuring = { skip: Boolean(process.env.EDDY_SANITIZE) };

const PRELUDE = `const [net, tls, http, https] = ['net', 'tls', 'http', 'https'].map(require);
  const { once } = require('events'), { setTimeout: sleep } = require('timers/promises');
  const pem = require('fs').readFileSync(${JSON.stringify(pem)}), keys = { cert: pem, key: pem };
  const host = '127.0.0.1', kib = () => process.memoryUsage.rss() >> 10;
  const listen = async (server) => (await once(server.listen(0, host), 'listening'), server.address().port);
  const dial = (port, secure) =>
    (secure ? tls : net).connect({ port, host, rejectUnauthorized: false }).on('error', () => {});`;

async function outputOf(body) {
  const script = `${PRELUDE} (async () => { ${body} })().then((result) => {
    console.log(JSON.stringify(result));
    process.exit();
  });`;
  const { stdout, stderr, status } = await run(eddy, ['-e', script]);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

test('slow readers share what is sent to them', { ...measuring, concurrency: true }, async (t) => {
  const servers = {
    net: 'net.createServer((socket) => sent(socket.write(body)))',
    text: 'net.createServer((socket) => sent(socket.write(text)))',
    pieces: `net.createServer((socket) => {
      for (let i = 0; i < 256; i++) socket.write(body.subarray(0, 65536));
      sent();
    })`,
    http: 'http.createServer((request, response) => sent(response.end(body)))',
    https: 'https.createServer(keys, (request, response) => sent(response.write(body)))',
  };
  const check = async ([name, server]) => {
    const each = await outputOf(`const body = Buffer.alloc(16 << 20, 'a'), text = body.toString();
      let sent;
      const port = await listen(${server});
      const ask = () => new Promise((resolve) => {
        sent = resolve;
        dial(port, ${name === 'https'}).pause().write('GET / HTTP/1.1\\r\\nHost: h\\r\\n\\r\\n');
      });
      await ask();
      const before = kib();
      for (let i = 0; i < 8; i++) await ask();
      await sleep(50);
      return (kib() - before) / 8;`);
    assert.ok(each < 2048, `${each} KiB for each reader`);
  };
  await Promise.all(Object.entries(servers).map((each) => t.test(each[0], () => check(each))));
});

test('large writes arrive whole and in order, and are counted at once', async () => {
  const outcome = await outputOf(`const text = 'a' + '😀'.repeat(1 << 20);
    const bytes = require('crypto').randomBytes(6 << 20);
    const expected = Buffer.concat([Buffer.from(text), bytes, bytes, Buffer.from('end')]);
    let counted;
    const port = await listen(net.createServer((socket) => {
      socket.write(text);
      socket.write(bytes);
      socket.write('');
      socket.write(bytes.toString('latin1'), 'latin1');
      socket.end('end');
      counted = socket.bytesWritten;
    }));
    const received = Buffer.concat(await dial(port).toArray());
    return [received.equals(expected), counted === expected.length];`);
  assert.deepEqual(outcome, [true, true]);
});

test('a write fails if its memory is taken away before it is sent', async () => {
  for (const change of ['transfer()', 'resize(1)']) {
    const code = await outputOf(`const server = net.createServer(), size = 32 << 20;
      dial(await listen(server)).resume();
      const [socket] = await once(server, 'connection');
      const memory = new ArrayBuffer(size, { maxByteLength: size });
      socket.write(new Uint8Array(memory));
      memory.${change};
      return (await once(socket, 'error'))[0].code;`);
    assert.equal(code, 'EFAULT');
  }
});

test('process.exit() sends every write that has called back', async () => {
  const script = `const socket = new (require('net').Socket)({ fd: 3 });
    for (let count = 0; count < 100; count++) socket.write('x'.repeat(1000));
    socket.write('', () => process.exit());`;
  const child = spawn('sh', ['-c', '"$0" -e "$1" 3>&1 | { sleep 0.3; wc -c; }', eddy, script]);
  assert.equal(await text(child.stdout), '100000\n');
});

test('an upload that is not read stays in the kernel, and can be read later', async () => {
  for (const secure of [false, true]) {
    const [taken, sizes] = await outputOf(`const requests = [], body = Buffer.alloc(4 << 20);
      const server = ${secure ? 'https.createServer(keys)' : 'http.createServer()'};
      const port = await listen(server);
      for (let i = 0; i < 4; i++) {
        const client = dial(port, ${secure});
        client.write('PUT / HTTP/1.1\\r\\nHost: h\\r\\nContent-Length: ' + body.length + '\\r\\n\\r\\n');
        requests.push((await once(server, 'request'))[0]);
        client.write(body);
      }
      await sleep(50);
      const taken = Math.max(...requests.map((request) => request.socket.bytesRead));
      const sizeOf = async (request) => Buffer.concat(await request.toArray()).length;
      return [taken, await Promise.all(requests.map(sizeOf))];`);
    assert.ok(taken < 160 << 10, `${taken} bytes were read`);
    assert.deepEqual(sizes, Array(4).fill(4 << 20));
  }
});

test('slow readers share what is compressed for them', measuring, async () => {
  const each = await outputOf(`const body = require('crypto').randomBytes(16 << 20), streams = [];
    const start = async () => {
      streams.push(require('zlib').createGzip().end(body));
      await once(streams.at(-1), 'readable');
    };
    await start();
    const before = kib();
    for (let i = 0; i < 8; i++) await start();
    return (kib() - before) / 8;`);
  assert.ok(each < 2048, `${each} KiB for each reader`);
});

test('a large input is compressed whole, unless its memory is taken away', async () => {
  const outcome = await outputOf(`const zlib = require('zlib'), results = [];
    const body = Buffer.from(require('crypto').randomBytes(600_001).toString('hex'));
    const through = async (stream, bytes) => Buffer.concat(await stream.end(bytes).toArray());
    const params = { [zlib.constants.BROTLI_PARAM_QUALITY]: 1 };
    for (const [pack, unpack] of [
      [zlib.createGzip(), zlib.createGunzip()],
      [zlib.createBrotliCompress({ params }), zlib.createBrotliDecompress()],
    ])
      results.push(body.equals(await through(unpack, await through(pack, body))));
    const memory = new ArrayBuffer(4 << 20), packing = through(zlib.createGzip(), new Uint8Array(memory));
    memory.transfer();
    return [...results, await packing.catch((error) => error.code)];`);
  assert.deepEqual(outcome, [true, true, 'EFAULT']);
});

test('a response that ends is sent, though its socket is corked', async () => {
  const size = await outputOf(`const server = http.createServer((request, response) => {
      response.socket.cork();
      response.write('a');
      response.end('b');
    });
    const [response] = await once(http.get({ host, port: await listen(server) }), 'response');
    return Buffer.concat(await response.toArray()).length;`);
  assert.equal(size, 2);
});

test('a client that does not read a response still sees the server hang up', async () => {
  const seen = await outputOf(`const server = net.createServer((socket) => socket.once('data', () =>
      socket.end('HTTP/1.1 200 OK\\r\\nContent-Length: 99999\\r\\n\\r\\n' + 'x'.repeat(20000))));
    const [response] = await once(http.get({ host, port: await listen(server) }), 'response');
    return (await once(response, 'error'))[0].code;`);
  assert.equal(seen, 'ECONNRESET');
});

test("a write in a handshake's listener is sent, though the socket is then destroyed", async () => {
  const received = await outputOf(`const options = { ...keys, handshakeTimeout: 2 ** 40 };
    const server = tls.createServer(options, (socket) => (socket.write('goodbye'), socket.destroy()));
    return String(Buffer.concat(await dial(await listen(server), true).toArray()));`);
  assert.equal(received, 'goodbye');
});
