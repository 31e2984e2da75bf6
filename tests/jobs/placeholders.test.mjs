// Habits from GNU parallel, which must not be passed on to the command as text.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Folder } from './command.mjs';

test('a column or the slot is refused in a command that has no {}', async (t) => {
  const folder = new Folder(t);
  for (const word of ['{1}', '{12}', '{-1}', '{%}', 'out-{2}.txt', '${1}-{1}']) {
    await folder.refused(['run', '--', 'echo', word], /parallel's \{-?[\d%]+\}\. Write \{\}/, ['a']);
  }
  await folder.refused(['run', '--', 'echo', '{= s/a/b/ =}'], /parallel's \{= s\/a\/b\/ =\}/, ['a']);
  await folder.refused(['work', '--drain', '--', 'sh', '-c', 'echo {1}'], /parallel's \{1\}/);
});

test("a column's parts are refused in any command", async (t) => {
  const folder = new Folder(t);
  for (const word of ['{1.}', '{2/}', '{3//}', '{10/.}.png', '${#}{#}']) {
    await folder.refused(['run', '--', 'echo', word], /shell can take the item apart/, ['a']);
    await folder.refused(['run', '--', 'echo', '{}', word], /shell can take the item apart/, ['a']);
  }
});

test('::: is refused, with or without --workers', async (t) => {
  const folder = new Folder(t);
  for (const word of [':::', '::::', ':::+', '::::+']) {
    for (const options of [[], ['--workers', '1']]) {
      await folder.refused(['run', ...options, '--', 'echo', word, 'a'], /lines of a file/, ['a']);
    }
  }
});

test('lookalikes are plain text', async (t) => {
  const printed = async (...words) => (await new Folder(t).jobs(['run', ...words], ['aa'])).stdout;
  const texts = ['${1}', '${1%.*}', '{{1}}', '{1,2}', '{1..3}', '{-}', ':::8080', '{'];
  assert.equal(await printed('--', 'echo', ...texts), `${texts.join(' ')} aa\n`);
  assert.equal(await printed('--', 'echo', 'a{2}', '{%}', ':::', '{}'), 'a{2} {%} ::: aa\n');
  assert.equal(await printed('--workers', '1', '--', 'sed', '-uE', 's/"item":"a{2}"/"output":"b"/'), 'b');
});
