// The subcommands that add to, read and change a queue, and the command line itself.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Folder, lines, numbers, onEachStore, sh, startRedis, until } from './command.mjs';

const DRAIN = ['work', '--drain'];

onEachStore((open) => {
  test('several workers share a queue, and each job runs once', async (t) => {
    const folder = await open(t);
    await folder.jobs(['add'], numbers(200));
    assert.deepEqual(await folder.counts(), [200, 0, 0, 0]);
    const waiting = folder.start(['wait']);
    const following = folder.start(['results', '--follow']);
    const work = () => folder.jobs([...DRAIN, '-j4', ...sh('echo "$1" | tee -a ran')]);
    for (const { stdout, stderr } of await Promise.all([work(), work(), work()])) {
      assert.equal(stdout + stderr, '');
    }
    assert.equal((await waiting.ended).status, 0);
    assert.equal((await following.ended).stdout, lines(numbers(200)));
    assert.equal(folder.lines('ran').length, 200);
    assert.match((await folder.jobs(['status'])).stdout, /done +200\n[^]*rate[^]*ETA[^]*time taken/);
  });

  test('retry, cancel and clean', async (t) => {
    const folder = await open(t);
    await folder.jobs(['add'], ['ok', 'bad', 'unwanted']);
    await folder.jobs(['cancel', '3']);
    await folder.jobs([...DRAIN, '--', 'test', 'ok', '=']);
    assert.match((await folder.jobs(['wait'], '', 1)).stderr, /eddy jobs retry .*--queue default/);
    const [failure] = await folder.results('--failed');
    assert.deepEqual([failure.item, failure.state, failure.exit_status], ['bad', 'failed', 1]);

    await folder.jobs(['retry']);
    assert.deepEqual(await folder.counts(), [1, 0, 1, 0]);
    await folder.refused(['retry', '1'], /job 1 is missing, or in no state/);
    await folder.jobs(['clean', '--older-than', '1h']);
    await folder.jobs(['clean', '--done']);
    assert.deepEqual((await folder.results()).map((job) => job.state), ['waiting', 'cancelled']);
    await folder.jobs(['cancel']);
    await folder.jobs(['clean']);
    assert.deepEqual(await folder.results(), []);
  });

  test('plain results that leave out unended jobs are no success', async (t) => {
    const folder = await open(t);
    await folder.jobs(['add'], ['a']);
    await folder.jobs([...DRAIN, '--', 'echo']);
    await folder.jobs(['add'], ['b']);
    const partial = await folder.jobs(['results'], '', 1);
    assert.equal(partial.stdout, 'a\n');
    assert.match(partial.stderr, /leaves out 1 job that had not ended/);
    assert.equal((await folder.jobs(['results', '2', '1'], '', 1)).stdout, 'a\n');
    for (const whole of ['1', '--done', '--json']) await folder.jobs(['results', whole]);
  });

  test('plain results that lack jobs that were deleted meanwhile are no success', async (t) => {
    const folder = await open(t);
    await folder.jobs(['add'], ['a']);
    await folder.jobs([...DRAIN, '--', 'echo']);
    await folder.jobs(['add'], ['b']);
    const following = folder.start(['results', '--follow']);
    await until(() => following.stdout === 'a\n');
    following.child.kill('SIGSTOP');
    await folder.shell('eddy jobs cancel; eddy jobs clean');
    assert.equal((await following.kill('SIGCONT')).status, 1);
    assert.match(following.stderr, /lacks 1 job that was deleted/);
  });

  test('--keep spares failures, which have a limit of their own', async (t) => {
    const folder = await open(t);
    await folder.jobs(['limit', '--keep', '2']);
    await folder.jobs(['add'], ['bad1', 'bad2', 'unwanted', ...numbers(5)]);
    await folder.jobs(['cancel', '3']);
    const work = [...DRAIN, ...sh('[ "$1" -gt 0 ] 2> /dev/null')];
    const items = async () => (await folder.results()).map((job) => job.item);
    await folder.jobs(work);
    assert.deepEqual(await items(), ['bad1', 'bad2', 'unwanted', '4', '5']);
    await folder.jobs(['wait'], '', 1);
    assert.match((await folder.jobs(['limit', '--keep-failed', '2'])).stderr, /2 kept, 2 failures kept/);
    assert.equal((await folder.status()).keep_failed, 2);
    await folder.jobs(work);
    assert.deepEqual(await items(), ['bad2', 'unwanted', '4', '5']);
  });

  test('a paused queue starts nothing until it is resumed', async (t) => {
    const folder = await open(t);
    await folder.jobs(['pause']);
    await folder.jobs(['add'], ['a']);
    const worker = folder.start([...DRAIN, '--', 'touch']);
    await until(async () => (await folder.status()).workers.length === 1);
    assert.ok((await folder.status()).paused && !folder.has('a'));
    await folder.jobs(['resume']);
    await worker.ended;
    assert.ok(folder.has('a'));
  });

  test('reading means the default queue or the only one, and changing needs a choice', async (t) => {
    const folder = await open(t);
    await folder.jobs(['add', '--queue', 'later'], numbers(2));
    assert.equal((await folder.status()).queue, 'later');
    await folder.jobs(['add', '--queue', 'other'], numbers(3));
    for (const reader of ['status', 'results', 'wait', 'dashboard']) {
      await folder.refused([reader], /--queue: later, other/);
    }
    await folder.jobs(['add'], numbers(1));
    await folder.jobs(['add', '--queue', 'later'], numbers(2));
    assert.deepEqual(await folder.counts(), [1, 0, 0, 0]);
    for (const change of ['retry', 'cancel', 'pause', 'resume', 'clean', 'limit']) {
      await folder.refused([change], /--queue: default, later, other/);
    }
    await folder.refused(['wait', '--queue', 'latr'], /no queue latr; it has default, later, other/);
    await folder.jobs([...DRAIN, '--', 'true']);
    assert.deepEqual(await folder.counts('--queue', 'default'), [0, 0, 1, 0]);
  });
});

