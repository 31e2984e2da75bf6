// Both sides of WebSocket against real peers: ws, Python's websockets and Chromium.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { on, once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { WebSocket, WebSocketServer } from 'ws';
import { CHROMIUM, chromiumFlags } from '../js/chromium.mjs';

const PROGRAM = `${process.env.EDDY_BUILD}/tests/fetch-websocket-program`;
const PYTHON = ['/usr/bin/python3', `${import.meta.dirname}/websocket_peer.py`];
const certificate = (name) => readFileSync(`${process.env.EDDY_BUILD}/tests/certificates/${name}`);
const run = async (file, ...args) => (await promisify(execFile)(file, args)).stdout.trim();

/** Starts a server that prints where it listens. */
async function start(t, [file, ...args], env) {
  const child = spawn(file, args, { env: { ...process.env, ...env } });
  t.after(() => child.kill('SIGKILL'));
  const ended = Promise.all([once(child, 'exit'), text(child.stderr)]);
  const [address] = await Promise.race([
    once(createInterface(child.stdout), 'line'),
    ended.then(([, errors]) => assert.fail(errors)),
  ]);
  return { address, ended: ended.then(([[status], errors]) => ({ status, errors })) };
}

async function listen(t, server) {
  t.after(() => server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `127.0.0.1:${server.address().port}`;
}

async function connect(url, options) {
  const socket = new WebSocket(url, ['v1', 'v2'], { ca: certificate('authority.crt'), ...options });
  await once(socket, 'open');
  return socket;
}

async function codeAfter(url, message) {
  const socket = await connect(url);
  socket.send(message);
  return (await once(socket, 'close')).join(' ').trim();
}

for (const scheme of ['ws', 'wss']) {
  test(`ws as the client, over ${scheme}`, async (t) => {
    const server = await start(t, [PROGRAM, 'serve', ...(scheme === 'wss' ? ['tls'] : [])]);
    const url = `${scheme}://${server.address}/`;
    const socket = await connect(url);
    assert.equal(socket.protocol, 'v2');

    // All at once, so that each side has to hold the other back, and with the close right behind.
    const sizes = [0, 1, 125, 126, 65535, 65536, ...Array(8).fill(1 << 20), 3];
    const sent = sizes.map((size) => randomBytes(size));
    const replies = on(socket, 'message');
    for (const message of sent) socket.send(message);
    for (const message of sent) assert.ok((await replies.next()).value[0].equals(message));
    socket.send(Buffer.from('€').subarray(0, 1), { binary: false, fin: false });
    socket.ping('between');
    assert.equal(String((await once(socket, 'pong'))[0]), 'between');
    socket.send(Buffer.from('€').subarray(1));
    socket.close(4003);
    const closed = once(socket, 'close');
    assert.deepEqual((await replies.next()).value, [Buffer.from('€'), false]);
    assert.equal((await closed)[0], 4003);

    (await connect(url)).terminate();
    await assert.rejects(connect(url, { origin: 'https://other.test' }), /403/);
    const plainly = connect(url, { origin: `http://${server.address}` });
    if (scheme === 'wss') await assert.rejects(plainly, /403/);
    else (await plainly).close();
    assert.equal(await codeAfter(url, Buffer.alloc((1 << 20) + 1)), '1009');
    assert.equal(await codeAfter(url, 'close'), '4000 asked');
    assert.equal(await codeAfter(url, 'stop'), '1001');
    assert.deepEqual(await server.ended, { status: 0, errors: '' });
  });

  test(`a subscriber that has paused gets all before a stop, over ${scheme}`, async (t) => {
    const server = await start(t, [PROGRAM, 'serve', ...(scheme === 'wss' ? ['tls'] : [])]);
    const [speaker, paused] = await Promise.all([1, 2].map(() => connect(`${scheme}://${server.address}/room`)));
    const heard = [];
    paused.on('message', (data) => heard.push(String(data))).pause();
    // Fragments end inside these characters.
    const sent = [...'abcdef'].flatMap((letter) => [letter + '€'.repeat(340000), letter]);
    for (const message of [...sent, 'stop']) speaker.send(message);
    await once(speaker, 'close');
    paused.resume();
    assert.equal((await once(paused, 'close'))[0], 1001);
    assert.ok(heard.join() === sent.join());
    assert.deepEqual(await server.ended, { status: 0, errors: '' });
  });

  test(`ws as the server, over ${scheme}`, async (t) => {
    const pem = certificate('server.pem');
    const server = scheme === 'wss' ? https.createServer({ cert: pem, key: pem }) : http.createServer();
    const closed = new Promise((resolve) => {
      new WebSocketServer({ server }).on('connection', (socket, request) => {
        socket.on('message', (data, binary) => {
          socket.send(data.subarray(0, 100), { binary, fin: false });
          socket.ping();
          socket.send(data.subarray(100));
        });
        socket.on('close', (code, reason) => resolve(`${request.url} ${code} ${reason}`));
      });
    });
    assert.equal(await run(PROGRAM, `${scheme}://${await listen(t, server)}/a?b`), 'v2 4001');
    assert.equal(await closed, '/a?b 4001 done');
  });
}

test("Python's websockets as the client", async (t) => {
  const server = await start(t, [PROGRAM, 'serve']);
  assert.equal(await run(...PYTHON, `ws://${server.address}/`), 'v1 4002');
  await codeAfter(`ws://${server.address}/`, 'stop');
  assert.deepEqual(await server.ended, { status: 0, errors: '' });
});

test("Python's websockets as the server", async (t) => {
  const { address: port } = await start(t, [...PYTHON, 'serve']);
  assert.equal(await run(PROGRAM, `ws://127.0.0.1:${port}/`), 'v1 4001');
});

/** Runs in the browser. */
async function visit(host, strangersHost, reportUrl) {
  const ask = (url, message) =>
    new Promise((resolve) => {
      const socket = new WebSocket(url, ['v1']);
      let reply = '';
      socket.binaryType = 'arraybuffer';
      socket.onopen = () => socket.send(message);
      socket.onmessage = ({ data }) => {
        reply = `${socket.protocol} ${data.byteLength ?? data} `;
        socket.close(4004);
      };
      socket.onclose = ({ code, wasClean }) => resolve(`${reply}${code}${wasClean ? '' : '!'}`);
    });
  const results = [await ask(`ws://${strangersHost}/`, 'hello')];
  for (const message of ['é😀', new Uint8Array(1e6), 'ping', 'close', 'fail', 'stop'])
    results.push(await ask(`ws://${host}/`, message));
  await fetch(reportUrl, { method: 'POST', mode: 'no-cors', body: JSON.stringify(results) });
}

test('Chromium as the client', async (t) => {
  const reports = http.createServer();
  const stranger = await start(t, [PROGRAM, 'serve']);
  const SCRIPT = `(${visit})(location.host, '${stranger.address}', 'http://${await listen(t, reports)}')`;
  const server = await start(t, [PROGRAM, 'serve'], { SCRIPT });
  const browser = spawn(CHROMIUM, [...chromiumFlags(), `http://${server.address}/page`], {
    stdio: 'ignore',
    detached: true,
  });
  const exited = once(browser, 'exit');
  t.after(async () => {
    process.kill(-browser.pid, 'SIGKILL');
    await exited;
  });
  const [report] = await Promise.race([
    once(reports, 'request'),
    exited.then(() => assert.fail('Chromium ended')),
  ]);
  const expected = ['1006!', 'v1 é😀 4004', 'v1 1000000 4004', 'v1 ping 4004', '4000', '1011', '1001'];
  assert.deepEqual(JSON.parse(await text(report)), expected);
});

test('the client refuses wrong answers, and masks each frame anew', async (t) => {
  const server = http.createServer();
  const url = `ws://${await listen(t, server)}/`;
  const keys = [];
  async function answer(compose) {
    const failure = run(PROGRAM, url).then(assert.fail, (error) => error.stderr);
    const upgrade = once(server, 'upgrade');
    const [{ headers }, socket] = await Promise.race([upgrade, failure.then(assert.fail)]);
    const key = headers['sec-websocket-key'];
    keys.push(key);
    const proof = createHash('sha1').update(`${key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`);
    const head = 'HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n';
    socket.write(compose(`${head}Sec-WebSocket-Accept: ${proof.digest('base64')}\r\n`), 'latin1');
    const parts = [];
    socket.on('data', (part) => parts.push(part)).on('error', () => {});
    socket.on('end', () => socket.end());
    await new Promise((resolve) => socket.on('close', resolve));
    return { message: await failure, sent: Buffer.concat(parts) };
  }
  for (const [compose, words] of [
    [(head) => `${head.replace('Accept: ', 'Accept: x')}\r\n`, /wrong Sec-WebSocket-Accept/],
    [(head) => `${head.replace('Accept', 'Other')}\r\n`, /wrong Sec-WebSocket-Accept/],
    [(head) => `${head.replace('websocket', 'other')}\r\n`, /no upgrade to WebSocket/],
    [(head) => `${head}Sec-WebSocket-Protocol: v3\r\n\r\n`, /subprotocol/],
    [(head) => `${head}Sec-WebSocket-Extensions: permessage-deflate\r\n\r\n`, /extension/],
    [() => 'HTTP/1.1 403 No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n', /403 Forbidden/],
    [() => 'HTTP/1.1 302 Go\r\nLocation: /\r\nContent-Length: 0\r\nConnection: close\r\n\r\n', /302/],
  ])
    assert.match((await answer(compose)).message, words);

  // An empty text and an empty binary message, as echoes, and then a frame with a mask.
  const { message, sent } = await answer((head) => `${head}\r\n\x81\0\x82\0\x81\x80\0\0\0\0`);
  assert.match(message, /from the server is masked/);
  assert.equal(sent.readUInt16BE(sent.length - 2) ^ sent.readUInt16BE(sent.length - 6), 1002);
  assert.notEqual(sent.readUInt32BE(2), sent.readUInt32BE(sent.length - 6));
  assert.equal(new Set(keys).size, keys.length);
});
