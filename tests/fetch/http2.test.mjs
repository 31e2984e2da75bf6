// Starts Node's HTTP/2 server and a proxy, for the cases in http2_program.c.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import http2 from 'node:http2';
import net from 'node:net';
import path from 'node:path';
import { test } from 'node:test';

const HOST = '127.0.0.1';
const { NGHTTP2_REFUSED_STREAM } = http2.constants;

const ignore = () => {};
const answer = (stream, text, headers = {}) => {
  stream.respond({ ':status': 200, ...headers });
  stream.end(String(text));
};

let sessions = 0;
let tries = 0;
let lastHanging;
const gathered = [];

const routes = {
  '/session': (stream) => answer(stream, stream.session.number),
  '/headers': (stream, headers) =>
    answer(stream, [headers[':authority'], headers.connection, headers['x-name'], headers.te]),
  '/echo'(stream) {
    stream.additionalHeaders({ ':status': 103 });
    stream.respond({ ':status': 200 }, { waitForTrailers: true });
    stream.on('wantTrailers', () => stream.sendTrailers({ done: 'yes' }));
    stream.pipe(stream);
  },
  '/endless'(stream) {
    const chunk = Buffer.alloc(1 << 16);
    const write = () => stream.write(chunk, (error) => error || setImmediate(write));
    stream.respond({ ':status': 200 });
    lastHanging = { stream, closed: once(stream, 'close').catch(ignore) };
    write();
  },
  '/sent': (stream) => answer(stream, lastHanging.stream.session.socket.bytesWritten),
  async '/reset-code'(stream) {
    await lastHanging.closed;
    answer(stream, lastHanging.stream.rstCode);
  },
  '/gather'(stream) {
    if (gathered.push(stream) === 50) for (const each of gathered.splice(0)) answer(each, 'all');
  },
  '/refuse-twice': (stream) =>
    ++tries % 3 ? stream.close(NGHTTP2_REFUSED_STREAM) : answer(stream, 'third'),
  '/refuse': (stream) => stream.close(NGHTTP2_REFUSED_STREAM),
  '/fail'(stream) {
    stream.respond({ ':status': 200 });
    stream.write('part', () => stream.destroy(new Error("gave up")));
  },
  '/short': (stream) => answer(stream, 'part', { 'content-length': 9 }),
  '/huge': (stream) => answer(stream, '', { a: 'a'.repeat(40_000), b: 'b'.repeat(40_000) }),
  '/too-large': (stream) => stream.respond({ ':status': 413 }, { endStream: true }),
  '/goaway'(stream) {
    stream.session.goaway();
    answer(stream, 'bye');
  },
  '/drop-if-old': (stream) =>
    stream.id > 1 ? sockets.get(stream.session.port).destroy() : answer(stream, 'new'),
  '/silent': ignore,
};

const sockets = new Map();
const server = http2
  .createServer({ settings: { maxConcurrentStreams: 20 }, maxSendHeaderBlockLength: 1 << 20 })
  .on('connection', (socket) => sockets.set(socket.remotePort, socket))
  .on('session', (session) => {
    Object.assign(session, { number: ++sessions, port: session.socket.remotePort });
  })
  .on('stream', (stream, headers) => routes[headers[':path']](stream.on('error', ignore), headers));

// It answers a plain request itself, and opens tunnels only to the server above.
const proxy = http
  .createServer(({ url, headers }, response) =>
    response.end(`${url} ${headers['proxy-authorization']}`),
  )
  .on('connect', ({ url }, client) => {
    assert.equal(url, `${HOST}:${server.address().port}`);
    client.on('error', ignore).write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(net.connect(server.address().port, HOST).on('error', ignore)).pipe(client);
  });

test("the client speaks HTTP/2 with Node's server", async () => {
  const addresses = [];
  for (const each of [server, proxy]) {
    await once(each.listen(0, HOST).unref(), 'listening');
    addresses.push(`${HOST}:${each.address().port}`);
  }
  const program = path.join(process.env.EDDY_BUILD ?? 'build', 'tests', 'fetch-http2-program');
  const [status] = await once(spawn(program, addresses, { stdio: 'inherit' }), 'exit');
  for (const socket of sockets.values()) socket.destroy();
  assert.equal(status, 0);
});
