import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import test from 'node:test';

const run = (name, ...args) =>
  spawnSync(`${process.env.EDDY_BUILD}/examples/${name}`, args, { encoding: 'utf8' });

test('all pages render within a generous deadline', () => {
  const { status, stdout } = run('limit-and-deadline', '100000');
  assert.equal(status, 0);
  assert.equal(stdout.match(/: rendered$/gm).length, 5);
});

test('a short deadline cancels the slow page', () => {
  const { status, stdout, stderr } = run('limit-and-deadline', '200');
  assert.equal(status, 1);
  assert.match(stdout, /^archive: cancelled$/m);
  assert.match(stderr, /rendering timed out \(ETIMEDOUT\) at examples\/limit-and-deadline.c:\d+/);
});

test("a domain stops a plug-in's work before it tells the host", () => {
  const { status, stdout } = run('domain');
  assert.equal(status, 0);
  assert.match(stdout, /^plug-in: heartbeat stopped\nhost: .*\nerror: line 3 has no value \(EINVAL\)/);
});
