// Placeholders, -I, ::: and -n. parallel.test.mjs compares them with GNU parallel's.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Folder, lines, numbers, OPEN, until } from './command.mjs';

/** Prints the arguments of one command on a line, each in brackets. */
const SHOW = ['--', 'sh', '-c', 'for word; do printf "[%s]" "$word"; done; echo', 'sh'];

async function shown(t, options, words, items = []) {
  const { stdout } = await new Folder(t).jobs(['run', ...options, ...SHOW, ...words], items);
  return stdout.split('\n').slice(0, -1);
}

test("a path's parts", async (t) => {
  const expected = {
    'a.b/c.tar.gz': '[a.b/c.tar][c.tar.gz][a.b][c.tar]',
    'a.b/c': '[a.b/c][c][a.b][c]',
    '/c.': '[/c][c.][/][c]',
    'a//b/': '[a//b/][][a][]',
    'x/.bashrc': '[x/.bashrc][.bashrc][x][.bashrc]',
    '.env.local': '[.env][.env.local][.][.env]',
    '..': '[..][..][.][..]',
    '{/}.{#}': '[{/}][}.{#}][{][}]',
  };
  assert.deepEqual(await shown(t, [], ['{.}', '{/}', '{//}', '{/.}'], Object.keys(expected)), Object.values(expected));
});

test('{#} counts the items, and a resumed run reuses nothing under another number', async (t) => {
  const folder = new Folder(t);
  const run = ['run', '--resume', '--', 'sh', '-c', 'echo "$2" > "out$1"; echo "$1 $2"', 'sh', '{#}', '{}'];
  assert.equal((await folder.jobs(run, ['a', '', 'b', 'c'])).stdout, '1 a\n2 b\n3 c\n');
  const again = await folder.jobs(run, ['a', 'new', 'b', 'c']);
  assert.equal(again.stdout, '1 a\n2 new\n3 b\n4 c\n');
  assert.match(again.stderr, /1 of 4 items are done/);
  assert.deepEqual(numbers(4).flatMap((n) => folder.lines(`out${n}`)), ['a', 'new', 'b', 'c']);
  assert.deepEqual((await folder.results()).map((job) => job.item), ['a', 'new', 'b', 'c']);
});

test('{%} is a slot that no other running job has', async (t) => {
  const folder = new Folder(t);
  const script = 'mkdir "slot$1" || exit 9; echo "$1"; sleep 0.01; rmdir "slot$1"; [ $(($2 % 3)) != 0 ] || exit 1';
  const { stdout, stderr } = await folder.jobs(['run', '-j3', '--', 'sh', '-c', script, 'sh', '{%}', '{}'], numbers(30), 1);
  assert.doesNotMatch(stderr, /status 9/);
  assert.match(stdout, /^([123]\n){30}$/);
});

test('work has the placeholders too', async (t) => {
  const folder = new Folder(t);
  await folder.jobs(['add'], ['x/a.c', 'b.c']);
  await folder.jobs(['work', '--drain', '-j1', '--', 'echo', '{#}', '{%}', '{/.}']);
  assert.equal((await folder.jobs(['results'])).stdout, '1 1 a\n2 1 b\n');
});

test('with -I, braces are plain text', async (t) => {
  assert.deepEqual(await shown(t, ['-I', '@@'], ['{}', '{1.}', '@@-@@'], ['@@a']), ['[{}][{1.}][@@a-@@a]']);
  assert.deepEqual(await shown(t, ['-I{}'], ['{}', '{.}'], ['a.b']), ['[a.b][{.}]']);
  const folder = new Folder(t);
  await folder.refused(['run', '-I%', '--', 'echo', '{}'], /lacks the % of -I.*-n 0/, ['a']);
  const resumed = async (...options) => (await folder.jobs(['run', '--resume', ...options, '--', 'echo', '%', '{}'], ['a'])).stdout;
  assert.equal(await resumed(), '% a\n');
  assert.equal(await resumed('-I%'), 'a {}\n');
});

