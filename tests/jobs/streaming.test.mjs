// `eddy jobs run` on an input that comes slowly, or never ends.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Folder, lines, numbers, onEachStore, OPEN, resumed, sh, until } from './command.mjs';

const NOTED = sh('echo "$1" >> ran; echo "$1"');

/** A long-lived worker whose output is the item, or with `held` none for the item "slow". */
const echoing = (held = false) => [
  '--workers', '1', '-j', '500', '--', 'sed', '-uE', `${held ? '/"slow"/d; ' : ''}s/.*"id":([0-9]+).*"item":"(.*)".*/{"id":\\1,"output":"\\2\\\\n"}/`,
];

/** Returns the number of jobs in the queue, once that is at least `least` and has stopped growing. */
async function settledCount(folder, least) {
  const count = async () => {
    const { status, stdout } = await folder.start(['status', '--json']).ended;
    const { waiting, running, done } = status === 0 ? JSON.parse(stdout) : { waiting: 0, running: 0, done: 0 };
    return waiting + running + done;
  };
  let last = 0;
  await until(async () => {
    const before = await count();
    await sleep(300);
    last = await count();
    return last >= least && last === before;
  });
  return last;
}

onEachStore((open) => {
  test('a job starts, and its output comes, while the input is still open', async (t) => {
    const run = (await open(t)).start(['run', '--', 'echo'], OPEN);
    for (const count of [1, 2, 3]) {
      run.child.stdin.write(`${count}\n`);
      await until(() => run.stdout === lines(numbers(count)));
    }
    run.child.stdin.end('last');
    assert.equal((await run.ended).status, 0, run.stderr);
    assert.deepEqual([run.stdout, run.stderr], ['1\n2\n3\nlast\n', '']);
  });

  test('a bad line stops the reading, and the run resumes once it is mended', async (t) => {
    const folder = await open(t);
    const args = ['run', '-j1', ...sh('until [ -e go ]; do sleep 0.02; done; echo "$1" >> ran; echo "$1"')];
    const run = folder.start(args, OPEN);
    run.child.stdin.write('a\nb\nc\0\nd\n');
    await until(() => /line 3 of standard input holds a NUL/.test(run.stderr));
    folder.write('go', '');
    assert.equal((await run.ended).status, 2);
    assert.equal(run.stdout, 'a\nb\n');
    assert.equal((await folder.jobs(resumed(args), ['a', 'b', 'c', 'd'])).stdout, 'a\nb\nc\nd\n');
    assert.deepEqual(folder.lines('ran'), ['a', 'b', 'c', 'd']);
  });

  test('a stream that was stopped resumes, as a stream or as a file', async (t) => {
    const folder = await open(t);
    const first = folder.start(['run', ...NOTED], OPEN);
    first.child.stdin.write('a\nb\nunfinished');
    await until(() => first.stdout === 'a\nb\n');
    assert.equal((await first.kill('SIGTERM')).status, 143);
    assert.match(first.stderr, /2 of 2 items printed, before the input's end/);

    const second = folder.start(['run', '--resume', ...NOTED], OPEN);
    second.child.stdin.write('b\nc\n');
    await until(() => second.stdout === 'b\nc\n');
    await second.kill('SIGKILL');

    folder.write('list', 'a\nb\nc\nd\n');
    assert.equal((await folder.jobs(['run', 'list', '--resume', ...NOTED])).stdout, 'a\nb\nc\nd\n');
    assert.deepEqual(folder.lines('ran').sort(), ['a', 'b', 'c', 'd']);
  });

  test('a stream that resumes failed items never prints their old output', async (t) => {
    const folder = await open(t);
    const args = ['run', ...sh('[ -e fixed ] || { echo old; exit 1; }; echo "$1"')];
    await folder.jobs(args, numbers(60), 1);
    folder.write('fixed', '');
    const run = folder.start(resumed(args), OPEN);
    for (const item of numbers(60)) {
      run.child.stdin.write(`${item}\n`);
      await sleep(item % 7);
    }
    run.child.stdin.end();
    assert.deepEqual([(await run.ended).status, run.stdout], [0, lines(numbers(60))]);
  });

  test('a stream that has no good item yet neither replaces nor hides the last run', async (t) => {
    const folder = await open(t);
    await folder.jobs(['run', '--queue', 'q', '--', 'echo'], numbers(2));
    await folder.refused(['run', '--queue', 'q', '--', 'echo'], /use -0/, 'a\0b\0');
    const { stdout } = await folder.shell('(sleep 0.2; eddy jobs results) | eddy jobs run -- echo got');
    assert.equal(stdout, 'got 1\ngot 2\n');
  });

  test('--keep bounds the store, and hides no failure', async (t) => {
    const folder = await open(t);
    const run = folder.start(['run', '--keep', '2', ...sh('echo "$1"; [ "$1" != bad ]')], OPEN);
    let sent = 'bad\na\nb\na\nb\n';
    run.child.stdin.write(sent);
    await until(async () => {
      await until(() => run.stdout === sent);
      sent += 'a\n';
      run.child.stdin.write('a\n');
      const { done, failed } = await folder.status();
      return failed === 0 && done <= 3;
    });
    run.child.stdin.end('b\nbad\nb\nz\n');
    assert.equal((await run.ended).status, 1);
    assert.equal(run.stdout, `${sent}b\nbad\nb\nz\n`);
    assert.doesNotMatch(run.stderr, /to retry only those/);
    assert.match(run.stderr, new RegExp(`${sent.split('\n').length + 1} done, 2 failed`));
    assert.equal((await folder.jobs(['results'])).stdout, 'b\nz\n');
  });
});

test('an endless input ends with the reader of the output', async (t) => {
  const folder = new Folder(t);
  const { stdout, stderr, status } = await folder.shell('yes | eddy jobs run -- echo | head -2; exit ${PIPESTATUS[1]}');
  assert.deepEqual([stdout, stderr, status], ['y\ny\n', '', 141]);
  const [waiting] = await folder.counts();
  assert.ok(waiting < 15_000, `${waiting}`);
});

test('reading waits for slow jobs, and then goes on', async (t) => {
  const folder = new Folder(t);
  const items = numbers(40_000);
  const worker = echoing();
  const gated = ['sh', '-c', 'until [ -e go ]; do sleep 0.05; done; exec "$@"', 'sh'];
  const run = folder.start(['run', ...worker.slice(0, 5), ...gated, ...worker.slice(5)], items);
  assert.ok((await settledCount(folder, 10_000)) < 15_000);
  folder.write('go', '');
  assert.equal((await run.ended).stdout, lines(items));
});

for (const mode of ['--keep-order', '--unordered']) {
  test(`reading waits for a slow reader of the output, with ${mode}`, async (t) => {
    const folder = new Folder(t);
    const items = numbers(60_000).map((n) => n.padEnd(20));
    const run = folder.start(['run', mode, ...echoing()], items);
    run.child.stdout.pause();
    assert.ok((await settledCount(folder, 10_000)) < 50_000);
    run.child.stdout.resume();
    assert.equal((await run.ended).status, 0, run.stderr);
    const printed = run.stdout.split('\n').slice(0, -1);
    if (mode === '--unordered') printed.sort((a, b) => a - b);
    assert.ok(lines(printed) === lines(items), `${printed.length} lines`);
  });
}

test('one slow job does not keep the others from running', async (t) => {
  const folder = new Folder(t);
  const run = folder.start(['run', ...echoing(true)], ['slow', ...numbers(20_000)]);
  await settledCount(folder, 20_001);
  await until(async () => (await folder.status()).done === 20_000);
  assert.equal(run.stdout, '');
});

test('a named pipe is a stream, which may get its writer later', async (t) => {
  const folder = new Folder(t);
  await folder.shell('mkfifo fifo');
  const run = folder.start(['run', 'fifo', '--', 'echo']);
  const writer = await fs.promises.open(`${folder.path}/fifo`, 'w');
  await writer.write('a\n');
  await until(() => run.stdout === 'a\n');
  await writer.close();
  assert.equal((await run.ended).status, 0);
});

test('a run that outlives its results deletes them, and a young one keeps what it reuses', async (t) => {
  const folder = new Folder(t);
  folder.write(
    'later.c',
    `#include <time.h>
    #include <unistd.h>
    time_t time(time_t *unused) {
      struct timespec now;
      clock_gettime(CLOCK_REALTIME, &now);
      return now.tv_sec + (access("later", F_OK) ? 0 : 15 * 86400);
    }`,
  );
  assert.equal((await folder.shell('cc -shared -fPIC later.c -o later.so')).status, 0);
  await folder.jobs(['run', '--', 'echo'], ['old']);
  await folder.shell(`sqlite3 ${folder.runsStore} 'UPDATE jobs SET at = at - ${15 * 864e8}'`);
  for (const [ages, kept] of [[false, 'old\nnew\n'], [true, 'new\n']]) {
    folder.env.LD_PRELOAD = `${folder.path}/later.so`;
    const run = folder.start(['run', '--resume', '--', 'echo'], OPEN);
    delete folder.env.LD_PRELOAD;
    run.child.stdin.write('old\nnew\n');
    await until(() => run.stdout === 'old\nnew\n');
    if (ages) folder.write('later', '');
    run.child.stdin.end();
    assert.equal((await run.ended).status, 0, run.stderr);
    assert.equal((await folder.jobs(['results'])).stdout, kept);
  }
});
