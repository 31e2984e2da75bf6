// Lists with columns: docs/jobs-columns.md.
import assert from 'node:assert/strict';
import { open } from 'node:fs/promises';
import path from 'node:path';
import { describe, test } from 'node:test';
import { eddy, Folder, lines, until } from './command.mjs';

const BOM = '\ufeff';
const MIB = 1 << 20;
const latin1 = (text) => Buffer.from(text, 'latin1');
const utf16 = (text) => Buffer.from(BOM + text, 'utf16le');
const base64 = (text) => latin1(text).toString('base64');

function utf32(text) {
  const points = [...(BOM + text)].map((character) => character.codePointAt(0));
  const bytes = Buffer.alloc(4 * points.length);
  points.forEach((point, index) => bytes.writeUInt32LE(point, 4 * index));
  return bytes;
}

/** Prints each argument in brackets, and then ends the line. */
const SHOW = ['--', 'sh', '-c', 'printf "[%s]" "$@"; echo', 'sh'];
const shown = (rows) => lines(rows.map((cells) => cells.map((cell) => `[${cell}]`).join('')));

/** A worker whose output is the request, byte for byte. */
const MIRROR = `
import json, sys
for line in sys.stdin:
    print(json.dumps({"id": json.loads(line)["id"], "output": line}), flush=True)`;
const TO_MIRROR = ['--workers', '1', '--', 'python3', '-c', MIRROR];
const parsed = ({ stdout }) => stdout.split('\n').slice(0, -1).map(JSON.parse);

/** The arguments that run a list from a file. */
function runOf(folder, options, list) {
  folder.write('list', list);
  return ['run', ...options.split(' '), 'list'];
}

/** Starts a run on a named pipe, and yields it with the file that feeds it. */
async function startFed(folder, args) {
  await folder.shell('mkfifo feed');
  const running = folder.spawn('sh', ['-c', 'exec "$0" jobs run "$@" < feed', eddy, ...args]);
  const feed = await open(path.join(folder.path, 'feed'), 'w');
  folder.t.after(() => feed.close());
  return { running, feed };
}

// Each is [title, options, list, rows, and the placeholders unless they are {}].
// prettier-ignore
const READ = [
  ['a separator is literal, and nothing is trimmed or unquoted', '--colsep .*', ' a .*"b.*\nc\n', [[' a ', '"b', ''], ['c']]],
  ['a tab as \\t', '--colsep \\t', `${BOM}a\tb\r\n\t\r\n\tc`, [['a', 'b'], ['', 'c']]],
  ['a header alone means tabs', '--header', 'x\ty\n"1\t2,3\n', [['2,3', '"1']], '{y} {x}'],
  ['columns of items that end with NUL', '-0 --colsep , --header', 'x,y\0a\n, \r\0\0', [[' \r', 'a\n']], '{y} {x}'],
  ['quotes', '--csv', '"a,b","c""d", e ,5" disk,""\n', [['a,b', 'c"d', ' e ', '5" disk', '']]],
  ['line breaks in cells', '--csv', '"a\r\n\r\n \r\nb";c\r\nd;"e\rf"', [['a\n\n \nb', 'c'], ['d', 'e\rf']]],
  ['empty rows', '--csv --header', '\n;;\nx;y;z\n;;\n\n"";"";""\n1;;\n;;\n', [['1', '', '']]],
  ['surplus empty cells', '--csv', 'a,b\nc,d,,\n', [['a', 'b'], ['c', 'd']]],
  ['a header that ends with a separator', '--csv --header', 'x,y,\n1,2\n3,,\n', [['1', '2'], ['3', '']]],
  ['one column that ends with a separator', '--csv --header', 'x,\n1,\n', [['1']], '{x}'],
  ['a header as pandas writes it', '--csv --header', ',x\n0,a\n', [['0', 'a']], '{1} {x}'],
  ['spaces around names', '--csv --header', 'x , y\n1, 2\n', [['1', ' 2']], '{x} {y}'],
  ['decimal commas under a header', '--csv --header', 'x;y\ntea;1,50\n', [['tea', '1,50']]],
  ['a comma in a name', '--csv --header', 'x;net,gross;z\n1;2;3\n', [['2']], '{net,gross}'],
  ['decimal commas without a header', '--csv', 'tea;1,50;2,75;x\n', [['tea', '1,50', '2,75', 'x']]],
  ['a quoted cell shows the separator', '--csv', '1,5;2,5;"a"\n', [['1,5', '2,5', 'a']]],
  ['a semicolon in prose', '--csv', 'a,b; c,d\n', [['a', 'b; c', 'd']]],
  ['a separator that is given', '--csv --colsep ;', 'a,b;"c;d"\n', [['a,b', 'c;d']]],
  ["Excel's sep= line", '--csv --header', `${BOM}sep=|\r\nx|y\r\n1,5|2;3\r\n`, [['1,5', '2;3']]],
  ['one column of TSV', '--csv --colsep \\t', 'a,b\n', [['a,b']]],
  ['one column', '--csv --header', 'x\n"a,b"\n"c;d"\ne\n', [['a,b'], ['c;d'], ['e']]],
  ["Excel's Unicode Text", '--tsv --header', utf16('x\ty\r\n"é\t😀"\t1,5\r\n'), [['é\t😀', '1,5']], '{x} {y}'],
  ['plain lines in UTF-16', '-j2', utf16('é\r\n\r\nb\r\n').swap16(), [['é'], ['b']]],
  ['JSON values as written', '--jsonl', '{"a": 1.10 , "b":12345678901234567890,"c":{"d": ["}\\"", 1e2]},"e":"\\u00e9\\n","f":false}',
    [['1.10', '12345678901234567890', '{"d": ["}\\"", 1e2]}', 'é\n', 'false']], '{a} {b} {c} {e} {f}'],
  ['JSON members in any order', '--jsonl', `${BOM}{"a":1,"b":2}\r\n\r\n{"c":null,"b":3,"a":4}\r\n`, [['1', '2'], ['4', '3']], '{a} {b}'],
  ['JSON arrays and scalars', '--jsonl', '[{"a":1}, "b"]\n"c d"\n -0.0 \n', [['{"a":1}', 'b'], ['c d', 'c d'], ['-0.0', '-0.0']], '{1} {-1}'],
  ['a whole line of JSON', '--jsonl', '{"a": 1}\n', [['{"a": 1}']]],
];