test("a job's own priority, id and retries hold for any worker", async (t) => {
  const folder = new Folder(t);
  await folder.jobs(['add', '--unique', '--retries', '0'], ['low', 'low']);
  await folder.jobs(['add', '--priority', '5', '--retries', '1', '--backoff', '0'], ['high']);
  await folder.jobs([...DRAIN, '-j1', '--retries', '5', ...sh('echo "$1" >> ran; false')]);
  assert.equal(folder.lines('ran')[0], 'high');
  assert.deepEqual(folder.lines('ran').sort(), ['high', 'high', 'low']);
  await folder.jobs(['add', '--delay', '1h'], ['later']);
  assert.equal((await folder.status()).delayed, 1);
});

test('limits bound the rate and the growth of a store', async (t) => {
  const folder = new Folder(t);
  await folder.jobs(['limit', '--keep', '5']);
  await folder.jobs(['limit', '--rate', '3000/m']);
  await folder.jobs(['add'], numbers(20));
  await folder.jobs([...DRAIN, '-j8', '--', 'true']);
  const { limits, done, elapsed, bytes } = await folder.status();
  assert.deepEqual(limits, { concurrency: 0, rate: 3000, period: 60, keep: 5 });
  assert.ok(done === 5 && elapsed > 0.3 && bytes > 0, `${done} done in ${elapsed} s`);
});

test('a million lines are added in constant memory', { skip: !!process.env.EDDY_SANITIZE }, async (t) => {
  const folder = new Folder(t);
  const peak = async (count) => {
    const add = `seq -f 'https://example.com/page/%.0f' ${count} | command time -f %M eddy jobs add`;
    return Number((await folder.shell(add)).stderr.trim().split('\n').at(-1));
  };
  const [some, many] = [await peak(300_000), await peak(1_000_000)];
  assert.ok(many < some + 8192, `${some} KiB, then ${many} KiB`);
  assert.deepEqual(await folder.counts(), [1_300_000, 0, 0, 0]);
});

