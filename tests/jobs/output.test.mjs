// What `eddy jobs run` prints and when, and --halt.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Folder, isRunning, lines, numbers, onEachStore, OPEN, resumed, sh, until } from './command.mjs';

const GATE = 'until [ -e "go-$1" ]; do sleep 0.02; done';
const sorted = (text) => text.split('\n').slice(0, -1).sort();

/** A long-lived worker that fails the item "bad" for good, and never answers "slow". */
const WORKER = [
  '--workers', '1', '-j4', '--', 'sed', '-uE',
  '/"slow"/d; s/"item":"bad"/"error":"no","retry":false/; s/"item":"(.*)"/"output":"\\1\\\\n"/',
];

onEachStore((open) => {
  test('--unordered prints each whole output when its job ends, and reused ones too', async (t) => {
    const folder = await open(t);
    const args = ['run', '-j3', '--unordered', ...sh(`echo "$1 begins"; ${GATE}; echo "$1 ends"`)];
    const run = folder.start(args, ['a', 'b', 'c']);
    let expected = '';
    for (const item of ['c', 'a', 'b']) {
      folder.write(`go-${item}`, '');
      expected += `${item} begins\n${item} ends\n`;
      await until(() => run.stdout === expected);
    }
    assert.deepEqual([(await run.ended).status, run.stdout], [0, expected]);
    folder.write('go-d', '');
    assert.deepEqual(sorted((await folder.jobs(resumed(args), ['a', 'd', 'b', 'c'])).stdout), sorted(`${expected}d begins\nd ends\n`));
    assert.match((await folder.jobs(['results'])).stdout, /^a begins\na ends\nd begins/);
  });

  test('--halt soon lets running jobs finish, starts no other, and can be resumed', async (t) => {
    const folder = await open(t);
    const script = `echo "$1" >> ran; case $1 in 1) ${GATE};; 2|4) [ -e fixed ] || exit 3;; esac; echo "$1"`;
    const args = ['run', '-j2', '--halt', 'soon,fail=2', ...sh(script)];
    const run = folder.start(args, numbers(50));
    await until(() => run.stderr.includes('halting, since 2 jobs have failed'));
    folder.write('go-1', '');
    assert.deepEqual([(await run.ended).status, run.stdout], [1, '1\n3\n']);
    assert.deepEqual(folder.lines('ran').sort(), numbers(4));
    assert.deepEqual(await folder.counts(), [46, 0, 2, 2]);

    folder.write('fixed', '');
    const again = await folder.shell(`seq 50 | ${/to resume, with the same input: (.*)/.exec(run.stderr)[1]}`);
    assert.deepEqual([again.status, again.stdout], [0, lines(numbers(50))]);
    assert.equal(folder.lines('ran').length, 52);
  });

  test('--halt now stops running jobs, which wait again', async (t) => {
    const folder = await open(t);
    const script = '[ $1 = slow ] && echo $$ > pid && exec sleep 600; until [ -s pid ]; do sleep 0.02; done; echo partial; false';
    const run = folder.start(['run', '-j2', '--halt', 'now,fail=1', ...sh(script)], OPEN);
    run.child.stdin.write('slow\nbad\nnext\n');
    assert.deepEqual([(await run.ended).status, run.stdout], [1, 'partial\n']);
    assert.deepEqual(await folder.counts(), [2, 0, 0, 1]);
    assert.ok(!isRunning(folder.lines('pid')[0]));
  });
});

test('--unordered prints only the last attempt, and loses nothing to a slow reader', async (t) => {
  const folder = new Folder(t);
  const flaky = sh('echo >> "$1"; wc -l < "$1"; false');
  assert.equal((await folder.jobs(['run', '--unordered', '--retries', '2', '--backoff', '1ms', ...flaky], ['n'], 1)).stdout, '3\n');

  folder.write('list', lines([...'abcdef']));
  const run = folder.start(['run', 'list', '--unordered', ...sh('head -c 10000000 /dev/zero | tr "\\0" "$1"; echo >> ran')]);
  run.child.stdout.pause();
  await until(() => folder.lines('ran').length === 6);
  run.child.stdout.resume();
  const { bytes } = await run.ended;
  const outputs = Array.from({ length: 6 }, (_, i) => bytes.subarray(i * 1e7, (i + 1) * 1e7));
  assert.equal(bytes.length, 6e7);
  assert.ok(outputs.every((each) => each.equals(Buffer.alloc(1e7, each[0]))));
  assert.equal(new Set(outputs.map((each) => each[0])).size, 6);
});

test('--line-buffer prints whole lines as they come, once, on both outputs', async (t) => {
  const folder = new Folder(t);
  const script = `printf "one\\n$1 "; printf "$1 " >&2; ${GATE}; printf "two\\nend\\n"; echo warns >&2`;
  const run = folder.start(['run', '-j2', '--line-buffer', ...sh(script)], ['a', 'b']);
  await until(() => run.stdout === 'one\none\n');
  folder.write('go-b', '');
  await until(() => run.stdout === 'one\none\nb two\nend\n' && run.stderr === 'b warns\n');
  folder.write('go-a', '');
  assert.equal((await run.ended).stdout, 'one\none\nb two\nend\na two\nend\n');
  assert.equal((await folder.jobs(['results'])).stdout, 'one\na two\nend\none\nb two\nend\n');

  assert.equal((await folder.jobs(['run', '--line-buffer', '--', 'printf'], ['x\\nunfinished'])).stdout, 'x\nunfinished');
  const cut = await folder.jobs(['run', '--line-buffer', '--max-output', '5', '--', 'yes'], ['y'], 1);
  assert.equal(cut.stdout, 'y\ny\ny');
  const ordered = await folder.jobs(['run', '-k', '--line-buffer', '-j2', ...sh('echo $1; sleep $1; echo $1')], ['0.1', '0']);
  assert.equal(ordered.stdout, '0.1\n0.1\n0\n0\n');
});

