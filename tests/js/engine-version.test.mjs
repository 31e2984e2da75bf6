// Configuring refuses any QuickJS but the one that the mends were written for.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { engine, run, temporaryFolder } from './harness.mjs';

const search = path.join(import.meta.dirname, '../../cmake/quickjs.cmake');
const archive = fs.readFileSync(engine.archive);
const newer = Buffer.from(archive);
newer.write('usage -- 2099', archive.indexOf('usage -- 20'));

/** Runs the build's search in a project of its own, with `bytes` installed as QuickJS. */
async function configure(bytes, options) {
  const cwd = temporaryFolder({
    'CMakeLists.txt': `project(probe NONE)\ninclude("${search}")\nmessage("took \${EDDY_QUICKJS_ARCHIVE}")`,
    '.deps/quickjs/include/quickjs/quickjs.h': '',
    '.deps/quickjs/lib/quickjs/libquickjs.a': bytes,
  });
  const installed = path.join(cwd, '.deps/quickjs/lib/quickjs/libquickjs.a');
  const args = ['-B', 'build', '-G', 'Ninja', '-Wno-dev', ...(options?.(installed) ?? [])];
  const { status, stderr } = await run('cmake', args, { cwd });
  return { status, said: stderr.replace(/\s+/g, ' '), installed };
}

test('the pinned version is taken', async () => {
  const { status, said } = await configure(archive);
  assert.equal(status, 0, said);
  assert.match(said, /took \S+libquickjs\.a/);
});

test('the search does not take another version', async () => {
  const { said, installed } = await configure(newer);
  assert.ok(!said.includes(`took ${installed}`), said);
});

test('another version is refused when it is named', async () => {
  const { status, said } = await configure(newer, (file) => [`-DEDDY_QUICKJS_ARCHIVE=${file}`]);
  assert.equal(status, 1);
  assert.match(said, /is refused: its version is '2099-\d\d-\d\d', and eddy needs exactly 20\d\d-/);
});