test('a Redis that could lose jobs is refused', async (t) => {
  const folder = new Folder(t);
  for (const [name, value] of [['appendonly', 'no'], ['maxmemory-policy', 'allkeys-lru']]) {
    const { url } = await startRedis(t, '--maxmemory', '100mb', `--${name}`, value);
    await folder.refused(['run', '--store', url, '--', 'touch'], new RegExp(name), ['ran']);
  }
  assert.ok(!folder.has('ran'));
});

test('a password is never printed, nor left for ps to show', async (t) => {
  const { port } = await startRedis(t, '--requirepass', 'se@cret');
  const folder = new Folder(t);
  const url = `redis://:se%40cret@127.0.0.1:${port}`;
  const outcomes = [
    await folder.jobs(['run', '--store', url, ...sh('cat /proc/$PPID/cmdline; false')], ['a'], 1),
    await folder.jobs(['status', '--store', url]),
    await folder.jobs(['status', '--store', url.replace('se%', 'x%')], '', 2),
    await folder.jobs(['status', `--stroe=${url}`], '', 2),
    await folder.jobs(['add', url], '', 2),
  ];
  for (const { stdout, stderr } of outcomes) assert.doesNotMatch(stdout + stderr, /cret/);

  folder.env.EDDY_STORE = url;
  const { stderr } = await folder.jobs(['wait'], '', 1);
  const advised = await folder.shell(/failures: (.*)/.exec(stderr)[1]);
  assert.equal(advised.status, 0, advised.stderr);
});

test('mistakes on the command line are named', async (t) => {
  const folder = new Folder(t);
  const mistakes = {
    staus: /did you mean status\?/,
    '--queue a status': /subcommand comes first/,
    'run --retrys 2 -- true': /no option --retrys; did you mean --retries\?/,
    'status --jsno': /did you mean --json\?/,
    'help staus': /did you mean status\?/,
    'run --fresh=yes -- true': /takes no value/,
    'status --drain': /status has no option --drain/,
    'run -j many -- true': /--jobs takes a whole number/,
    'run -j0 -- true': /--jobs takes a whole number from 1/,
    'run --timeout 5x -- true': /--timeout takes a time/,
    'status --queue': /--queue needs a value/,
    'run list echo': /goes after --/,
    'run list --': /goes after --/,
    'add -- echo': /takes no command/,
    'add --store 127.0.0.1:1': /starts with redis:/,
    'add --store :secret@localhost': /starts with redis:/,
    'add --store :memory:': /a store is a file on disk/,
    'add --store file::memory:': /a store is a file on disk/,
    'work --queue a --queue b -- true': /--queue is given twice/,
    'add --store a.db --store b.db': /--store is given twice/,
    'run --resume --fresh -- true': /either --resume or --fresh/,
    'cancel all': /not a job's number/,
    status: /eddy-jobs\.db/,
  };
  for (const [line, message] of Object.entries(mistakes)) await folder.refused(line.split(' '), message);
  assert.deepEqual(fs.readdirSync(folder.path), []);
});

test('a command that is quoted whole is refused before any job fails for it', async (t) => {
  const folder = new Folder(t);
  for (const command of ['wc -l {}', './tool {}', 'cat texts/{}']) {
    const { stderr } = await folder.jobs(['run', '/dev/null', '--', command], '', 2);
    assert.match(stderr, /do not quote it whole/);
  }
});

test('every subcommand has help with an example', async (t) => {
  const folder = new Folder(t);
  const names = (await folder.jobs(['--help'])).stdout.match(/(?<=^ {2})[a-z]+(?= {2})/gm);
  assert.equal(names.length, 13);
  for (const name of names) {
    const { stdout } = await folder.jobs([name, '--help']);
    assert.match(stdout, new RegExp(`^Usage: eddy jobs ${name} [^]*--store[^]*Example[^]*jobs ${name}`));
  }
});