// Each is [title, options, list, message, and the placeholders unless they are {}].
// prettier-ignore
const REFUSED = [
  ['a tie', '--csv', 'tea;1,50\n', /line 1 of list is ambiguous.*--csv --colsep ';'/],
  ['more decimal commas than semicolons', '--csv', '1,5;2,5\n', /line 1 of list is ambiguous/],
  ['a list in a cell', '--csv', 'x,a;b;c\n', /line 1 of list is ambiguous/],
  ['tabs', '--csv', '\na\tb, c\n', /line 2 of list .*tabs: use --tsv/],
  ['commas for tabs', '--tsv', 'a,b\n', /line 1 of list has no tab.*use --csv/],
  ['semicolons under a header alone', '--header', 'x;y\n1;2\n', /line 1 of list has no tab.*use --csv/],
  ['a header of two rows', '--csv --header', 'Size,,Place,\nw,h,x,y\n', /seems to be a title.* 2 of the 4 columns/],
  ['a comma in one column', '--csv', '1\n2,5\n', /line 2 of list has a comma, but line 1 .*--colsep ';'/],
  ['a title above semicolons', '--csv --header', 'Report\n\nx;y\n', /line 3 .*semicolon, but line 1 .*title/],
  ['a title above tabs', '--tsv --header', 'Report\nToday\nx\ty\n', /line 3 of list has 2 cells, but the header on line 1 has 1.*title/],
  ['a title with a comma', '--csv --header', 'Report, May\nx;y\n', /line 2 .* line 1 has 2.*title/],
  ['a title of two cells', '--csv --header', 'Report,May,\nx,y,z\n', /seems to be a title.* 2 of the 3 columns/, '{1}'],
  ['a last column without a name', '--csv --header', 'x,y,\n1,2,\n4,5,6\n', /of line 3.*name the columns/, '{-1}'],
  ['joined files', '--csv --header', `${BOM}x,y\r\n1,2\r\n${BOM}x,y\r\n3,4\r\n`, /line 3 of list repeats the header/],
  ['a space before a quote', '--csv', '1, "Smith, Ann"\n', /line 1 .*space before a cell's opening quote/],
  ['members in another order', '--jsonl', '{"a":1,"b":2}\n{"b":3,"a":4}\n', /\{1\} is the member \{b\} in line 2/, '{1}'],
  ['a padded title', '--csv --header', 'Report,,\nToday,,\nx,y,z\n', /line 1 of list, Report, seems to be a title.*line 3/],
  ['a padded title in the second column', '--header', '\tReport\t\nx\ty\tz\n', /Report, seems to be a title/],
  ['a cell too many', '--csv', 'a,b\n"c\n",d\ne,f,g\n', /line 4 of list has 3 cells, but the first row on line 1 has 2.*quotes\n/],
  ['a cell too few', '--colsep , --header', 'x,y\na,b\nc\n', /line 3 of list has 1 cell, but the header on line 1 has 2/],
  ['a quote that stays open', '--csv', 'a,b\n"c\nd","e\nf,g\n', /quote that opens a cell on line 3 of list is never closed/],
  ['a quote that a later cell would close', '--csv', 'a,"b\nc,d\ne,"f"\n', /on line 1 of list is not closed.* on line 3/],
  ['text after a quote', '--tsv', '"Hi" she said\tb\n', /line 1 of list .*--colsep '\\t' alone/],
  ['a quote that stays open for long', '--csv', `a,b\nc,"d\n${'e,f\n'.repeat(MIB / 2)}`, /line 2 of list is not closed within the limit/],
  ['a long row', '--csv', `a,b\nc,${'d'.repeat(MIB)}\n`, /item 2 of list is longer than the limit/],
  ['CR alone', '--csv', 'a,b\rc,d\r', /bare CR/],
  ['CR alone, with a line break in a cell', '--csv', 'a,b\rc,"d\ne"\r', /bare CR/],
  ['CR alone, and a last newline', '--header', 'x\ty\r1\t2\n', /bare CR/],
  ['a stray CR', '--csv', 'a,b\nc,d\re,f\n', /line 2 of list has a bare CR/],
  ['Windows-1252', '--csv', latin1('a,b\ncafé,c\n'), /line 2 of list is not UTF-8.*Windows-1252.*CSV UTF-8.*iconv/],
  ['Windows-1252 in JSON', '--jsonl', latin1('["a"]\n["é"]\n'), /line 2 of list is not UTF-8.*iconv/],
  ['UTF-16 without its mark', '--tsv', utf16('a\tb\n').subarray(2), /line 1 of list holds a NUL byte.*UTF-16/],
  ['UTF-16 that is cut short', '--tsv', utf16('a\nbc').subarray(0, -1), /line 2 of list is not UTF-16LE/],
  ['half a surrogate pair', '--tsv', utf16('a\nb\n\ud83dc\n'), /line 3 of list is not UTF-16LE/],
  ['a workbook', '--csv', 'PK\x03\x04\n\0', /list is not text.*\.xlsx or \.ods/],
  ['an old workbook', '--csv', latin1('\xd0\xcf\x11\xe0\xa1\xb1'), /list is not text.*\.xls /],
  ['a repeated key', '--jsonl', '{"a":1}\n{"a":1,"a":2}\n', /line 2 of list: duplicate/],
  ['a title above JSON', '--jsonl', 'Report\n{"a":1}\n', /line 1 of list: invalid JSON/],
  ['pretty JSON', '--jsonl', JSON.stringify({ a: 1 }, null, 2), /line 1 of list.*pretty-printed.*jq -c \./],
  ['a pretty array', '--jsonl', JSON.stringify([{ a: 1 }], null, 2), /pretty-printed array.*jq -c '\.\[\]'/],
  ['one array', '--jsonl', '[{"a":1}, {"a":2}]\n', /one array of objects.*jq -c '\.\[\]'/],
  ['one long array', '--jsonl', `[${'{"a":1},'.repeat(MIB / 4)}{}]`, /longer than the limit.*jq -c/],
  ['two values on a line', '--jsonl', '{"a":1}{"a":2}\n', /line 1 of list.*one value/],
  ['a null', '--jsonl', '{"a":1}\n{"a":null}\n', /line 2 of list/, '{a}'],
  ['a missing column', '--colsep ,', 'a,b\n\nc\n', /line 3 of list/, '{2}'],
];

describe('a list is read right with', { concurrency: 4 }, () => {
  for (const [title, options, list, rows, words = '{}'] of READ) {
    test(title, async (t) => {
      const folder = new Folder(t);
      const { stdout } = await folder.jobs([...runOf(folder, options, list), ...SHOW, ...words.split(' ')]);
      assert.equal(stdout, shown(rows));
    });
  }
});

describe('a list is refused, and nothing runs, with', { concurrency: 4 }, () => {
  for (const [title, options, list, message, words = '{}'] of REFUSED) {
    test(title, async (t) => {
      const folder = new Folder(t);
      await folder.refused([...runOf(folder, options, list), ...SHOW, words], message);
    });
  }
});

describe('a row starts its job before the next arrives', { concurrency: 4 }, () => {
  for (const [options, first, second] of [
    ['--colsep ,', 'a\n', 'b\n'],
    ['--csv --header', 'x,y\r\na,"1\r\n2"\r\n', 'b,3\r\n'],
    ['--tsv', utf16('a\n'), utf16('b\n').subarray(2)],
    ['--jsonl', '["a"]\n', '["b"]\n'],
  ]) {
    test(options, async (t) => {
      const { running, feed } = await startFed(new Folder(t), [...options.split(' '), '--', 'echo', '{1}']);
      await feed.write(first);
      await until(() => running.stdout === 'a\n');
      await feed.write(second);
      await feed.close();
      assert.equal((await running.ended).stdout, 'a\nb\n');
    });
  }
});

describe('fields', { concurrency: 4 }, () => {
  for (const [options, list, expected] of [
    ['-j1', 'a,b\n', { item: 'a,b' }],
    ['--csv', 'a,"b\nc",\n', { item: 'a b\nc ', fields: ['a', 'b\nc', ''] }],
    ['--csv --header', 'x,y\n1,é\n', { item: '1 é', fields: { x: '1', y: 'é' } }],
    ['--csv --header', ',x,x,x\n0,1,2,3\n', { item: '0 1 2 3', fields: { '': '0', x: ['1', '2', '3'] } }],
    ['--jsonl', '{"a":\r[1,null]}\n', { item: '{"a":\r[1,null]}', fields: { a: [1, null] } }],
    [
      '--colsep , --header',
      latin1('x,y\né,b\n'),
      {
        item: '\ufffd b',
        item_base64: base64('é b'),
        fields: { x: '\ufffd', y: 'b' },
        fields_base64: { x: base64('é'), y: base64('b') },
      },
    ],
  ]) {
    test(`reach workers and results: ${JSON.stringify(expected.item)}`, async (t) => {
      const folder = new Folder(t);
      const outcome = await folder.jobs([...runOf(folder, options, list), ...TO_MIRROR]);
      const ofItem = (job) => Object.entries(job).filter(([name]) => /^(item|fields)/.test(name));
      assert.doesNotMatch(outcome.stdout, /\r/);
      assert.deepEqual(Object.fromEntries(ofItem(parsed(outcome)[0])), expected);
      assert.deepEqual(Object.fromEntries(ofItem((await folder.results())[0])), expected);
    });
  }

  test('keep their numbers, and may be echoed', async (t) => {
    const folder = new Folder(t);
    const line = '{"big": 12345678901234567890, "price": 1.10}';
    const echo = `
import json, sys
for line in sys.stdin:
    job = json.loads(line)
    print(json.dumps({**job, "output": [job["fields"]["big"] + 1], "log": "text"}), flush=True)`;
    const args = [...runOf(folder, '--jsonl', line), '--workers', '1', '--', 'python3', '-c', echo];
    assert.equal((await folder.jobs(args)).stdout, '[12345678901234567891]\n');
    assert.ok((await folder.jobs(['results', '--json'])).stdout.endsWith(`"fields":${line}}\n`));
    assert.equal((await folder.results())[0].log, 'text');
  });

  test('reach a handler', async (t) => {
    const folder = new Folder(t);
    folder.write('handler.js', 'export default (item, job) => [item, job.fields];');
    const run = (options, list) => folder.jobs([...runOf(folder, options, list), '--handler', 'handler.js']);
    assert.equal((await run('--csv --header', 'x,y\n1,2\n')).stdout, '["1 2",{"x":"1","y":"2"}]\n');
    assert.equal((await run('--jsonl', '[1,true]\n')).stdout, '["[1,true]",[1,true]]\n');
  });

  test('are the item on the dashboard', async (t) => {
    const folder = new Folder(t);
    await folder.jobs([...runOf(folder, '--csv --header', 'x,y\n1,2\n'), '--', 'false'], '', 1);
    const dashboard = folder.start(['dashboard']);
    await until(() => dashboard.stdout.endsWith('\n'));
    const url = Object.assign(new URL(dashboard.stdout.trim()), { pathname: '/failures' });
    assert.equal((await (await fetch(url)).json()).jobs[0].item, '1 2');
  });
});

/** Returns a random table as some program might save it, and the fields that it must give. */
function randomList(seed) {
  let state = seed;
  const below = (bound) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 12) % bound;
  const pick = (...choices) => choices[below(choices.length)];
  const some = (count, make) => Array.from({ length: count }, (_, index) => make(index));
  const text = () => some(below(5), () => pick(...'ab1 ,;\t""\n\\{é€😀')).join('');

  const separator = [',', ';', '\t', undefined][seed % 4];
  const names = some(2 + below(4), (index) => `n${index}`);
  const hasNames = pick(true, false);
  // The first row is plain, so that it shows the separator. No row is blank.
  const rows = [names, ...some(40, () => names.map((_, index) => text() + (index === 1 ? 'x' : '')))];
  const fields = hasNames
    ? rows.slice(1).map((row) => Object.fromEntries(names.map((name, index) => [name, row[index]])))
    : rows;

  const quotesAll = pick(true, false);
  const needsQuotes = (cell) => quotesAll || cell.includes(separator) || /^ *"|\n/.test(cell);
  const quoted = (cell) => (needsQuotes(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const saved = separator ? rows.map((row) => row.map(quoted).join(separator)) : fields.map((row) => JSON.stringify(row));
  const filler = () => pick('', '', '', '\n', `${separator?.repeat(names.length - 1) ?? ' '}\n`);
  const whole = saved.map((line) => filler() + line).join('\n') + pick('', '\n', '\n\n');
  const encode = pick(
    (all) => Buffer.from(all),
    (all) => Buffer.from(BOM + all),
    utf16,
    (all) => utf16(all).swap16(),
    (all) => pick(utf32(all), utf32(all).swap32()),
  );
  const syntax = !separator ? '--jsonl' : separator === '\t' ? '--tsv' : '--csv';
  const options = separator && hasNames ? `${syntax} --header` : syntax;
  return { options, bytes: encode(whole.replaceAll('\n', pick('\n', '\r\n'))), fields, below };
}

describe('a random table gives its cells, from a file and in pieces from a pipe', { concurrency: 4 }, () => {
  for (let seed = 1; seed <= 32; seed++) {
    test(`seed ${seed}`, async (t) => {
      const folder = new Folder(t);
      const { options, bytes, fields, below } = randomList(seed);
      const fieldsOf = (outcome) => parsed(outcome).map((request) => request.fields);
      assert.deepEqual(fieldsOf(await folder.jobs([...runOf(folder, options, bytes), ...TO_MIRROR])), fields);

      const { running, feed } = await startFed(folder, [...options.split(' '), ...TO_MIRROR]);
      for (let at = 0; at < bytes.length; ) await feed.write(bytes.subarray(at, (at += 1 + below(9))));
      await feed.close();
      assert.deepEqual(fieldsOf(await running.ended), fields);
    });
  }
});

test("the type that PowerShell's Export-Csv writes above the header is skipped", async (t) => {
  const folder = new Folder(t);
  const run = runOf(folder, '--csv --header', '#TYPE Selected.System.IO.FileInfo\r\n"Name"\r\n"a b"\r\n');
  assert.equal((await folder.jobs([...run, ...SHOW, '{Name}'])).stdout, '[a b]\n');
});

test('UTF-16 whose first bytes could be the mark of UTF-32 may be followed by a whole block', async (t) => {
  const text = '一二三\n'.repeat(20_000);
  const folder = new Folder(t);
  folder.write('list', utf16(text));
  // dd writes the block at once, so that one read takes all of it.
  const writer = 'head -c 3 list; sleep 0.3; dd if=list bs=64K skip=3 iflag=skip_bytes status=none';
  const { stdout } = await folder.shell(`(${writer}) | eddy jobs run -n 1000 -- printf '%s\\n'`);
  assert.equal(stdout, text);
});
