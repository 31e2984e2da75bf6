import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import test from 'node:test';
import { NEVER, requireRecipe, startRecipe, success, temporaryFolder } from './recipes.mjs';

requireRecipe('libuv-in-eddy');

const ENDLESS = 'exec sleep 3600';

/** Starts a command that runs until the returned file is closed. */
function startWaitingCommand(t, recipe) {
  const fifo = join(temporaryFolder(t), 'fifo');
  execFileSync('mkfifo', [fifo]);
  recipe.input.write(`${NEVER} exec cat '${fifo}'\n`);
  return open(fifo, 'w');
}

async function assertKilledAtLimit(recipe) {
  const began = performance.now();
  recipe.input.write(`300 ${ENDLESS}\n`);
  assert.equal(await recipe.line(), `status 137: ${ENDLESS}`);
  assert.ok(performance.now() - began >= 290); // libuv's clock counts whole milliseconds
}

test('it ends at once if the library was never used', async (t) => {
  const recipe = startRecipe(t, 'libuv-in-eddy');
  recipe.input.end();
  assert.deepEqual(await recipe.end(), success());
});

test('libuv is driven again after it has run out of work', async (t) => {
  const recipe = startRecipe(t, 'libuv-in-eddy');
  recipe.input.write(`${NEVER} exit 3\n`);
  assert.equal(await recipe.line(), 'status 3: exit 3');
  await recipe.asleep();
  await assertKilledAtLimit(recipe);
  recipe.input.end();
  assert.deepEqual(await recipe.end(), success());
});

test('a new timer cuts a long wait short, and the end waits for the library', async (t) => {
  const recipe = startRecipe(t, 'libuv-in-eddy');
  const writer = await startWaitingCommand(t, recipe);
  await recipe.asleep();
  await assertKilledAtLimit(recipe);
  recipe.input.end();
  await recipe.asleep();
  await writer.close();
  assert.match(await recipe.line(), /^status 0: exec cat/);
  assert.deepEqual(await recipe.end(), success());
});

test("the library's callback may come after its task was cancelled", async (t) => {
  const recipe = startRecipe(t, 'libuv-in-eddy');
  const writer = await startWaitingCommand(t, recipe);
  recipe.input.end(`${'x'.repeat(2000)}\n`); // too long, which fails the scope
  await recipe.asleep();
  await writer.close();
  const { status, lines, errors } = await recipe.end();
  assert.deepEqual([status, lines], [1, []]);
  assert.match(errors, /^[^\n]*EMSGSIZE[^\n]*\n$/);
});