test('a reader that leaves ends a job that --line-buffer is printing', async (t) => {
  const line = `echo a | eddy jobs run --line-buffer -- sh -c 'while echo y; do sleep 0.01; done' | head -1; exit \${PIPESTATUS[1]}`;
  const { stdout, stderr, status } = await new Folder(t).shell(line);
  assert.deepEqual([stdout, stderr, status], ['y\n', '', 141]);
});

test("long-lived workers' outputs come early too, and their failures halt", async (t) => {
  for (const mode of ['--unordered', '--line-buffer']) {
    const run = new Folder(t).start(['run', mode, '--tag', '--retries', '5', '--halt', 'now,fail=1', ...WORKER], OPEN);
    run.child.stdin.write('slow\nquick\n');
    await until(() => run.stdout === 'quick\tquick\n');
    run.child.stdin.write('bad\n');
    assert.deepEqual([(await run.ended).status, run.stdout], [1, 'quick\tquick\n']);
  }
});

test('--tag starts each line of both outputs, and is not stored', async (t) => {
  const folder = new Folder(t);
  const command = sh('printf "1\\n\\n2\\n"; printf "oh" >&2; sleep 0.01; printf " no\\nlast" >&2');
  for (const mode of ['-k', '--unordered', '--line-buffer']) {
    const { stdout, stderr } = await folder.jobs(['run', '-0', '--tag', mode, ...command], 'a\nb');
    assert.equal(stdout, 'a\\nb\t1\na\\nb\t\na\\nb\t2\n');
    assert.equal(stderr, 'a\\nb\toh no\na\\nb\tlast\n');
  }
  assert.equal((await folder.jobs(['results'])).stdout, '1\n\n2\n');
  assert.equal((await folder.jobs(['results', '--tag'])).stdout, 'a\\nb\t1\na\\nb\t\na\\nb\t2\n');
  const long = await folder.jobs(['run', '--tag', ...sh('seq 30000; printf %0200000d 0')], ['a']);
  assert.equal(long.stdout, `${lines(numbers(30000).map((n) => `a\t${n}`))}a\t${'0'.repeat(200000)}`);
  assert.equal((await folder.jobs(['run', '--tag', '--', 'true'], ['a'])).stdout, '');
});

test('equal failures are summed up, another kind is still told, and --quiet tells none', async (t) => {
  const folder = new Folder(t);
  const command = sh('exit $(($1 == 299 ? 7 : 1))');
  const { stderr } = await folder.jobs(['run', ...command], numbers(300), 1);
  const sums = [...stderr.matchAll(/(\d+) more attempts? failed the same way: the command exited with status 1/g)];
  assert.equal(stderr.match(/job \d+ .*status 1/g).length, 20);
  assert.equal(sums.reduce((sum, match) => sum + Number(match[1]), 0), 279);
  assert.match(stderr, /job 299 \(299\): the command exited with status 7/);
  assert.equal((await folder.results('--failed')).length, 300);

  const quiet = await folder.jobs(['run', '--quiet', ...sh('echo own >&2; false')], numbers(30), 1);
  assert.doesNotMatch(quiet.stderr, /exited|summed/);
  assert.match(quiet.stderr, /^(own\n){30}[^]*0 done, 30 failed/);
});

test('--halt counts jobs and not attempts, and a percentage is of all the items', async (t) => {
  const folder = new Folder(t);
  const flaky = sh('echo >> "$1"; [ $(wc -l < "$1") = 2 ]');
  await folder.jobs(['run', '--halt', 'now,fail=1', '--retries', '1', '--backoff', '1ms', ...flaky], ['a', 'b']);

  folder.write('list', lines(numbers(200)));
  await folder.jobs(['run', 'list', '-j1', '--halt', 'soon,fail=2.5%', '--', 'false'], '', 1);
  assert.deepEqual(await folder.counts(), [195, 0, 0, 5]);

  const last = await folder.jobs(['run', '-j1', '--halt', 'now,fail=1', '--', 'test', 'b', '!=', ':::', 'a', 'b'], '', 1);
  assert.match(last.stderr, /1 done, 1 failed/);
  for (const rule of ['now', 'now,fail=0', 'now,fail=1.5', 'soon,fail=101%', 'now,fail=%', 'later,fail=1']) {
    await folder.refused(['run', '--halt', rule, '--', 'true'], /--halt takes/);
  }
});

test("an early failure is not most of a stream's items", async (t) => {
  const folder = new Folder(t);
  const run = folder.start(['run', '-j1', '--halt', 'soon,fail=3%', ...sh('echo "$1"; false')], OPEN);
  for (const count of [1, 2]) {
    run.child.stdin.write(`${count}\n`);
    await until(() => run.stdout === lines(numbers(count)));
  }
  assert.doesNotMatch(run.stderr, /halting/);
  run.child.stdin.write('3\n4\n');
  assert.deepEqual([(await run.ended).status, run.stdout], [1, '1\n2\n3\n']);
});