test("no placeholder gets into a shell's script", async (t) => {
  const folder = new Folder(t);
  const refused = (options, script, ...rest) =>
    folder.refused(['run', ...options, '--', 'env', 'sh', '-c', script, ...rest], /inside a shell's -c script/, ['a', 'b']);
  for (const form of ['{.}', '{/}', '{//}', '{/.}', '{#}', '{%}']) await refused([], `echo ${form}`);
  await refused(['-I%'], 'echo %');
  await refused(['--colsep', ','], 'echo {1}');
  await refused(['--header'], 'echo {a/}');
  await refused([], 'echo {2}', ':::', 'a', ':::', 'b');
});

test("what would be GNU parallel's is not passed on as text", async (t) => {
  const folder = new Folder(t);
  for (const word of ['{1}', '{12}', '{-1}', 'out-{2}.txt', '${1}-{1}']) {
    await folder.refused(['run', '--', 'echo', word], /names a column, but plain lines have none/, ['a']);
  }
  for (const word of ['{1.}', '{2/}', '{3//}', '{10/.}.png']) {
    await folder.refused(['run', '--', 'echo', '{}', word], /names a column/, ['a']);
  }
  for (const word of ['{= s/a/b/ =}', '{1=$_++=}', '{..}', '{##}']) {
    await folder.refused(['run', '--', 'echo', word], /eddy lacks GNU parallel's \{/, ['a']);
    await folder.refused(['run', '--', 'mv', '{}', `${word}.tgz`], /eddy lacks GNU parallel's \{/, ['a']);
  }
  for (const word of ['::::', ':::+', '::::+']) {
    await folder.refused(['run', '--', 'echo', word, 'a'], /eddy lacks GNU parallel's :::/, ['a']);
    await folder.refused(['run', '--', 'echo', ':::', 'a', word, 'b'], /eddy lacks GNU parallel's :::/);
  }
  await folder.refused(['work', '--drain', '--', 'echo', ':::', 'a'], /only run takes items after :::/);
});

test('braces or a separator that nearly match are refused', async (t) => {
  const folder = new Folder(t);
  await folder.refused(['run', '--csv', '--header', '--', 'echo', '{old}', '{New}'], /did you mean \{new\}/, ['old,new', 'a,b']);
  await folder.refused(['run', '--jsonl', '--', 'echo', '{a}', '{u.n}'], /\{u.n\} names no column/, ['{"a":1,"u":{"n":2}}']);
  for (const pattern of ['\\|', '\\s+', '[|]']) {
    await folder.refused(['run', '--colsep', pattern, '--', 'echo', '{1}'], /plain text, and no pattern/, ['a|b c']);
  }
  assert.deepEqual(await shown(t, ['--colsep', '\\|'], ['{2}'], ['a\\|b']), ['[b]']);
  await folder.refused(['run', '--', 'echo {} | wc -c'], /To have one, write: sh -c/, ['a']);
});

test('once a later line of JSON shows that the first lacked a member, no more jobs start', async (t) => {
  const folder = new Folder(t);
  const script = 'echo "$1" >> ran; until [ -e go ]; do sleep 0.02; done';
  const args = ['run', '--jsonl', '-j1', '--', 'sh', '-c', script, 'sh', '{a}', '{b}'];
  await folder.refused(args, /\{b\} is missing in line 1 .* line 3/, ['{"a":1}', '{"a":2}', '{"a":3,"b":4}']);
  assert.ok(!folder.has('ran'));

  const run = folder.start([...args.slice(0, 1), '--fresh', ...args.slice(1)], OPEN);
  run.child.stdin.write('{"a":1}\n{"a":2}\n');
  await until(() => folder.has('ran'));
  run.child.stdin.write('{"a":3,"b":4}\n');
  await until(() => run.stderr.includes('is missing'));
  folder.write('go', '');
  assert.deepEqual([(await run.ended).status, folder.lines('ran')], [2, ['1']]);
});

test('lookalikes are plain text', async (t) => {
  const texts = ['${1}', '${#}', '${1%.*}', '{{1}}', '{{.}}', '{1,2}', '{1..3}', '{-}', '{0}', '{print}', ':::8080', '{'];
  const bracketed = texts.map((text) => `[${text}]`).join('');
  assert.deepEqual(await shown(t, [], texts, ['aa']), [`${bracketed}[aa]`]);
  assert.deepEqual(await shown(t, [], [...texts, ':::', 'aa']), [`${bracketed}[aa]`]);
  assert.deepEqual(await shown(t, [], ['a{2}', '{}'], ['aa']), ['[a{2}][aa]']);
  assert.deepEqual(await shown(t, [], ['a{2}', '{}', ':::', 'aa']), ['[a{2}][aa]']);
  assert.deepEqual(await shown(t, ['-n2'], ['a{2}', '{}', ':::', 'a', 'b']), ['[a{2}][a][b]']);
  const counting = ['run', '--', 'sh', '-c', 'echo "$1" | grep -E "a{2}"', 'sh', '{}', ':::', 'aa'];
  assert.equal((await new Folder(t).jobs(counting)).stdout, 'aa\n');
  const worker = ['run', '--workers', '1', '--', 'sed', '-uE', 's/"item":"a{2}"/"output":"b"/', ':::', 'aa'];
  assert.equal((await new Folder(t).jobs(worker)).stdout, 'b');
});

test('items after ::: are exact, and several lists give every combination', async (t) => {
  assert.deepEqual(await shown(t, [], [':::', '', ' ', '--', '-j', '{}'], ['unread']), ['[]', '[ ]', '[--]', '[-j]', '[{}]']);
  assert.deepEqual(await shown(t, [], ['{2}{1.}', '{-1}', ':::', 'a.x', 'b.x', ':::', '1', '']), ['[1a][1]', '[a][]', '[1b][1]', '[b][]']);
  assert.deepEqual(await shown(t, [], [':::', 'a', ':::', '1', '2']), ['[a][1]', '[a][2]']);
  assert.deepEqual(await shown(t, [], [':::', 'a', ':::']), []);

  const folder = new Folder(t);
  await folder.refused(['run', '--', 'touch', 'x{}', ':::', 'a', ':::', 'b'], /must be a whole argument/);
  await folder.refused(['run', '--', 'touch', '{3}', ':::', 'a', ':::', 'b'], /item 1 of the command line has only 2 columns, so \{3\} is missing/);
  await folder.refused(['run', 'list', '--', 'touch', ':::', 'a'], /either from a file or after :::/);
  await folder.refused(['run', '--', 'touch', ...Array(70).fill([':::', 'a', 'b']).flat()], /more than 10000000 combinations/);
  assert.deepEqual([...fs.readdirSync(folder.path), ...fs.readdirSync(folder.state)], []);
});

test('a run with ::: resumes, by the command that it names or with other items', async (t) => {
  const folder = new Folder(t);
  const first = await folder.jobs(['run', '--', 'cat', ':::', "it's", 'b'], '', 1);
  folder.write("it's", '1');
  folder.write('b', '2');
  assert.equal((await folder.shell(/to retry only those: (.*)/.exec(first.stderr)[1])).stdout, '12');
  folder.write('b', 'changed');
  folder.write('c', '3');
  assert.equal((await folder.jobs(['run', '--resume', '--', 'cat', ':::', 'b', 'c'])).stdout, '23');
});

test('a run in which {1} is text reuses nothing of one in which it was a column', async (t) => {
  const folder = new Folder(t);
  const args = ['run', '--resume', '--', 'echo', '{}', 'x{1}'];
  assert.equal((await folder.jobs([...args, ':::', 'a'])).stdout, 'a xa\n');
  assert.equal((await folder.jobs(args, ['a'])).stdout, 'a x{1}\n');
});

test('-n groups items', async (t) => {
  assert.deepEqual(await shown(t, ['-n2'], [], ['a b', 'c', 'd']), ['[a b][c]', '[d]']);
  assert.deepEqual(await shown(t, ['-n2'], ['{#}', '{.}', 'end'], ['a.x', 'b.x', 'c.x']), ['[1][a][b][end]', '[2][c][end]']);
  assert.deepEqual(await shown(t, ['-n2'], ['{2}-{1}'], numbers(4)), ['[2-1]', '[4-3]']);
  assert.deepEqual(await shown(t, ['-n1'], ['x{}'], ['a']), ['[xa]']);
  assert.deepEqual(await shown(t, ['-n0'], ['x'], ['a', 'b']), ['[x]', '[x]']);
  const folder = new Folder(t);
  await folder.refused(['run', '-n2', '--', 'echo', 'x{}'], /must be a whole argument/, ['a']);
  await folder.refused(['run', '-n2', '--', 'mv', '{1}', '{2}', ':::', 'a', 'b', 'c'], /only 1 item, so \{2\} is missing/);
});

test('a group waits for its items, and ends early rather than outgrow a command line', async (t) => {
  const folder = new Folder(t);
  const run = folder.start(['run', '-n2', '--', 'echo'], OPEN);
  run.child.stdin.write('a\nb\nc\n');
  await until(() => run.stdout === 'a b\n');
  run.child.stdin.end('d\ne\n');
  assert.equal((await run.ended).stdout, 'a b\nc d\ne\n');

  const items = numbers(60_000).map((n) => n.padEnd(50, 'x'));
  assert.equal((await folder.jobs(['run', '-n', '1000000', '--', 'printf', '%s\\n'], items)).stdout, lines(items));
});

test('--dry-run prints what a shell would run as the same commands, and touches no store', async (t) => {
  const folder = new Folder(t, { EDDY_STORE: 'redis://127.0.0.1:1' });
  const items = ["it's", 'a  b', '$(touch hit)', 'two\nlines', '~', '#', '*', 'a=b', '\\', '{a,b}'];
  folder.write('list', items.join('\0'));
  const { stdout } = await folder.shell(`eddy jobs run -0 list --dry-run -j2 -- printf '[%s]' {#} {%} {} | bash`);
  assert.equal(stdout, items.map((item, i) => `[${i + 1}][${(i % 2) + 1}][${item}]`).join(''));
  assert.equal((await folder.jobs(['run', '--dry-run', '--', '{}', 'a.txt'], ['cat', 'if', 'A=1'])).stdout, "cat a.txt\n'if' a.txt\n'A=1' a.txt\n");
  assert.equal((await folder.shell('yes | eddy jobs run --dry-run -- rm | head -1')).stdout, 'rm y\n');
  assert.deepEqual([...fs.readdirSync(folder.path), ...fs.readdirSync(folder.state)], ['list']);
});
