// HTTP clients, well and badly behaved. Each takes a server's `{ port, secureContext }`, and
// checks what it gets.
import assert from 'node:assert/strict';
import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';

const HELLO = 'Hello from eddy\n';
const NOISE = randomBytes(1 << 18);
const GET = 'GET / HTTP/1.1\r\nHost: soak\r\n';

const post = (path, size) =>
  `POST ${path} HTTP/1.1\r\nHost: soak\r\nContent-Length: ${size}\r\n\r\n`;

/** Up to 256 KiB, and mostly far less. */
function someBytes() {
  const size = randomInt(2 ** randomInt(1, 19));
  const start = randomInt(NOISE.length - size);
  return NOISE.subarray(start, start + size);
}

/** The socket also has `reset()`. */
async function connect({ port, secureContext }) {
  const raw = net.connect({ port, host: '127.0.0.1', noDelay: true });
  await once(raw, 'connect');
  const socket = secureContext ? tls.connect({ socket: raw, secureContext }) : raw;
  if (secureContext) await once(socket, 'secureConnect');
  socket.reset = () => {
    socket.on('error', () => {});
    raw.resetAndDestroy();
  };
  return socket;
}

export async function echo(server, path = '/echo') {
  const socket = await connect(server);
  const body = someBytes();
  const request = http.request({ method: 'POST', path, createConnection: () => socket });
  if (randomInt(2)) request.setHeader('Content-Length', body.length);
  request.write(body);
  const [response] = await once(request.end(), 'response');
  const answer = await buffer(response);
  assert.equal(response.statusCode, 200, `${path}: ${answer.subarray(0, 1000)}`);
  assert.ok(answer.equals(body), `${path} changed a body of ${body.length} bytes`);
}

export const PIPELINED = 20;

export async function pipeline(server) {
  const socket = await connect(server);
  socket.write(`${GET}\r\n`.repeat(PIPELINED - 1) + `${GET}Connection: close\r\n\r\n`);
  const answers = (await text(socket)).split('HTTP/1.1 200 OK\r\n').slice(1);
  assert.equal(answers.filter((each) => each.endsWith(`\r\n\r\n${HELLO}`)).length, PIPELINED);
}

export async function garble(server) {
  const socket = await connect(server);
  socket.write(`${GET}no colon\r\n\r\n`);
  assert.match(await text(socket), /^HTTP\/1.1 400 /);
}

/** Sends a request or only its start, reads nothing, and resets or closes the connection. */
export async function vanish(server, path = '/echo') {
  const socket = await connect(server);
  const body = someBytes();
  const request = Buffer.concat([Buffer.from(post(path, body.length)), body]);
  const sent = [randomInt(40), randomInt(request.length), request.length][randomInt(3)];
  socket.on('error', () => {}).write(request.subarray(0, sent));
  await sleep(randomInt(20));
  if (randomInt(4)) socket.reset();
  else socket.destroy();
}

/** Resets the connection before a TLS handshake, or in the middle of one. */
export async function knock({ port }) {
  const socket = await connect({ port });
  const startOfHello = Buffer.from([22, 3, 1, 2, 0, 1, 0, 1, 252, 3, 3]);
  socket.on('error', () => {}).write(startOfHello.subarray(0, randomInt(startOfHello.length)));
  await sleep(randomInt(5));
  socket.reset();
}
