import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import test from 'node:test';
import {
  lineReader,
  NEVER,
  requireRecipe,
  startRecipe,
  success,
  temporaryFolder,
} from './recipes.mjs';

requireRecipe('sqlite-deadline');

const ENDLESS = 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)';

const newFile = (t) => join(temporaryFolder(t), 'test.db');
const start = (t, file, ...statements) =>
  startRecipe(t, 'sqlite-deadline', [file, ...statements.flat()]);

test('a deadline interrupts an endless statement, and undoes what it wrote', async (t) => {
  const recipe = start(
    t,
    newFile(t),
    [NEVER, 'CREATE TABLE t(i); INSERT INTO t VALUES (0)'],
    ['200', `${ENDLESS} INSERT INTO t SELECT i FROM n WHERE i < 100 OR i % 1000 = 0`],
    [NEVER, 'SELECT count(*) FROM t'],
  );
  assert.deepEqual(await recipe.end(), success('ok', 'timed out', '1'));
});

test('the loop runs while a statement does', async (t) => {
  const recipe = start(t, newFile(t), [NEVER, 'SELECT 1'], [NEVER, `${ENDLESS} SELECT max(i) FROM n`]);
  assert.equal(await recipe.line(), '1');
  await recipe.ticking();
});

test('a deadline ends the wait for a lock, and a later statement outlasts the lock', async (t) => {
  const file = newFile(t);
  const other = spawn('sqlite3', [file]);
  t.after(() => other.kill());
  const closed = once(other, 'close');
  other.stdin.write("CREATE TABLE t(i); BEGIN EXCLUSIVE; INSERT INTO t VALUES (7); SELECT 'locked';\n");
  assert.equal(await lineReader(other.stdout)(), 'locked');

  const recipe = start(t, file, ['200', 'SELECT i FROM t'], [NEVER, 'SELECT i FROM t']);
  assert.equal(await recipe.line(), 'timed out');
  await recipe.ticking();
  other.stdin.end('COMMIT;\n');
  assert.deepEqual(await recipe.end(), success('7'));
  await closed;
});

test("SQLite's own error keeps its message", async (t) => {
  const { status, errors } = await start(t, newFile(t), [NEVER, 'SELECT * FROM missing']).end();
  assert.equal(status, 1);
  assert.match(errors, /^[^\n]*no such table: missing[^\n]*\n$/);
});
