// Programs on packages from npm, unmodified.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { compare, compareScripts, temporaryFolder } from './harness.mjs';

compareScripts('packages');

test('redis behaves as on Node, against a real server', async (t) => {
  const cwd = temporaryFolder();
  const socket = path.join(cwd, 'redis');
  const server = spawn('redis-server', ['--port', 0, '--unixsocket', socket, '--save', ''], {
    cwd,
  });
  t.after(() => server.kill('SIGKILL'));
  for await (const line of createInterface(server.stdout)) {
    if (/ready to accept/i.test(line)) break;
  }
  const script = path.join(import.meta.dirname, 'scripts/packages/served/redis.mjs');
  const { status, stderr } = await compare([script, socket]);
  assert.equal(status, 0, stderr);
});
