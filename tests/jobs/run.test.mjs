// `eddy jobs run`: items, output and failures.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { test } from 'node:test';
import { eddy, Folder, lines, numbers, onEachStore, resumed, sh, until } from './command.mjs';

const ECHO = ['--', 'printf', '%s\\n'];
const NOTED = sh('echo "$1" >> ran; echo "<$1>"');

onEachStore((open) => {
  test('an item is exactly its bytes, whatever a shell or an editor would make of them', async (t) => {
    const folder = await open(t);
    const texts = [' a  b\t', `"it's"`, '$(touch hit) `touch hit`; *', '-n', '{}', 'a\rb', 'é', 'é'];
    const items = [...texts.map((text) => Buffer.from(text)), Buffer.from([0xff, 0xfe, 0xed, 0xa0, 0x80])];
    const joined = (ending) => Buffer.concat(items.flatMap((item) => [item, Buffer.from(ending)]));
    const clean = joined('\n');
    assert.deepEqual((await folder.jobs(['run', ...ECHO], clean)).bytes, clean);

    folder.write('list', Buffer.concat([Buffer.from('\ufeff'), joined('\r\n\r\n \n').subarray(0, -6)]));
    const again = await folder.jobs(['run', 'list', '--resume', ...ECHO]);
    assert.deepEqual(again.bytes, clean);
    assert.match(again.stderr, /9 of 9 items are done already/);
    assert.ok(!folder.has('hit'));

    const results = await folder.results();
    assert.deepEqual(results.slice(0, -1).map((job) => job.item), texts);
    assert.deepEqual(Buffer.from(results.at(-1).item_base64, 'base64'), items.at(-1));
    assert.match(results.at(-1).output, /^\ufffd+\n$/);
  });

  test('outputs come whole and in order, and all else goes to standard error', async (t) => {
    const folder = await open(t);
    const script = 'printf "$1["; sleep 0.0$((9 - $1)); echo "noise $1" >&2; printf "\\0]"';
    const expected = numbers(8).map((n) => `${n}[\0]`).join('');
    const { stdout, stderr } = await folder.jobs(['run', '-j8', ...sh(script)], numbers(8));
    assert.equal(stdout, expected);
    assert.deepEqual(stderr.split('\n').sort().slice(1), numbers(8).map((n) => `noise ${n}`));
    assert.equal((await folder.jobs(['results'])).stdout, expected);
  });

  test('an edited list runs only what is new or failed, and prints everything', async (t) => {
    const folder = await open(t);
    const run = ['run', '-j1', ...sh('echo "$1" >> ran; echo "<$1>"; [ "$1" != bad ] || [ -e fixed ]')];
    const first = await folder.jobs(run, ['a', 'bad', 'gone', 'a'], 1);
    assert.equal(first.stdout, lines(['<a>', '<bad>', '<gone>', '<a>']));
    assert.deepEqual(folder.lines('ran'), ['a', 'bad', 'gone', 'a']);

    folder.write('fixed', '');
    folder.write('ran', '');
    const second = await folder.jobs(resumed(run), ['top', 'a', 'a', 'bad', 'a']);
    assert.equal(second.stdout, lines(['<top>', '<a>', '<a>', '<bad>', '<a>']));
    assert.match(second.stderr, /2 of 5 items are done already/);
    assert.deepEqual(folder.lines('ran').sort(), ['a', 'bad', 'top']);
    assert.deepEqual(await folder.counts(), [0, 0, 5, 0]);

    await folder.jobs(['run', '--fresh', ...run.slice(1)], ['a', 'top']);
    assert.equal(folder.lines('ran').length, 5);
  });

  test('a failed item that has left the list no longer counts', async (t) => {
    const folder = await open(t);
    await folder.jobs(['run', '--', 'test', 'bad', '!='], ['good', 'bad'], 1);
    await folder.jobs(['run', '--resume', '--', 'test', 'bad', '!='], ['good']);
    assert.deepEqual(await folder.counts(), [0, 0, 1, 0]);
  });

  test('another command or folder skips nothing, even in a named queue', async (t) => {
    const folder = await open(t);
    const other = new Folder(t, { EDDY_STORE: folder.env.EDDY_STORE ?? `${folder.path}/eddy-jobs.db` });
    for (const queue of [[], ['--queue', 'named']]) {
      const run = (place, word) => place.jobs(['run', '--resume', ...queue, ...sh(`echo ${word} "$(pwd -P)"`)], ['x']);
      assert.equal((await run(folder, 'one')).stdout, `one ${folder.path}\n`);
      assert.equal((await run(folder, 'two')).stdout, `two ${folder.path}\n`);
      assert.equal((await run(other, 'two')).stdout, `two ${other.path}\n`);
    }
  });

  test('failures are retried only on request, and only the last attempt is printed', async (t) => {
    const folder = await open(t);
    const flaky = sh('echo >> "$1"; n=$(wc -l < "$1"); echo "try $n"; echo why >&2; [ $n = 4 ] || exit 3');
    const { stdout, stderr } = await folder.jobs(['run', ...flaky], ['count'], 1);
    assert.equal(stdout, 'try 1\n');
    assert.match(stderr, /job 1 \(count\): the command exited with status 3/);
    assert.match(stderr, /to retry only those.*--resume/);
    const shown = await folder.shell(/failures: (.*)/.exec(stderr)[1]);
    assert.equal(shown.stdout, 'try 1\n');
    assert.match(shown.stderr, /job 1 \(count\) failed: .*status 3\nwhy\n/);

    const retried = await folder.jobs(['run', '--retries', '2', '--backoff', '1ms', ...flaky], ['count']);
    assert.equal(retried.stdout, 'try 4\n');
  });

  test('a new run does not wait out the back-off of an earlier one', async (t) => {
    const folder = await open(t);
    const command = ['--', 'cat'];
    const first = folder.start(['run', '--retries', '1', '--backoff', '1h', ...command], ['file']);
    await until(() => first.stderr.includes('exited with status'));
    await until(async () => (await folder.status()).delayed === 1);
    await first.kill('SIGINT');
    assert.equal((await folder.status()).delayed, 1);
    folder.write('file', 'text');
    assert.equal((await folder.jobs(['run', '--resume', ...command], ['file'])).stdout, 'text');
  });

  test('a run fails if a job was retried after its output was printed', async (t) => {
    const folder = await open(t);
    const script = 'echo >> "$1"; n=$(wc -l < flaky); echo $n; [ "$1" = flaky ] && exec test $n = 2';
    const args = ['run', '-j2', ...sh(`${script}; until [ "$(wc -l < flaky)" = 2 ]; do sleep 0.05; done`)];
    folder.write('flaky', '');
    const run = folder.start(args, ['flaky', 'slow']);
    await until(() => run.stdout === '1\n');
    await folder.jobs(['retry']);
    assert.equal((await run.ended).status, 2);
    assert.match(run.stderr, /retried or deleted after their output was printed/);
    assert.match((await folder.jobs(resumed(args), ['flaky', 'slow'])).stdout, /^2\n/);
  });

  test('large output arrives whole, and output past the limit fails its job', async (t) => {
    const folder = await open(t);
    const { bytes } = await folder.jobs(['run', '--', 'head', '-c', '{}', '/dev/zero'], ['5000000', '7']);
    assert.ok(bytes.equals(Buffer.alloc(5_000_007)));
    const endless = await folder.jobs(['run', '--max-output', '1K', '--', 'yes'], ['y'], 1);
    assert.equal(endless.stdout, 'y\n'.repeat(512));
    assert.match(endless.stderr, /limit of 1024 bytes/);
    assert.match((await folder.shell(/failures: (.*)/.exec(endless.stderr)[1])).stderr, /limit of 1024 bytes/);
  });
});

