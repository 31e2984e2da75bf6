// `eddy jobs run` twice: it runs again, unless it is asked to resume.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eddy, Folder, lines, numbers, onEachStore, resumed, sh, startRedis, until } from './command.mjs';

// Item 3 waits for the file `go`.
const HELD = sh('echo "$1" >> ran; [ "$1" != 3 ] || until [ -e go ]; do sleep 0.05; done; echo "$1$MARK"');

const queueIn = (message) => /--queue (\S+)/.exec(message)[1];
const lastLine = ({ stderr }) => stderr.trimEnd().split('\n').at(-1);

/** Ends a run of four items with a signal, once two are done. */
async function interrupt(folder, args, signal) {
  const run = folder.start(args, numbers(4));
  await until(() => run.stdout === '1\n2\n' && folder.lines('ran').length === 3);
  await run.kill(signal);
  folder.write('go', '');
  folder.write('ran', '');
  folder.env.MARK = ' again';
  return run;
}

const AFRESH = lines(numbers(4).map((n) => `${n} again`));
const RESUMED = lines(['1', '2', '3 again', '4 again']);

onEachStore((open) => {
  for (const queue of [[], ['--queue', 'named']]) {
    const where = queue.length ? ', in a named queue' : '';
    const run = ['run', '-j1', '--grace', '0', ...queue];

    test(`every item runs every time${where}`, async (t) => {
      const folder = await open(t);
      for (const [text, mark] of [['old', 'staging'], ['new', 'prod']]) {
        folder.write('file', text);
        folder.env.MARK = mark;
        const { stdout, stderr } = await folder.jobs([...run, ...sh('cat "$1"; echo " $MARK"')], ['file']);
        assert.deepEqual([stdout, stderr], [`${text} ${mark}\n`, '']);
        assert.equal((await folder.jobs(['results'])).stdout, stdout);
      }
    });

    test(`--resume reuses nothing from before the last fresh start${where}`, async (t) => {
      const folder = await open(t);
      const args = [...run, ...sh('echo "$1$MARK"')];
      folder.env.MARK = '1';
      const first = await folder.jobs(resumed(args), ['a', 'b', 'c']);
      assert.match(first.stderr, /nothing to resume, so every item runs/);
      folder.env.MARK = '2';
      await folder.jobs(args, ['b']);
      folder.env.MARK = '3';
      const before = await folder.shell('date +%F');
      const third = await folder.jobs(resumed(args), ['a', 'b', 'c']);
      assert.equal(third.stdout, lines(['a3', 'b2', 'c3']));
      const [, day] = /^eddy: 2 done, 1 reused \(from (\S+) \d\d:\d\d\)$/.exec(lastLine(third));
      assert.ok(Math.abs(new Date(day) - new Date(before.stdout.trim())) <= 86_400_000);
    });

    for (const signal of ['SIGTERM', 'SIGKILL']) {
      test(`after ${signal} a run starts afresh, and the other can still be resumed${where}`, async (t) => {
        const folder = await open(t);
        await interrupt(folder, [...run, ...HELD], signal);
        const { stdout, stderr } = await folder.unattended([...run, ...HELD], numbers(4));
        assert.equal(stdout, AFRESH);
        assert.match(stderr, /interrupted.* 2 results are set aside for 14 days, in queue /);
        assert.equal((await folder.unattended([...run, ...HELD], numbers(4))).stderr, '');
        assert.equal((await folder.jobs(resumed([...run, ...HELD]), numbers(4))).stdout, AFRESH);

        const aside = await folder.jobs(['results', '--done', '--queue', queueIn(stderr)]);
        assert.equal(aside.stdout, '1\n2\n');
        const advised = await folder.shell(`seq 4 | ${/same input: (.*)/.exec(stderr)[1]}`);
        assert.equal(advised.stdout, RESUMED);
      });
    }

    test(`equal runs that overlap neither wait for nor erase each other${where}`, async (t) => {
      const folder = await open(t);
      const args = [...run, ...HELD];
      const slow = folder.start(args, numbers(4));
      await until(() => slow.stdout === '1\n2\n');
      for (let i = 0; i < 2; i++) assert.equal((await folder.jobs(args, ['1', '9'])).stdout, '1\n9\n');
      folder.write('go', '');
      assert.equal((await slow.ended).status, 0, slow.stderr);
      assert.equal(slow.stdout, lines(numbers(4)));
      assert.equal(folder.lines('ran').length, 8);
    });
  }

  test('equal runs that start together each run their own items', async (t) => {
    const folder = await open(t);
    const runs = numbers(5).map(async (n) => {
      const items = [...numbers(10), `own ${n}`];
      const { stdout } = await folder.jobs(['run', ...sh('echo "$1" | tee -a ran')], items);
      assert.equal(stdout, lines(items));
    });
    await Promise.all(runs);
    assert.equal(folder.lines('ran').length, 55);
  });

  test('--resume waits for an equal run, and does no work twice', async (t) => {
    const folder = await open(t);
    const first = folder.start(['run', '-j1', ...HELD], numbers(4));
    await until(() => first.stdout === '1\n2\n');
    const second = folder.start(['run', '--resume', ...HELD], numbers(4));
    await until(() => second.stderr.includes('waiting for it'));
    folder.write('go', '');
    assert.equal((await second.ended).stdout, lines(numbers(4)));
    assert.deepEqual(folder.lines('ran'), numbers(4));
  });

  test('the advice after --fresh retries only the failures', async (t) => {
    const folder = await open(t);
    folder.write('my list', lines(['good', 'bad']));
    const script = `echo "$1" >> ran; [ "$1" = 'good' ] || [ -e fixed ]`;
    const failed = await folder.jobs(['run', 'my list', '--fre', '-j1', ...sh(script)], '', 1);
    assert.equal(lastLine(failed), 'eddy: 1 done, 1 failed, 0 cancelled');
    folder.write('fixed', '');
    const advised = await folder.shell(/to retry only those: (.*)/.exec(failed.stderr)[1]);
    assert.equal(advised.status, 0, advised.stderr);
    assert.deepEqual(folder.lines('ran'), ['good', 'bad', 'bad']);
  });

  test("another command's run in a named queue leaves an interrupted one its due", async (t) => {
    const folder = await open(t);
    const run = ['run', '-j1', '--queue', 'named'];
    await interrupt(folder, [...run, ...HELD], 'SIGKILL');
    for (const fresh of [[], ['--fresh']]) {
      assert.equal((await folder.unattended([...run, ...fresh, '--', 'echo'], ['x'])).stderr, '');
    }
    assert.match((await folder.unattended([...run, ...HELD], numbers(4))).stderr, /2 results are set aside/);
  });

  test('a queue that is named like the program does not mix with the unnamed runs', async (t) => {
    const folder = await open(t);
    await interrupt(folder, ['run', '-j1', '--queue', 'sh', ...HELD], 'SIGKILL');
    await folder.jobs(['run', ...HELD], numbers(4));
    await folder.unattended(['run', '--queue', 'sh', ...HELD], numbers(4));
    assert.equal((await folder.jobs(['run', '--resume', ...HELD], numbers(4))).stdout, AFRESH);
  });

  test('--fresh gives up an interrupted run without a word', async (t) => {
    const folder = await open(t);
    const stopped = await interrupt(folder, ['run', '-j1', '--grace', '0', ...HELD], 'SIGINT');
    const { stdout, stderr } = await folder.jobs(['run', '--fresh', ...HELD], numbers(4));
    assert.deepEqual([stdout, stderr], [AFRESH, '']);
    await folder.refused(['results', '--queue', queueIn(stopped.stderr)], /has no queue/);
  });
});

