import assert from 'node:assert/strict';
import { on, once } from 'node:events';
import net from 'node:net';
import test from 'node:test';
import { lineReader, NEVER, requireRecipe, startRecipe, success } from './recipes.mjs';

requireRecipe('eddy-in-libuv');

async function start(t, timeout) {
  const server = net.createServer((client) => t.after(() => client.destroy()));
  t.after(() => server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const clients = on(server, 'connection');
  const recipe = startRecipe(t, 'eddy-in-libuv', [`127.0.0.1:${server.address().port}`, timeout]);
  async function nextQuestion() {
    const [client] = (await clients.next()).value;
    return { text: await lineReader(client)(), answer: (text) => client.end(`${text}\n`) };
  }
  return { recipe, nextQuestion };
}

test("both loops do their I/O, and the thread sleeps until either's is ready", async (t) => {
  const { recipe, nextQuestion } = await start(t, NEVER);
  recipe.input.write('one\n');
  const first = await nextQuestion();
  await recipe.asleep();
  recipe.input.write('two\n');
  const second = await nextQuestion();
  assert.deepEqual([first.text, second.text], ['one', 'two']);
  second.answer('2');
  assert.equal(await recipe.line(), 'answer: 2');
  first.answer('1');
  assert.equal(await recipe.line(), 'answer: 1');
  await recipe.asleep(); // only libuv has work

  recipe.input.end(); // libuv's last callback starts a task
  const last = await nextQuestion();
  assert.equal(last.text, 'goodbye');
  await recipe.asleep(); // only eddy has work
  last.answer('bye');
  assert.deepEqual(await recipe.end(), success('answer: bye'));
});

test("eddy's timers wake libuv, and are not early", async (t) => {
  const { recipe } = await start(t, '300');
  const began = performance.now();
  recipe.input.write('anyone?\n');
  assert.equal(await recipe.line(), 'no answer: ETIMEDOUT');
  assert.ok(performance.now() - began >= 300);
  recipe.input.end();
  assert.deepEqual(await recipe.end(), success('no answer: ETIMEDOUT'));
});