test('{} may be anywhere in any argument; without it the item comes last', async (t) => {
  const folder = new Folder(t);
  const output = async (command, item) => (await folder.jobs(['run', '--', ...command], [item])).stdout;
  assert.equal(await output(['echo', '{}.{}', 'x'], 'a{}'), 'a{}.a{} x\n');
  assert.equal(await output(['echo', 'x'], 'a'), 'x a\n');
  assert.equal(await output(['{}', 'x'], 'echo'), 'x\n');
});

test('a command gets empty input, and the store', async (t) => {
  const folder = new Folder(t, { EDDY_STORE: 'my.db' });
  const { stdout } = await folder.jobs(['run', ...sh('cat; echo "${EDDY_STORE-unset}"')], numbers(2));
  assert.equal(stdout, 'my.db\nmy.db\n');
  assert.ok(folder.has('my.db') && !folder.has('eddy-jobs.db'));
});

test("{} in a shell's script is refused, however the shell is started", async (t) => {
  const folder = new Folder(t);
  const rare = ['bash --noprofile -c', 'bash --rcfile x -c', 'zsh-5.9 -c'];
  for (const shell of ['sh -c', '/bin/bash -ec', 'bash -o pipefail -c', 'bash -c -x --', 'env A=1 dash -c', ...rare]) {
    await folder.refused(['run', '--', ...shell.split(' '), 'echo {}'], /sh -c 'echo "\$1"' sh \{\}/, ['x']);
  }
  assert.deepEqual(fs.readdirSync(folder.state), []);
});

