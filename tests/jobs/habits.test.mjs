// What users of GNU parallel and xargs type: it either works as there, or gets advice.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { Folder, lines, numbers, sh } from './command.mjs';

const read = (file) => fs.readFileSync(new URL(`../../${file}`, import.meta.url), 'utf8');
const ADVICE = /^eddy: (run lacks \S+\.|\S+ is not needed:) \S/;
const HINT = /^eddy: a command goes after --/;

/** The commands that `eddy jobs run WORDS` would run. */
const planned = async (folder, words, input) =>
  (await folder.jobs(['run', '--dry-run', ...words.split(' ')], input)).stdout;

describe('habits', { concurrency: 4 }, () => {
  test('-j and -P take a number, or one that is relative to the cores', async (t) => {
    const folder = new Folder(t);
    const slots = async (option) => {
      const printed = await planned(folder, `${option} -- echo {%}`.trim(), numbers(5000));
      return new Set(printed.trim().split('\n')).size;
    };
    const cores = await slots('');
    const expected = {
      '-P 3': 3,
      '-P3': 3,
      '--max-procs=5': 5,
      '-j 100%': cores,
      '-j200%': 2 * cores,
      '-P 50%': Math.ceil(cores / 2),
      '-j 100.1%': Math.ceil(cores * 1.001),
      '-j 0%': 1,
      '-j+0': cores,
      '--jobs +3': cores + 3,
      '-j -1': Math.max(cores - 1, 1),
      '-j -99999999999999999999': 1,
      '-j 7 -P 2': 2,
    };
    for (const [option, count] of Object.entries(expected)) assert.equal(await slots(option), count, option);
    for (const value of ['%', '-5%', '1e3%', '5%%', '1.5', '+', 'nan%', `${'9'.repeat(400)}%`, `+${'9'.repeat(30)}`])
      await folder.refused(['run', '-j', value, '--', 'true'], /--jobs takes a whole number .* such as 50%/);
    for (const option of ['-j0', '-P0']) await folder.refused(['run', option, '--', 'true'], /name a limit/);
  });

  test('-P makes jobs run at once, in work too', async (t) => {
    const folder = new Folder(t);
    await folder.jobs(['add'], numbers(5));
    const meet = sh('echo >> met; until [ $(wc -l < met) = 5 ]; do sleep 0.02; done');
    await folder.jobs(['work', '-P5', '--drain', ...meet]);
  });

  test('other spellings mean the same', async (t) => {
    const folder = new Folder(t);
    folder.write('list', 'a,b\nc,d\n');
    const expected = {
      '-a list -- echo': 'echo a,b\necho c,d\n',
      '--arg-file=list -N2 -- echo': 'echo a,b c,d\n',
      '-alist --max-replace-args 2 -- echo {2}': 'echo c,d\n',
      'list -N0 -- echo': 'echo\necho\n',
      'list -C, -- echo {2}': 'echo b\necho d\n',
      'list --col-sep , --header : -- echo {b}': 'echo d\n',
      '--header : list -C , -- echo {a}': 'echo c\n',
      '--header=: list -C , -- echo {a}': 'echo c\n',
      'list --replace=X -- echo X{}': "echo 'a,b{}'\necho 'c,d{}'\n",
      'list --replace X -- echo X': 'echo a,b\necho c,d\n',
      'list -rqkn1 --no-run-if-empty --will-cite --no-notice --gnu --group -- echo': 'echo a,b\necho c,d\n',
    };
    for (const [words, commands] of Object.entries(expected)) assert.equal(await planned(folder, words), commands);
    assert.equal(await planned(folder, '-0r -- echo', 'a\0b\0'), 'echo a\necho b\n');
    for (const option of ['--dryrun', '--dr'])
      assert.equal((await folder.jobs(['run', option, '--', 'echo'], ['a'])).stdout, 'echo a\n');
    await folder.jobs(['add', '-a', 'list']);
    assert.deepEqual(await folder.counts(), [2, 0, 0, 0]);
    await folder.refused(['run', '-a', 'list', '-a', 'list', '--', 'echo'], /reads one file/);
  });

  test('--halt takes the older forms, and says what it lacks', async (t) => {
    const folder = new Folder(t);
    const halted = async (...option) => {
      const { stderr } = await folder.jobs(['run', '--fresh', '-j1', ...option, '--', 'false'], numbers(10), 1);
      return /halting, since (.*)/.exec(stderr)?.[1];
    };
    assert.equal(await halted('--halt', '0'), undefined);
    assert.equal(await halted('--halt', '1'), '1 job has failed: running jobs may finish');
    assert.equal(await halted('--halt-on-error', '2'), '1 job has failed: running jobs are stopped');
    folder.write('list', lines(numbers(10)));
    assert.equal(await halted('list', '--halt', '30%'), '3 jobs have failed: running jobs may finish');
    for (const rule of ['now,success=1', 'soon,done=50%', '-1', '-2'])
      await folder.refused(['run', '--halt', rule, '--', 'true'], /counts only failures/);
    for (const rule of ['3', 'now', 'now,fail=', 'now,fail=0', 'soon,fail=1.5', 'now,fail=101%', '0%', ''])
      await folder.refused(['run', '--halt', rule, '--', 'true'], /--halt takes now,fail=N/);
  });

  test('the command to resume has our own spellings, and works', async (t) => {
    const folder = new Folder(t);
    folder.write('list', 'x,y\n1,go\n');
    const words = '-ra list -P 50% --lb -C , --header : --halt 1 --will-cite -- test -e {y}';
    const { stderr } = await folder.jobs(['run', ...words.split(' ')], '', 1);
    const advised = /retry only those: (.*)/.exec(stderr)[1];
    assert.match(advised, / list --jobs '50%' --colsep , --header --line-buffer --halt 1 -- test -e '\{y\}'$/);
    folder.write('go', '');
    assert.equal((await folder.shell(advised)).status, 0);
  });

  test('an option that we lack gets advice, however it is written', async (t) => {
    const folder = new Folder(t);
    const expected = {
      '-0rt': /lacks -t\. --dry-run/,
      '-kuj4': /lacks -u\. --line-buffer/,
      '-L1': /lacks -L\. .*-n N/,
      '--max-lines=1': /lacks --max-lines/,
      '-d\\n': /lacks -d\. .*newline already/,
      '-i': /-i is not needed: \{\}/,
      '--replace': /--replace needs a value\. Leave it out/,
      '--replace -j4': /--replace needs a value\. Leave it out/,
      '--res out': /lacks --res\. .*eddy jobs results/,
      '--results=out': /lacks --results/,
      '--resume-failed': /Use --resume/,
      '--st 5': /lacks --st\./,
      '--delay 2': /--rate 1\/2s/,
      '--tagstring {}': /--tag starts/,
      '--link': /paste/,
      '--prog': /--progress is not needed/,
      '--work dir': /has no option --work;/,
      '-rate 5': /did you mean --rate\?/,
      '-halt 1': /did you mean --halt\?/,
    };
    for (const [words, message] of Object.entries(expected))
      await folder.refused(['run', ...words.split(' '), '--', 'touch', '{}'], message, ['ran']);
    await folder.refused(['run', '--header', ':', '--', 'echo', ':::', 'a', 'b'], /--header names no list/);
    assert.deepEqual(fs.readdirSync(folder.path), []);
    await folder.jobs(['add', '--delay', '1h'], ['a']);
  });

  test('a command that lacks its -- gets a hint', async (t) => {
    const folder = new Folder(t);
    folder.write('list', 'a\n');
    folder.write('tool', '');
    const typed = [
      'run gzip ::: a b',
      'run -n1 echo',
      'run gzip -9 {}',
      'run -j4 gzip -v',
      'run list gzip -9',
      'run grep -n word {}',
      'run ./tool --verbose {}',
      'run sort -k',
      'run du -h',
      'run curl https://localhost/{}',
      'run --csv cut -d, ::: a',
      'run ::: a b',
      'work gzip -9',
    ];
    for (const line of typed) await folder.refused(line.split(' '), HINT, ['a']);
    await folder.refused('run ::: a b -- echo'.split(' '), /::: goes after the command/);
    await folder.refused('run list --bar --handler a.js'.split(' '), /--bar is not needed/);
    for (const words of ['list -h', 'absent --help'])
      assert.match((await folder.jobs(['run', ...words.split(' ')])).stdout, /^Usage/);
  });

  test('the help leaves out the other spellings', async (t) => {
    const { stdout } = await new Folder(t).jobs(['run', '--help']);
    assert.match(stdout, /--jobs N .* -P/);
    assert.doesNotMatch(stdout, /--max-procs|--arg-file|--will-cite|--joblog|null\)/);
  });
});