for (const [answer, expected] of [['y', RESUMED], ['next\nYes', RESUMED], ['\nyarn build\nn', AFRESH]]) {
  test(`a terminal is asked whether to resume, and answers ${JSON.stringify(answer)}`, async (t) => {
    const folder = new Folder(t);
    await interrupt(folder, ['run', '-j1', '--grace', '0', ...HELD], 'SIGINT');
    const line = `seq 4 | ${eddy} jobs run -- sh -c '${HELD[3]}' sh {} > out 2> err`;
    const { stdout } = await folder.spawn('script', ['-qec', line, '/dev/null'], `${answer}\n`).ended;
    assert.match(stdout, /interrupted .* ago, with 2 of 4 items done.*\nResume it\?/s);
    assert.equal(lines(folder.lines('out')), expected);
    assert.equal(/set aside/.test(folder.lines('err')), expected === AFRESH);
  });
}

test('a run in the background of a terminal is not asked', async (t) => {
  const folder = new Folder(t);
  await interrupt(folder, ['run', '-j1', ...HELD], 'SIGKILL');
  folder.write('job', `set -m; seq 4 | ${eddy} jobs run -- sh -c '${HELD[3]}' sh {} > out & wait`);
  const { stdout } = await folder.spawn('script', ['-qec', 'bash job', '/dev/null']).ended;
  assert.match(stdout, /set aside/);
  assert.equal(lines(folder.lines('out')), AFRESH);
});

