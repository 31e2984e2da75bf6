// `eddy jobs run` against the real GNU parallel, on seeded items. Text is Latin-1 throughout, so
// that each character is one byte. docs/jobs-parallel.md gives the reasons for the differences.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { Folder, lines } from './command.mjs';

const SEED = Number(process.env.EDDY_SEED ?? 15);

const utf8 = (text) => Buffer.from(text).toString('latin1');
const TEXT = [
  ...['a', 'Bc', '7', '0', ' ', '  ', "'", '"', '\\', '-', '--', '-n', '.', '..', '.tar.gz', ',', ';'],
  ...['$HOME', '$(false)', '`false`', '*', '?', '[a]', '~', '#', '&', '|', '>', '(', '!', '=', '%s'],
  ...['{}', '{.}', '{1}', '{#}', utf8('é'), utf8('日本')],
];
const PIECES = [...TEXT, '\xff', '\xc3', '\xe9t\xe9', '\x80'];

/** Each test has its own series of numbers, whichever others run. */
class Items {
  #state = SEED;

  below(limit) {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return Math.floor((this.#state / 2 ** 32) * limit);
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  many(count, make) {
    return Array.from({ length: count }, make);
  }

  /** Not blank, since we skip such lines. */
  word(pieces = PIECES) {
    const made = this.many(1 + this.below(4), () => this.pick(pieces)).join('');
    return made.trim() ? made : this.word(pieces);
  }

  /** Its last name has no leading dot, which to parallel starts an extension. */
  path(pieces = PIECES) {
    const folders = this.many(this.below(3), () => this.word(pieces) + this.pick(['/', '/', '.d/', '//']));
    const name = this.word(pieces).replace(/^\./, 'x.') + this.pick(['', '.txt', '.', '.a b', '/']);
    return this.pick(['', '', '/', './', '../', '-']) + folders.join('') + name;
  }

  /** With no space at either end, which parallel trims. */
  cell(separator, pieces = PIECES) {
    const made = this.path(pieces).replace(/^ | $/g, '_');
    return made.includes(separator) ? this.cell(separator, pieces) : made;
  }
}

const inHex = (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`;
const quoted = (words) => words.map((word) => `$'${word.replace(/\W/g, inHex)}'`).join(' ');

function open(t) {
  const folder = new Folder(t, { PARALLEL: undefined, PARALLEL_SHELL: '/bin/sh', LC_ALL: 'C' });
  folder.env.PARALLEL_HOME = folder.env.HOME = folder.state;
  // It prints how many arguments it has, and then those.
  folder.write('show', '#!/bin/sh\nprintf "%s\\0" $# "$@"; echo END', { mode: 0o755 });
  return folder;
}

async function outcomeOf(folder, line) {
  const { bytes, status, stderr } = await folder.shell(`set -o pipefail; ${line}`);
  return { output: bytes.toString('latin1'), status, stderr };
}

/** Returns the shell lines that give both programs the same work. */
function prepare(folder, { options = [], command, input = '' }) {
  folder.write('list', input, 'latin1');
  return {
    parallel: `parallel --will-cite -j4 -k -q ${quoted([...options, ...command])} < list`,
    eddy: (more = '') => `eddy jobs run -j4 ${more} ${quoted([...options, '--', ...command])}`,
  };
}

const jobsIn = (output) => output.split('\0END\n').map((job) => job.split('\0'));

async function agree(t, jobs, work) {
  const folder = open(t);
  const { parallel, eddy } = prepare(folder, work);
  const expected = await outcomeOf(folder, parallel);
  assert.equal(expected.status, 0, expected.stderr);
  assert.equal(jobsIn(expected.output).length - 1, jobs);
  const ours = { file: `${eddy()} < list`, pipe: `cat list | ${eddy()}` };
  if (!work.options?.includes('--tag')) ours['dry run'] = `${eddy('--dry-run')} < list | sh`;
  for (const [way, line] of Object.entries(ours)) {
    const { output, status, stderr } = await outcomeOf(folder, line);
    assert.equal(status, 0, stderr);
    assert.deepEqual({ seed: SEED, way, jobs: jobsIn(output) }, { seed: SEED, way, jobs: jobsIn(expected.output) });
  }
}

const partsOf = (name) => ['', '.', '/', '//', '/.'].map((part) => `{${name}${part}}`);
const show = (...words) => ['./show', ...words];

describe('the same as GNU parallel', { concurrency: 2 }, () => {
  test('placeholders', (t) => {
    const items = new Items();
    const command = show(...partsOf(''), '{#}', '-{/.}-{#}.{}', "it's a b", '', '{print}');
    return agree(t, 150, { command, input: lines(items.many(150, () => items.path())) });
  });

  test('the item comes last, unless there is a placeholder', async (t) => {
    const items = new Items();
    const input = lines(items.many(20, () => items.word()));
    await agree(t, 20, { command: show('-x'), input });
    await agree(t, 20, { options: ['-P1'], command: show('{#}', '{%}'), input });
  });

  test('-0, with line breaks in the items', (t) => {
    const items = new Items();
    const input = items.many(40, () => `${items.path()}x${items.word(['\n', '\t', '\r', 'a', '.b'])}\0`).join('');
    return agree(t, 40, { options: ['-0'], command: show(...partsOf('')), input });
  });

  test('-I', (t) => {
    const items = new Items();
    const input = lines(items.many(20, () => items.word([...PIECES, '@@'])));
    return agree(t, 20, { options: ['-I', '@@'], command: show('@@', 'a@@b@@', '{}'), input });
  });

  for (const separator of ['\t', ',', '::']) {
    const rowsOf = (items) => items.many(30, () => items.many(3, () => items.cell(separator)).join(separator));
    const options = ['--colsep', separator.replace('\t', '\\t')];

    test(`columns at ${options[1]}`, (t) => {
      const command = show('{1}', ...partsOf(2), '{-1}', '{3}-{1/.}', '{}');
      return agree(t, 30, { options, command, input: lines(rowsOf(new Items())) });
    });

    test(`a header, with columns at ${options[1]}`, (t) => {
      const input = lines([['from', 'to_2', 'Size'].join(separator), ...rowsOf(new Items())]);
      const command = show(...partsOf('from'), '{Size}{to_2}', '{2}', '{other}');
      return agree(t, 30, { options: [...options, '--header', ':'], command, input });
    });
  }

  test('--header alone means tabs', (t) =>
    agree(t, 1, { options: ['--header', ':'], command: show('{b}', '{a}'), input: 'a\tb\n1,2\t3 4\n' }));

  test('CSV', (t) => {
    const items = new Items();
    const cell = () => items.cell('\t', TEXT) + items.pick(['', '', '', '\nnext']);
    const saved = (text) => (/[",;\n]/.test(text) || items.below(3) === 0 ? `"${text.replaceAll('"', '""')}"` : text);
    const input = lines(items.many(50, () => items.many(3, () => saved(cell())).join(',')));
    return agree(t, 50, { options: ['--csv'], command: show('{3}', '{1}', '{2}', '{1/}'), input });
  });

  test('one :::', (t) => {
    const items = new Items();
    return agree(t, 32, { command: show('{}', '{1/.}', ':::', '', ' ', ...items.many(30, () => items.path())) });
  });

  test('several :::', async (t) => {
    const items = new Items();
    const lists = [4, 2, 3].flatMap((count) => [':::', ...items.many(count, () => items.path())]);
    await agree(t, 24, { command: show('{3}', ...partsOf(1), '{2}{#}', '{-1}', '{}', ...lists) });
    await agree(t, 24, { command: show(...lists) });
  });

  test('-n', async (t) => {
    const items = new Items();
    const paths = items.many(60, () => items.path());
    const input = lines(paths);
    await agree(t, 9, { options: ['-n7'], command: show('first'), input });
    await agree(t, 9, { options: ['-n7'], command: show('{#}', ...partsOf(''), 'last'), input });
    await agree(t, 20, { options: ['-N3'], command: show('{3}', '{1/}-{2.}'), input });
    await agree(t, 8, { options: ['-n8'], command: show('{}', ':::', ...paths) });
    await agree(t, 3, { options: ['-N0'], command: show('alone'), input: lines(paths.slice(0, 3)) });
  });

  test('--tag', async (t) => {
    const items = new Items();
    const cells = items.many(24, () => items.cell(','));
    const twoLines = ['sh', '-c', 'echo; ./show "$@"', 'sh', '{}'];
    await agree(t, 24, { options: ['--tag'], command: twoLines, input: lines(cells) });
    await agree(t, 5, { options: ['--tag', '-n5'], command: twoLines, input: lines(cells) });
    await agree(t, 6, { options: ['--tag'], command: [...twoLines, ':::', ...cells.slice(0, 3), ':::', 'x', 'y z'] });
    const rows = cells.slice(12).map((cell, i) => `${cell},${cells[i]}`);
    await agree(t, 12, { options: ['--tag', '--colsep', ','], command: twoLines, input: lines(rows) });
  });
});

