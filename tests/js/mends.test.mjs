// Each mend in src/js/engine/mends has a script of its name in mends/, which must print on eddy what
// it prints on Node, and something else on the bare engine. So a mend that a new release of the
// engine has made needless fails here. The scripts use only the language, and mends/support.cjs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { compare, engine, run } from './harness.mjs';

const scripts = path.join(import.meta.dirname, 'mends');
const support = path.join(scripts, 'support.cjs');

const namesIn = (folder, pattern) =>
  fs.readdirSync(folder).flatMap((file) => pattern.exec(file)?.[1] ?? []).sort();
const mends = namesIn(path.join(import.meta.dirname, '../../src/js/engine/mends'), /(.*)\.(c|js)$/);

test('each mend has a script, and each script a mend', () =>
  assert.deepEqual(namesIn(scripts, /(.*)\.js$/), mends));

for (const name of mends) {
  test(`${name} gives Node's results, and the engine still needs it`, async () => {
    const script = path.join(scripts, `${name}.js`);
    const [mended, bare] = await Promise.all([
      compare(['--expose-gc', '--require', support, script]),
      run(path.join(engine.prefix, 'bin/qjs'), ['--std', '--include', support, script]),
    ]);
    assert.equal(mended.status, 0, mended.stderr);
    // A script catches what it expects, so that its own mistake cannot pass for the engine's.
    assert.ok(bare.status === 0 || ['SIGSEGV', 'SIGABRT'].includes(bare.signal), bare.stderr);
    assert.notEqual(bare.stdout, mended.stdout, 'the engine no longer needs this mend');
  });
}