test('a failure points out a blank at the end of its item', async (t) => {
  const { stderr } = await new Folder(t).jobs(['run', '--', 'false'], ['a', 'b ', 'c\t'], 1);
  const noted = stderr.match(/job \d(?=.*ends with a space or tab)/g);
  assert.deepEqual(noted.sort(), ['job 2', 'job 3']);
});

test('a bad file is refused before anything runs, also on standard input', async (t) => {
  const folder = new Folder(t);
  const refused = async (contents, message) => {
    folder.write('list', contents);
    await folder.refused(['run', 'list', ...NOTED], message);
    const { status, stderr } = await folder.shell(`eddy jobs run -- touch ran < list`);
    assert.equal(status, 2);
    assert.match(stderr, message);
  };
  await refused(Buffer.from('a\r\nb\r\n', 'utf16le'), /line 1 .*NUL.*UTF-16/);
  await refused(lines([...numbers(9000), 'a\0b']), /line 9001 .*NUL/);
  await refused(lines(['a', 'x'.repeat(2 ** 20 + 1)]), /2 of .*longer than the limit/);
  await refused('a\rb\r', /bare CR/);
  await folder.refused(['run', 'absent.txt', ...NOTED], /absent.txt: No such file/);
  await folder.refused(['run', '.', ...NOTED], /Is a directory/);
  assert.ok(!folder.has('ran'));
  assert.deepEqual(fs.readdirSync(folder.state), []);
});

test('-0 takes items with newlines, and an empty input is no error', async (t) => {
  const folder = new Folder(t);
  assert.equal((await folder.jobs(['run', '-0', ...NOTED], 'a\nb\r\0 \0c')).stdout, '<a\nb\r>\n< >\n<c>\n');
  assert.equal((await folder.jobs(['run', ...NOTED], '')).stdout, '');
});

test('items may come late through a non-blocking pipe, or a named one with no writer yet', async (t) => {
  const folder = new Folder(t);
  folder.write(
    'start.js',
    `const fs = require('fs');
    const input = fs.openSync('fifo', fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    const line = 'exec eddy jobs run -- echo got <&3'; // Node would make a standard input block
    require('child_process').spawn('sh', ['-c', line], { stdio: [0, 1, 2, input] });
    setTimeout(() => fs.writeFileSync('fifo', 'late'), 300);`,
  );
  const { stdout, stderr } = await folder.shell(`mkfifo fifo; '${process.execPath}' start.js`);
  assert.equal(stdout, 'got late\n', stderr);
});