test('a reader that had seen enough has interrupted nothing', async (t) => {
  const folder = new Folder(t);
  for (let i = 0; i < 2; i++) {
    const { stdout, stderr } = await folder.shell('seq 5000 | setsid -w eddy jobs run -- echo | head -1');
    assert.deepEqual([stdout, stderr], ['1\n', '']);
  }
  assert.equal((await folder.jobs(['status'])).stderr, '', 'and only its last queue is left');
});

test('a run that 0.1.0 stopped for a signal, which left no mark, is set aside too', async (t) => {
  const folder = new Folder(t, { EDDY_STORE: 'my.db' });
  await interrupt(folder, ['run', '-j1', '--grace', '0', ...HELD], 'SIGINT');
  await folder.shell(`sqlite3 my.db 'DELETE FROM members'`);
  const { stderr } = await folder.unattended(['run', ...HELD], numbers(4));
  delete folder.env.EDDY_STORE;
  assert.equal((await folder.shell(`seq 4 | ${/same input: (.*)/.exec(stderr)[1]}`)).stdout, RESUMED);
});

test('a fresh start that is killed while it deletes the old results leaves none to reuse', async (t) => {
  const folder = new Folder(t, { EDDY_STORE: 'my.db', MARK: ' old' });
  const run = ['run', '--queue', 'named', ...sh('echo "$1$MARK"')];
  await folder.jobs(run, numbers(2));
  const refuse = `CREATE TRIGGER refuse BEFORE DELETE ON jobs BEGIN SELECT RAISE(FAIL, 'cut short'); END`;
  await folder.shell(`sqlite3 my.db "${refuse}"`);
  await folder.refused(run, /cut short/, numbers(2));
  await folder.shell(`sqlite3 my.db 'DROP TRIGGER refuse'`);
  folder.env.MARK = ' new';
  assert.equal((await folder.jobs(resumed(run), numbers(2))).stdout, '1 new\n2 new\n');
});

test("a run whose queue Redis has lost does not work another run's jobs", async (t) => {
  const { url, port } = await startRedis(t);
  const folder = new Folder(t, { EDDY_STORE: url, MARK: ' old' });
  const old = folder.start(['run', '-j1', ...HELD], numbers(9));
  await until(() => folder.lines('ran').length === 3);
  old.child.kill('SIGSTOP');
  await folder.shell(`redis-cli -p ${port} flushall; redis-cli -p ${port} client kill type normal`);
  folder.env.MARK = ' new';
  const fresh = folder.start(['run', '-j1', '--grace', '0', ...HELD], numbers(9));
  await until(() => folder.lines('ran').length === 6);
  old.child.kill('SIGCONT');
  assert.equal((await old.ended).status, 2);
  folder.write('go', '');
  assert.equal((await fresh.ended).stdout, lines(numbers(9).map((n) => `${n} new`)));
});

test('in a store of the user, only runs that were set aside expire', async (t) => {
  const folder = new Folder(t, { EDDY_STORE: 'my.db' });
  await folder.jobs(['add'], ['kept']);
  await interrupt(folder, ['run', '-j1', ...HELD], 'SIGKILL');
  const aside = queueIn((await folder.unattended(['run', ...HELD], numbers(4))).stderr);
  const age = (days) => `added_at = added_at - ${days * 864e8}, ended_at = ended_at - ${days * 864e8}`;
  for (const [days, status] of [[13, 0], [2, 2]]) {
    await folder.shell(`sqlite3 my.db 'UPDATE queues SET ${age(days)}'`);
    await folder.jobs(['run', '--resume', ...HELD], numbers(4));
    await folder.jobs(['results', '--done', '--queue', aside], '', status);
  }
  assert.deepEqual(await folder.counts(), [1, 0, 0, 0]);
  assert.equal(folder.lines('ran').length, 4);
});
