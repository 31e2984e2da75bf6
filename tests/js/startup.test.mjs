import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'node:test';
import { eddy, run, temporaryFolder } from './harness.mjs';

test('a one-timer script maps none of the heavy libraries', async (t) => {
  const script = 'setTimeout(() => { console.log("fired"); setInterval(() => {}, 1000); }, 1)';
  const child = spawn(eddy, ['run', '-e', script], { stdio: ['ignore', 'pipe', 'inherit'] });
  t.after(() => child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  const maps = fs.readFileSync(`/proc/${child.pid}/maps`, 'utf8');
  assert.match(maps, /\/libeddy\.so/);
  assert.doesNotMatch(maps, /\/lib(eddy-(web|fetch|jobs)|ssl|crypto|curl|sqlite3|hiredis|z)\.so/);
});

test('no library is loaded from the working folder', async () => {
  const cwd = temporaryFolder({ 'libm.so.6': 'not a library', 'liburing.so.2': 'not a library' });
  const { stdout, stderr } = await run(eddy, ['-p', '6 * 7'], { cwd });
  assert.equal(stdout, '42\n', stderr);
});
