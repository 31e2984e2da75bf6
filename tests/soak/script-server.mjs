// For eddy: the HTTP example's routes, and echoes that take a detour. Each detour also starts work
// that it cancels or kills.
import { spawn } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import zlib from 'node:zlib';
import { Queue } from 'eddy:queue';

const [secureEcho, leaks] = process.argv.slice(2);
const leaked = [];
const ignore = () => {};
const soon = () => AbortSignal.timeout(randomInt(10));

const queue = new Queue((key, item, { signal }) => sleep(randomInt(5), item, { signal }), {
  limit: 2,
  maxResults: 4,
});

async function viaFetch(body, signal) {
  const response = await fetch(secureEcho, { method: 'POST', body, signal });
  return Buffer.from(await response.arrayBuffer());
}

async function viaRequest(body, signal) {
  const request = https.request(secureEcho, { method: 'POST', signal }).on('error', ignore);
  const [response] = await once(request.end(body), 'response');
  return buffer(response);
}

async function viaFile(body, signal) {
  const name = randomUUID();
  try {
    await fs.promises.writeFile(name, body, { signal });
    return await buffer(fs.createReadStream(name, { signal }));
  } finally {
    await fs.promises.rm(name, { force: true });
  }
}

const viaGzip = (body, signal) =>
  pipeline(Readable.from([body]), zlib.createGzip(), zlib.createGunzip(), buffer, { signal });

const viaQueue = (item, signal) => queue.add(randomUUID(), item, { signal });

function viaChild(body, signal) {
  const child = spawn('cat', { signal, killSignal: 'SIGKILL' }).on('error', ignore);
  child.stdin.on('error', ignore).end(body);
  return buffer(child.stdout);
}

async function viaThread(workerData, signal) {
  const source = `const { parentPort, workerData } = require('worker_threads');
    parentPort.postMessage(workerData); setInterval(() => {}, 1);`;
  const thread = new Worker(source, { eval: true, workerData });
  const [answer] = await once(thread, 'message', { signal }).finally(() => thread.terminate());
  return answer;
}

const DETOURS = {
  '/fetch': viaFetch,
  '/request': viaRequest,
  '/file': viaFile,
  '/gzip': viaGzip,
  '/queue': viaQueue,
  '/child': viaChild,
  '/thread': viaThread,
};

async function answer(request, response) {
  if (leaks) leaked.push(fs.openSync(import.meta.filename), Buffer.alloc(1 << 16, 1));
  if (request.url === '/') return 'Hello from eddy\n';
  const body = await buffer(request);
  const detour = DETOURS[request.url];
  if (!detour) return body;
  const client = new AbortController();
  response.on('close', () => client.abort());
  await detour(body, soon()).catch(ignore);
  return detour(body, client.signal);
}

const server = http.createServer((request, response) => {
  answer(request, response).then(
    (body) => response.end(body),
    (error) => response.writeHead(500).end(`${error.stack}\n${error.cause ?? ''}`),
  );
});
server.listen(0, '127.0.0.1', () => console.log(`127.0.0.1:${server.address().port}`));

// It must then end by itself, which shows that nothing is left on the loop.
process.once('SIGTERM', () => server.close());
