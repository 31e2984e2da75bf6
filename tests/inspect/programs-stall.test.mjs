import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { watch } from './support.mjs';

const program = path.resolve(process.env.EDDY_BUILD, 'tests/inspect-stall-program');
const source = fs.readFileSync(path.join(import.meta.dirname, 'stall_program.c'), 'utf8').split('\n');

// Each way to block, and what the name of its system call holds on any architecture.
const BLOCKING = {
  sleep: 'nanosleep',
  usleep: 'nanosleep',
  nanosleep: 'nanosleep',
  poll: 'poll',
  select: 'select',
  epoll_wait: 'epoll',
  sem_timedwait: 'futex',
  recv: 'recvfrom',
  write: 'write',
};

/** Returns the report on a task that never ends, having checked that its call goes on. */
async function reportOn(context, how, pattern) {
  const { child, until, ended } = watch(context, program, [how]);
  const report = await until(pattern);
  await sleep(50);
  child.kill('SIGKILL');
  const { status, stdout } = await ended;
  assert.deepEqual([status, stdout], [null, '']);
  return report;
}

for (const [how, call] of Object.entries(BLOCKING)) {
  test(`a blocked ${how}() is reported with its stack, and is not cut short`, async (context) => {
    const pattern = /task "blocker" has run[^]*?started at \S*stall_program.c:\d+\n/;
    const report = await reportOn(context, how, pattern);
    assert.match(report, new RegExp(`"blocker" has run for .*, and is blocked in \\w*${call}\\w*\\(\\)\n`));
    assert.match(report, /at block\b[^]*at blocker /);
  });
}

// Before that, a CPU timer may expire inside a system call. docs/diagnosis.md states this limit.
const [major, minor] = os.release().split('.').map(Number);
const skip = major * 100 + minor < 516 && 'needs Linux 5.16';

test('a task that sleeps in short steps is reported, and none is cut short', { skip }, async (context) => {
  await reportOn(context, 'naps', /task "blocker" has run[^]*?started at.*\n/);
});

test('no call is cut short just as it begins', { skip }, async (context) => {
  const { status, stdout, stderr } = await watch(context, program, ['flicker']).ended;
  assert.deepEqual([status, stdout], [0, '0 cut short\n']);
  assert.match(stderr, /task "flicker" has run/);
  assert.equal(stderr.match(/has run for/g).length, stderr.match(/the stall ended/g).length);
});

for (const how of ['retry sleep', 'retry read', 'retry join', 'retry timeout']) {
  test(`a task that spins on -ECANCELED is named with its line: ${how}`, async (context) => {
    const line = source.findIndex((text) => text.includes(`the line of "${how}"`)) + 1;
    const { child, until, ended } = watch(context, program, [how]);
    const report = await until(/task "stubborn" has been spinning on -ECANCELED for .*\n.*\n.*\n.*\n/);
    assert.match(report, new RegExp(`\n {4}at \\S*stall_program.c:${line}\n {4}started at .*\n.*scope is cancelled`));
    await sleep(200);
    child.kill('SIGKILL');
    assert.doesNotMatch((await ended).stderr, /spinning/);
  });
}

for (const how of ['timeouts', 'bursts']) {
  test(`cancelled awaits that come to an end are no spin: ${how}`, async (context) => {
    const { status, stderr } = await watch(context, program, [how]).ended;
    assert.equal(status, 0, stderr);
    assert.doesNotMatch(stderr, /spinning/);
  });
}

test('a call that unblocks all signals is not cut short', async (context) => {
  const { status, stdout } = await watch(context, program, ['masked']).ended;
  assert.deepEqual([status, stdout], [0, 'returned 0\n']);
});

// A sanitizer's leak check cannot attach to such a process.
const sanitized = Boolean(process.env.EDDY_SANITIZE);

test('a process that has changed its user still gets the report', { skip: sanitized }, async (context) => {
  const { status, stderr } = await watch(context, program, ['another user']).ended;
  assert.equal(status, 0, stderr);
  assert.match(stderr, /task "nap" has run for/);
});

test('a report that nobody reads does not end the program', async (context) => {
  assert.equal((await watch(context, program, ['no reader']).ended).status, 0);
});