describe('each option', { concurrency: 2 }, () => {
  const optionsIn = (text) => new Set(text.match(/(?<=[\s"`])(-[\w]|--[a-z][\w-]+)(?![\w-])/g));

  /** Returns the options by what happens to them. The help stops the run, unless it is the value. */
  async function sortOut(t, options) {
    const folder = new Folder(t);
    const found = { taken: [], advised: [], unknown: [] };
    for (const option of options) {
      const { stderr } = await folder.start(['run', option, '--help']).ended;
      found[ADVICE.test(stderr) ? 'advised' : /has no option/.test(stderr) ? 'unknown' : 'taken'].push(option);
    }
    return found;
  }

  const page = () => read('docs/jobs-parallel.md');
  const firstColumn = (heading) =>
    optionsIn(page().split(`## ${heading}\n`)[1].split('\n## ')[0].match(/^\|[^|]*/gm).join(' '));

  test("of xargs's is taken, or gets advice", async (t) => {
    const help = (await new Folder(t).shell('xargs --help')).stdout;
    const options = optionsIn(help.match(/^ +-.*?(?= {2}|$)/gm).join(' '));
    assert.ok(options.size > 25);
    assert.deepEqual((await sortOut(t, options)).unknown, []);
  });

  test("of GNU parallel's is taken only on purpose, and never as short for one of ours", async (t) => {
    const { stdout } = await new Folder(t).shell('PARALLEL_HOME=. parallel --shell-completion bash');
    const { taken, advised } = await sortOut(t, optionsIn(stdout));
    assert.ok(advised.length > 100);
    const settings = read('src/cli/jobs/settings.c');
    const isSpelledOut = (option) =>
      [`"${option}"`, `{"${option.slice(2)}",`, `'${option.slice(1)}'`].some((form) => settings.includes(form));
    assert.deepEqual(taken.filter((option) => !isSpelledOut(option)).sort(), ['--help', '-h']);
  });

  test('is where docs/jobs-parallel.md says', async (t) => {
    const [working, lacked] = [firstColumn('Options that work'), firstColumn('Options that get advice')];
    assert.deepEqual((await sortOut(t, working)).taken, [...working]);
    assert.deepEqual((await sortOut(t, lacked)).advised, [...lacked]);
    const rows = read('src/cli/jobs/habits.c').match(/SPELLINGS\([^)]*/g);
    assert.deepEqual(rows.filter((row) => ![...optionsIn(row)].some((option) => lacked.has(option))), []);
  });
});
