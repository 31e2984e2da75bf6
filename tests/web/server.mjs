// Starts server_program.c, and has clients for it: Node's own, and raw ones.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import net from 'node:net';
import { createInterface } from 'node:readline';
import tls from 'node:tls';

export const AUTHORITY = `${process.env.EDDY_BUILD}/tests/certificates/authority.crt`;
const ca = readFileSync(AUTHORITY);
const ignore = () => {};

/** The first `size` bytes of what the steps `respond` and `write` send. */
export const filler = (size) => Buffer.alloc(size, 'abcdefghijklmnopqrstuvw');

/** A list that grows, in which one can wait for an item. */
export class Log extends EventEmitter {
  items = [];
  ended = false;

  constructor() {
    super().setMaxListeners(0);
  }

  add(item) {
    this.items.push(item);
    this.emit('change');
  }

  end() {
    this.ended = true;
    this.emit('change');
  }

  async until(condition) {
    while (!condition()) {
      assert.ok(!this.ended, `it ended before ${condition}: ${JSON.stringify(this.items.slice(-9))}`);
      await once(this, 'change');
    }
    return condition();
  }

  find = (matches) => this.until(() => this.items.find(matches));
  untilEnd = () => this.until(() => this.ended);
}

/** After the test, the server must stop cleanly once its clients have gone. */
export async function startServer(t, options = {}) {
  const settings = Object.entries(options).map(([name, value]) => `${name}=${Number(value)}`);
  const child = spawn(`${process.env.EDDY_BUILD}/tests/web-server-program`, settings, {
    stdio: ['ignore', 'pipe', 'inherit'],
    signal: AbortSignal.timeout(120_000),
    killSignal: 'SIGKILL',
  });
  const exited = once(child, 'close');
  const log = new Log();
  createInterface(child.stdout)
    .on('line', (line) => log.add(line))
    .on('close', () => log.end());
  const address = await log.find(Boolean);
  const clients = [];
  const own = (client) => (clients.push(client), client.on('error', ignore));
  const place = { host: '127.0.0.1', port: Number(address.split(':')[1]), ca };
  const server = {
    ...place,
    log,
    url: `${options.tls ? 'https' : 'http'}://${address}`,
    /** Waits for a line that starts so, and returns the rest. */
    said: async (start) => (await log.find((line) => line.startsWith(start))).slice(start.length).trim(),
    lines: (start) => log.items.filter((line) => line.startsWith(start)),
    connect: (protocol = 'http/1.1') =>
      own(options.tls ? tls.connect({ ...place, ALPNProtocols: [protocol] }) : net.connect(place)).setNoDelay(),
    session: (settings) => own(http2.connect(server.url, { ca, maxSendHeaderBlockLength: 1 << 20, ...settings })),
    peakBytes: () => 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]),
    stop: () => (child.killed || child.kill(), server.said('stopping')),
    exited: async () => assert.deepEqual(await exited, [0, null]),
    async end() {
      for (const client of clients) client.destroy();
      await server.stop();
      await server.exited();
    },
  };
  t.after(server.end);
  return server;
}

function send(request, { body, trailers, headers }, outcome) {
  const sendBody = () => {
    if (trailers && request.addTrailers) request.addTrailers(trailers);
    else if (trailers) request.on('wantTrailers', () => request.sendTrailers(trailers));
    if (body !== null && !request.writableEnded) request.end(body);
  };
  request.on('error', ignore).on('continue', () => (outcome.continued = true));
  if (headers?.expect) request.on('continue', sendBody);
  else sendBody();
  if (body === null) request.flushHeaders?.();
}

const closed = (stream) => new Promise((resolve) => stream.on('close', resolve));

/**
 * Both of these give `{ status, headers, body, trailers, continued, whole }`. A `body` of null is
 * never ended.
 */
export async function askHttp1(server, path, options = {}) {
  const { method = options.body === undefined ? 'GET' : 'POST', headers } = options;
  const client = server.url.startsWith('https') ? https : http;
  const settings = { method, headers, ca, agent: false, maxHeaderSize: 1 << 20 };
  const request = client.request(server.url + path, settings);
  const outcome = { continued: false, whole: false };
  send(request, options, outcome);
  const response = await new Promise((resolve) => request.on('response', resolve).on('close', resolve));
  if (!response) return outcome;
  const parts = [];
  await closed(response.on('error', ignore).on('data', (part) => parts.push(part)));
  request.destroy();
  const { statusCode: status, trailers, complete: whole } = response;
  return { ...outcome, status, headers: response.headers, body: Buffer.concat(parts), trailers, whole };
}

