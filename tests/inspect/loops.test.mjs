// One signal dumps every loop.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { watch } from './support.mjs';

const program = `${process.env.EDDY_BUILD}/tests/inspect-loops-program`;
const HEADING = /^eddy: dump of process \d+, loop (\d) of 3 \(thread \d+\), in turn \d+\n/;

test('each loop has a whole part, while one spins and one blocks', async (context) => {
  const { child, until, ended } = watch(context, program, []);
  await until(/(ready\n){3}/);
  for (let round = 0; round < 5; round++) {
    child.kill('SIGUSR1');
    const numbers = [];
    const ways = [];
    for (let i = 0; i < 3; i++) {
      const part = await until(/blocking pool.*\n/);
      const [, way] = /scope "(\w+)"/.exec(part);
      const task = new RegExp(`^ +task "${way[0]}?${way.slice(1)}" at \\S+: waits in sleep .*$`, 'gm');
      assert.equal(part.match(task).length, 1000);
      assert.equal(part.match(/eddy: dump/g).length, 1);
      if (way !== 'waits') assert.match(part, /task "main" .*: running/);
      numbers.push(HEADING.exec(part)[1]);
      ways.push(way);
    }
    assert.deepEqual(numbers.sort(), ['1', '2', '3']);
    assert.deepEqual(ways.sort(), ['blocks', 'spins', 'waits']);
  }
  child.stdin.end();
  assert.deepEqual(await ended, { status: 0, stdout: '', stderr: '' });
});

test('a signal during fork() leads to no deadlock', async (context) => {
  const { ended } = watch(context, `${process.env.EDDY_BUILD}/tests/inspect-fork-program`, []);
  assert.equal((await ended).status, 0);
});
