// No command runs beside its rerun: not one that left its group, nor one whose worker got Ctrl-Z.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { eddy, Folder, isRunning, lines, numbers, resumed, sh, startRedis, until } from './command.mjs';

// It ends with its folder, so that a test that fails leaves nothing behind.
const LINGER = `sh -c 'echo $$ >> pids; while [ -e pids ] && [ ! -e go ]; do sleep 0.1; done'`;
// The lock is held for as long as any process of the first attempt lives.
const escaping = (how) => sh(`exec 9> lock$1; flock -n 9 || echo overlap; [ -e again ] || ${how} ${LINGER}; echo $1`);

const started = (folder, count) => until(() => folder.lines('pids').length === count);
const running = (folder) => folder.lines('pids').map(isRunning);

function isSuspended(pid) {
  try {
    return /\) T/.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** The kernel suspends only a group that a shell could resume, so this one is made as by a shell. */
const startAsJob = (folder, args, items = []) =>
  folder.spawn('perl', ['-e', '$SIG{TSTP} = "DEFAULT"; setpgrp; exec @ARGV', eddy, 'jobs', ...args], lines(items));

/** A shell that was starting a program waits for that, which is suspended in its place. */
function isHeld(pid) {
  const children = fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
  return isSuspended(pid) || children.some(isSuspended);
}

async function suspend(folder, worker) {
  worker.child.kill('SIGTSTP');
  await until(() => isSuspended(worker.child.pid));
  await until(() => folder.lines('pids').every(isHeld));
}

describe('processes that leave the group', { concurrency: 4 }, () => {
  for (const how of ['timeout 100', 'setsid -w']) {
    test(`through ${how} end before a killed worker's jobs run again`, async (t) => {
      const folder = new Folder(t);
      const args = ['run', '-j3', ...escaping(how)];
      const run = folder.start(args, numbers(3));
      await started(folder, 3);
      await run.kill('SIGKILL');
      assert.deepEqual(running(folder), [true, true, true]);
      folder.write('again', '');
      assert.equal((await folder.jobs(resumed(args), numbers(3))).stdout, lines(numbers(3)));
      assert.deepEqual(running(folder), [false, false, false]);
    });
  }

  test('end with a job that is cancelled or handed back, and those of other jobs do not', async (t) => {
    const folder = new Folder(t);
    const worker = folder.start(['work', '-j2', '--grace', '1ms', ...escaping('timeout 100')]);
    const other = folder.start(['work', '--queue', 'other', ...escaping('timeout 100')]);
    for (const [index, queue] of ['default', 'default', 'other'].entries()) {
      await folder.jobs(['add', '--queue', queue], [index]);
      await started(folder, index + 1);
    }
    await folder.jobs(['cancel', '1', '--queue', 'default']);
    await until(() => !running(folder)[0]);
    assert.deepEqual(running(folder), [false, true, true]);
    await worker.kill('SIGTERM');
    assert.deepEqual(running(folder), [false, false, true]);
    await other.kill('SIGKILL');
  });

  test('are spared by the same job in a copy of the store', async (t) => {
    const folder = new Folder(t);
    const command = escaping('timeout 100');
    await folder.jobs(['add'], ['1']);
    const worker = folder.start(['work', ...command]);
    await started(folder, 1);
    await worker.kill('SIGKILL');
    folder.write('again', '');
    await folder.shell('mkdir copy && cp eddy-jobs.db* copy');
    await folder.jobs(['work', '--drain', '--store', 'copy/eddy-jobs.db', ...command]);
    assert.deepEqual(running(folder), [true]);
    await folder.jobs(['work', '--drain', '--store', `${folder.path}/eddy-jobs.db`, ...command]);
    assert.deepEqual(running(folder), [false]);
  });
});

describe('Ctrl-Z', { concurrency: 4 }, () => {
  test('suspends commands, which go on afterwards if nobody took their jobs', async (t) => {
    const folder = new Folder(t);
    const run = startAsJob(folder, ['run', '-j2', '--lease', '3s', ...escaping('timeout 100')], numbers(2));
    await started(folder, 2);
    await suspend(folder, run);
    await sleep(3000);
    folder.write('go', '');
    assert.equal((await run.kill('SIGCONT')).status, 0, run.stderr);
    assert.equal(run.stdout, '1\n2\n');
    assert.equal(folder.lines('pids').length, 2);
  });

  test('does not catch a command that is just starting', async (t) => {
    const folder = new Folder(t);
    await folder.jobs(['add'], numbers(20000));
    const worker = startAsJob(folder, ['work', '-j8', '--', 'touch']);
    const { pid } = worker.child;
    await until(() => folder.has('1'));
    for (let round = 0; round < 60; round++) {
      process.kill(-pid, 'SIGTSTP');
      await until(() => isSuspended(pid));
      process.kill(-pid, 'SIGCONT');
      await sleep(10);
    }
    assert.equal((await worker.kill('SIGTERM')).status, 0);
    assert.equal((await folder.status()).failed, 0);
  });

  const WORKER = `read -r job; ${LINGER}; echo '{"id":1,"output":"first"}'`;
  for (const [kind, command] of [
    ['commands', escaping('timeout 100')],
    ['long-lived workers', ['--workers', '1', '--', 'sh', '-c', WORKER]],
  ]) {
    test(`never resumes ${kind} whose jobs another worker took`, async (t) => {
      const folder = new Folder(t, { EDDY_STORE: (await startRedis(t)).url });
      await folder.jobs(['add'], ['1']);
      const worker = startAsJob(folder, ['work', '--drain', '--lease', '3s', ...command]);
      await started(folder, 1);
      await suspend(folder, worker);
      await folder.jobs(['work', '--drain', '--', 'echo', 'second']);
      assert.equal((await worker.kill('SIGCONT')).status, 0, worker.stderr);
      await until(() => !running(folder)[0]);
      assert.equal((await folder.jobs(['results'])).stdout, 'second 1\n');
    });
  }

  for (const [name, fd] of [['stdout', 1], ['stderr', 2]]) {
    test(`works while nobody reads ${name}`, async (t) => {
      const folder = new Folder(t);
      const run = startAsJob(folder, ['run', ...sh(`head -c 4000000 /dev/zero >&${fd}`)], ['1']);
      const stream = run.child[name].pause();
      await until(() => stream.readableLength > 0);
      await sleep(200);
      await suspend(folder, run).finally(() => stream.resume());
      assert.equal((await run.kill('SIGCONT')).status, 0);
      assert.equal(run[name].replace(/[^\0]/g, '').length, 4000000);
    });
  }
});