export async function askHttp2(session, path, options = {}) {
  const { method = options.body === undefined ? 'GET' : 'POST', headers, body, trailers } = options;
  const length = body && !trailers && !headers?.['transfer-encoding'] && { 'content-length': body.length };
  const fields = { ':path': path, ':method': method, ...length, ...headers };
  delete fields['transfer-encoding'];
  const request = session.request(fields, { waitForTrailers: Boolean(trailers), endStream: body === undefined });
  const outcome = { continued: false, trailers: {} };
  const parts = [];
  send(request, options, outcome);
  request.on('response', (head) => Object.assign(outcome, { status: head[':status'], headers: head }));
  request.on('trailers', (fields) => (outcome.trailers = Object.fromEntries(Object.entries(fields))));
  request.on('end', () => request.end());
  await closed(request.on('data', (part) => parts.push(part)));
  const code = request.rstCode;
  return { ...outcome, body: Buffer.concat(parts), whole: code === 0 && 'status' in outcome, code };
}

// --- Raw HTTP/2 ---

export const [DATA, HEADERS, PRIORITY, RST_STREAM, SETTINGS, , PING, GOAWAY, WINDOW_UPDATE, CONTINUATION] = Array(10).keys();
export const [END_STREAM, ACK, END_HEADERS] = [1, 1, 4];
export const PREFACE = Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n');

export function word(number) {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(number);
  return bytes;
}

export function frame(type, flags, id, payload = '') {
  const bytes = Buffer.from(payload);
  return Buffer.concat([word(bytes.length).subarray(1), Buffer.of(type, flags), word(id), bytes]);
}

function literal(text) {
  const size = [Math.min(text.length, 127)];
  for (let rest = text.length - 127; rest >= 0; rest = rest >> 7 || -1) size.push((rest & 127) | (rest > 127 ? 128 : 0));
  return Buffer.concat([Buffer.from(size), Buffer.from(text, 'latin1')]);
}

/** Encodes `[name, value]` pairs. Those that are `indexed` can be repeated as the byte 0xbe. */
export const fields = (pairs, indexed = false) =>
  Buffer.concat(pairs.flatMap(([name, value]) => [Buffer.of(indexed ? 0x40 : 0), literal(name), literal(value)]));

export const head = (path, method = 'GET', more = []) =>
  fields([[':method', method], [':scheme', 'http'], [':authority', 'a'], [':path', path], ...more]);
export const get = (id, path, more) => frame(HEADERS, END_HEADERS | END_STREAM, id, head(path, 'GET', more));
export const post = (id, path, more) => frame(HEADERS, END_HEADERS, id, head(path, 'POST', more));
export const cancel = (id) => frame(RST_STREAM, 0, id, word(8));

/** A connection whose frames are logged. It answers nothing by itself. `window` is each stream's. */
export function rawHttp2(server, { window = 65535 } = {}) {
  const socket = server.connect('h2');
  const log = new Log();
  let unread = Buffer.alloc(0);
  socket.on('close', () => log.end());
  socket.on('data', (bytes) => {
    unread = Buffer.concat([unread, bytes]);
    for (let end; unread.length >= 9 && (end = 9 + unread.readUIntBE(0, 3)) <= unread.length; unread = unread.subarray(end))
      log.add({ type: unread[3], flags: unread[4], id: unread.readUInt32BE(5), payload: unread.subarray(9, end) });
  });
  let pings = 0;
  const client = {
    socket,
    log,
    send: (...frames) => socket.write(Buffer.concat(frames.flat())),
    next: (type, id = 0) => log.find((got) => got.type === type && got.id === id),
    all: (type) => log.items.filter((got) => got.type === type),
    answered: (id) => log.find((got) => got.id === id && got.type <= HEADERS && got.flags & END_STREAM),
    resetCode: async (id) => (await client.next(RST_STREAM, id)).payload.readUInt32BE(),
    goAwayCode: async () => (await client.next(GOAWAY)).payload.readUInt32BE(4),
    /** Waits until the server has read all that was sent. */
    sync() {
      const payload = Buffer.concat([word(0), word(++pings)]);
      client.send(frame(PING, 0, 0, payload));
      return log.find((got) => got.type === PING && got.payload.equals(payload));
    },
  };
  client.send(PREFACE, frame(SETTINGS, 0, 0, Buffer.concat([Buffer.of(0, 4), word(window)])));
  return client;
}
