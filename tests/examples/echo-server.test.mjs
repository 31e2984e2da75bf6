import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, startExample, until } from './server.mjs';

const limit = { timeout: 120_000 };

async function assertEchoes(socket, text) {
  socket.write(text);
  assert.equal(String(await once(socket, 'data')), text);
}

async function connectMany(t, port, count) {
  const clients = [];
  t.after(() => clients.forEach((client) => client.resetAndDestroy()));
  while (clients.length < count) clients.push(await connect(port));
  return clients;
}

test('serves 5,000 clients at once', limit, async (t) => {
  const { port } = await startExample(t, 'echo-server');
  const clients = await connectMany(t, port, 5000);
  await Promise.all(clients.map((client, index) => assertEchoes(client, `client ${index}`)));
});

test('returns all of 32 MiB to a client that half-closes', limit, async (t) => {
  const { port } = await startExample(t, 'echo-server');
  const sent = randomBytes(32 << 20);
  const client = await connect(port);
  client.end(sent);
  assert.ok(sent.equals(await buffer(client)));
});

test('stays small and answers while 40 clients write and never read', limit, async (t) => {
  const server = await startExample(t, 'echo-server');
  const [polite, ...flooders] = await connectMany(t, server.port, 41);
  const chunk = Buffer.alloc(1 << 20);
  let taken = 0;
  const flood = (client) => client.write(chunk, (error) => error || (taken++, flood(client)));
  flooders.forEach((client) => flood(client.pause()));
  for (let before = -1; taken !== before; await sleep(200)) {
    before = taken;
    await assertEchoes(polite, `after ${taken} MiB`);
  }
  assert.ok(taken >= 40);
  if (process.env.EDDY_SANITIZE) t.skip('a sanitizer holds freed memory back');
  else assert.ok(server.peakBytes() < 128e6, `${server.peakBytes()}`);
  t.diagnostic(`peak memory: ${server.peakBytes()} bytes`);
});

test('leaks no descriptor over 2,000 resets', limit, async (t) => {
  const server = await startExample(t, 'echo-server');
  const [witness] = await connectMany(t, server.port, 1);
  await assertEchoes(witness, 'before');
  const before = server.descriptors();
  for (let i = 0; i < 2000; i++) {
    const client = await connect(server.port);
    if (i % 3 === 1) client.write('unanswered');
    if (i % 3 === 2) await assertEchoes(client, 'answered');
    client.resetAndDestroy();
  }
  await assertEchoes(witness, 'after');
  await until(() => server.descriptors() === before);
  assert.equal(server.errors, '');
});

test('with 64 descriptors and 200 clients, rests, serves the old and recovers', limit, async (t) => {
  const server = await startExample(t, 'echo-server', { descriptors: 64 });
  const clients = await connectMany(t, server.port, 200);
  await until(() => server.descriptors() >= 64);
  await assertEchoes(clients[0], 'old');
  const before = server.cpuMs();
  await sleep(500);
  assert.ok(server.cpuMs() - before < 100);
  for (const client of clients.splice(0)) {
    await assertEchoes(client, 'in turn');
    client.resetAndDestroy();
  }
  await assertEchoes((await connectMany(t, server.port, 1))[0], 'new');
});