describe('different on purpose', { concurrency: 2 }, () => {
  // Each has the input, the words before and after our --, parallel's output, and ours or our refusal.
  const DIFFERENCES = {
    'no shell': ['a\n', '', "echo {} '|' tr a b", 'b\n', 'a | tr a b\n'],
    'a leading dot starts no extension': ['d/.rc\n..x\n', '', 'echo {.}', 'd/\n.\n', 'd/.rc\n..x\n'],
    'the separator is no pattern': ['a1b[0-9]c\n', "--colsep '[0-9]'", 'echo {1}', 'a\n', 'a1b\n'],
    'cells are not trimmed': ['a , b\n', '--colsep ,', 'echo {1}:{2}', 'a:b\n', 'a : b\n'],
    'blank lines are skipped': ['a\n\n \nb\n', '', 'echo :{}', ':a\n:\n: \n:b\n', ':a\n:b\n'],
    'CR and BOM are dropped': ['\xef\xbb\xbfa\r\n', '', 'echo {}:', '\xef\xbb\xbfa\r:\n', 'a:\n'],
    'CSV must be UTF-8': ['\xe9,b\n', '--csv', 'echo {1}', '\xe9\n', /not UTF-8/],
    "a line break in a folder's name": ['a/b\nc/d\0', '-0', 'echo {/}', 'b\nc/d\n', 'd\n'],
    'a missing column': ['a,b\nc\n', '--colsep ,', 'echo :{2}', ':b\n:\n', /line 2 .*\{2\} is missing/],
    'a short last group': ['a\nb\nc\n', '-N2', 'echo :{2}', ':b\n:\n', /\{2\} is missing/],
    'several items inside an argument': ['a\nb\n', '-N2', 'echo x{}', 'xa xb\n', /whole argument/],
    'several columns inside an argument': ['a,b\n', '--colsep ,', 'echo x{}', 'xa b\n', /whole argument/],
    '{1} beside {} on plain lines': ['a\n', '', 'echo {1} {}', 'a a\n', '{1} a\n'],
    '{1} alone on plain lines': ['a\n', '', 'echo {1}', 'a\n', /plain lines have none/],
    "other languages' braces": ['a.b\n', '-q', "echo '${#}' '{{.}}' {}", '$1 {a} a.b\n', '${#} {{.}} a.b\n'],
    '-I makes all braces text': ['a.b\n', '-I X', 'echo X {.}', 'a.b a\n', 'a.b {.}\n'],
    'a line break in a tag': ['a\nb\0', '-0 --tag', 'echo {#}', 'a\nb\t1\n', 'a\\nb\t1\n'],
    'an empty list': ['', '', 'echo {1}:{2} ::: a :::', 'a:\n', ''],
    "a placeholder in a shell's script": ['a\n', '-q', "sh -c 'echo {}'", 'a\n', /would run the item as code/],
  };

  const both = (folder, options, command) =>
    Promise.all([
      outcomeOf(folder, `parallel --will-cite ${options} ${command} < list`),
      outcomeOf(folder, `eddy jobs run ${options} -- ${command} < list`),
    ]);

  for (const [name, [input, options, command, expected, ours]] of Object.entries(DIFFERENCES)) {
    test(name, async (t) => {
      const folder = open(t);
      folder.write('list', input, 'latin1');
      const [parallel, eddy] = await both(folder, `-k ${options}`, command);
      assert.equal(parallel.output, expected, parallel.stderr);
      assert.deepEqual([eddy.status, eddy.output], ours instanceof RegExp ? [2, ''] : [0, ours], eddy.stderr);
      if (ours instanceof RegExp) assert.match(eddy.stderr, ours);
    });
  }

  test('--retries counts further attempts, and the exit status is no count', async (t) => {
    const folder = open(t);
    folder.write('list', 'a\nb\nc\n');
    folder.write('fail', '#!/bin/sh\necho >> "tries-${EDDY_JOB_MARK:+ours}"; false', { mode: 0o755 });
    const [parallel, eddy] = await both(folder, '--retries 1', './fail');
    assert.deepEqual([parallel.status, folder.lines('tries-').length], [3, 3]);
    assert.deepEqual([eddy.status, folder.lines('tries-ours').length], [1, 6]);
  });

  test('outputs are in order without -k', async (t) => {
    const folder = open(t);
    folder.write('list', 'slow\nfast\n');
    // The third starts only once the second has ended and left its slot.
    const script = 'case $1 in slow) until [ -e "$2" ]; do sleep 0.02; done;; last) : > "$2"; exit;; esac; echo $1';
    folder.write('race', `#!/bin/sh\nset -- $1 "go-\${EDDY_JOB_MARK:+ours}"; ${script}`, { mode: 0o755 });
    const [parallel, eddy] = await both(folder, '-j2', './race ::: slow fast last');
    assert.deepEqual([parallel.output, eddy.output], ['fast\nslow\n', 'slow\nfast\n']);
  });
});
