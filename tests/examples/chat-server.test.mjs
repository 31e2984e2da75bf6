import assert from 'node:assert/strict';
import { once } from 'node:events';
import test from 'node:test';
import { connect, startExample, until } from './server.mjs';

const limit = { timeout: 120_000 };

async function join(t, port) {
  const client = await connect(port);
  t.after(() => client.destroy());
  assert.equal(String(await once(client, 'data')), 'welcome\n');
  return client;
}

test('passes whole lines to everyone else', limit, async (t) => {
  const { port } = await startExample(t, 'chat-server');
  const [speaker, ...others] = [await join(t, port), await join(t, port), await join(t, port)];
  const heard = others.map((client) => once(client, 'data'));
  speaker.write('hel');
  speaker.write('lo\n');
  assert.deepEqual((await Promise.all(heard)).map(String), ['hello\n', 'hello\n']);
  others[0].write('hi\n');
  assert.equal(String(await once(speaker, 'data')), 'hi\n');
});

test('throws out a client that never reads', limit, async (t) => {
  const server = await startExample(t, 'chat-server');
  const speaker = await join(t, server.port);
  const alone = server.descriptors();
  (await join(t, server.port)).pause().on('error', () => {});
  const lines = `${'x'.repeat(999)}\n`.repeat(1000);
  await until(async () => {
    await new Promise((resolve) => speaker.write(lines, resolve));
    return server.descriptors() === alone;
  });
});