test('a command that cannot run fails no job', async (t) => {
  const folder = new Folder(t);
  folder.write('plain', '');
  folder.write('tool', '', { mode: 0o755 });
  await folder.refused(['run', '--', 'no-such-command'], /command not found/, ['a']);
  await folder.refused(['work', '--', 'echo hi'], /No shell is involved/);
  await folder.refused(['run', '--', './plain'], /not executable/, ['a']);
  await folder.refused(['run', '--', 'tool'], /put \.\/ before it/, ['a']);
  for (const script of ['echo hi\n', '#!/bin/sh\r\necho hi\r\n']) {
    folder.write('tool', script);
    await folder.refused(['run', '--fresh', '--', './tool'], /needs a #! line/, numbers(5));
    assert.deepEqual(await folder.counts(), [5, 0, 0, 0]);
  }
});

test('a timeout fails the job and keeps its output so far', async (t) => {
  const folder = new Folder(t);
  const { stdout } = await folder.jobs(['run', '--timeout', '1.5', ...sh('echo begun; sleep 600')], ['a'], 1);
  assert.equal(stdout, 'begun\n');
  assert.match((await folder.results('--failed'))[0].error, /timed out/);
});

test('a reader that leaves ends the run quietly, and a full disk loudly', async (t) => {
  const folder = new Folder(t);
  const early = await folder.shell('seq 5000 | eddy jobs run -- echo | head -1; exit ${PIPESTATUS[1]}');
  assert.deepEqual([early.stdout, early.stderr, early.status], ['1\n', '', 141]);
  const [waiting, running, , failed] = await folder.counts();
  assert.ok(waiting > 0 && running + failed === 0);

  const full = await folder.shell('seq 3 | eddy jobs run -- echo > /dev/full');
  assert.match(full.stderr, /standard output: .*No space left/);
  assert.equal(full.status, 2);
  await folder.shell('echo first > out; seq 3 | eddy jobs run --fresh -- echo >> out 2>&-');
  assert.deepEqual(folder.lines('out'), ['first', '1', '2', '3']);
});

test('a store that cannot grow says so, and the run resumes once it can', async (t) => {
  const folder = new Folder(t);
  const run = `seq 8 | eddy jobs run --resume -j1 -- sh -c 'head -c 500000 /dev/zero'`;
  const full = await folder.shell(`ulimit -f 2000; ${run}`);
  assert.match(full.stderr, /the disk is full, or a size limit is reached/);
  assert.equal(full.status, 2);
  assert.ok((await folder.shell(run)).bytes.equals(Buffer.alloc(4_000_000)));
});

test('-j is reached and not passed, even above the limit on open files', async (t) => {
  const folder = new Folder(t);
  const meet = `echo >> in; until [ $(wc -l < in) -ge 20 ]; do sleep 0.1; done`;
  const met = await folder.shell(`ulimit -Sn 40; seq 20 | eddy jobs run -j20 -- sh -c '${meet}'`);
  assert.equal(met.status, 0, met.stderr);
  await folder.jobs(['run', '-j1', ...sh('mkdir lock && sleep 0.01 && rmdir lock')], numbers(10));
  const cramped = await folder.shell('ulimit -n 80; seq 50 | eddy jobs run -j50 -- echo');
  assert.equal(cramped.stdout, lines(numbers(50)));
  // No limit leaves it waiting for descriptors that will never come.
  for (let limit = 14; limit < 34; limit++) {
    const { status, stdout } = await folder.shell(`ulimit -n ${limit}; seq 2 | eddy jobs run --fresh -- echo`);
    assert.ok(status === 2 || stdout === '1\n2\n', `${limit}: ${status}`);
  }
});

test('a terminal shows progress and an ETA, and the output stays clean', async (t) => {
  const folder = new Folder(t);
  folder.write('list', lines(numbers(3)));
  const line = `${eddy} jobs run list -j1 -- sh -c 'sleep 0.4; echo $0' > out`;
  const { stdout } = await folder.spawn('script', ['-qec', line, '/dev/null']).ended;
  assert.match(stdout, /\d\/3 \(\d+%\), \d running, 0 failed, .*ETA /);
  assert.deepEqual(folder.lines('out'), numbers(3));
});

test('a command that prompts on the terminal fails, and does not hang', async (t) => {
  const folder = new Folder(t);
  const line = `echo a | ${eddy} jobs run -- sh -c 'read answer < /dev/tty'`;
  const { stdout, status } = await folder.spawn('script', ['-qec', line, '/dev/null']).ended;
  assert.match(stdout, /dev\/tty: No such device/);
  assert.equal(status, 1);
});

test("a run's queue is named as stored runs expect", async (t) => {
  const folder = new Folder(t);
  await folder.jobs(['run', '--', '/bin/echo', '{}'], ['a']);
  const recipe = createHash('sha256').update(`${folder.path}\0\0/bin/echo\0{}\0`).digest('hex');
  assert.equal((await folder.status()).queue, `echo-${recipe.slice(0, 12)}`);
  const key = await folder.shell(`sqlite3 ${folder.runsStore} 'SELECT lower(hex(key)) FROM jobs'`);
  assert.equal(key.stdout, `00${createHash('sha256').update(recipe).digest('hex').slice(0, 16)}6100000000\n`);
});
