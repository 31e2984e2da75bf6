// Configuring refuses any QuickJS but the one that the mends were written for.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { engine, run, temporaryFolder } from './harness.mjs';

const search = path.join(import.meta.dirname, '../../cmake/quickjs.cmake');
const archive = fs.readFileSync(engine.archive, 'latin1');
const header = fs.readFileSync(path.join(engine.prefix, 'include/quickjs/quickjs.h'), 'utf8');
const ownBuild = archive.replaceAll('conda-forge', 'another-one');

/** Runs the build's search in a project of its own, which has such a QuickJS in .deps. */
async function configure(installed, { named = false } = {}) {
  const cwd = temporaryFolder({
    'CMakeLists.txt': `project(probe NONE)\ninclude("${search}")
      if(EDDY_QUICKJS_OBSTACLE)
        message(FATAL_ERROR "\${EDDY_QUICKJS_OBSTACLE}")
      endif()`,
    '.deps/quickjs/include/quickjs/quickjs.h': installed.header,
    '.deps/quickjs/lib/quickjs/libquickjs.a': Buffer.from(installed.archive, 'latin1'),
  });
  const env = { EDDY_QUICKJS: named ? path.join(cwd, '.deps/quickjs') : undefined };
  const { status, stderr } = await run('cmake', ['-B', 'build', '-G', 'Ninja', '-Wno-dev'], { cwd, env });
  return status === 0 ? 'taken' : stderr.replace(/\s+/g, ' ');
}

test('another version is refused, even when it is named', async () => {
  const newer = { archive: archive.replace('usage -- 20', 'usage -- 30'), header };
  assert.match(await configure(newer, { named: true }), /refused: its version is '30.*needs exactly/);
});

test('so is another commit with the same version', async () => {
  const later = { archive, header: `${header}\nint JS_Newer(void);\n` };
  assert.match(await configure(later, { named: true }), /refused: its header is that of another/);
});

test("a user's own build is taken only when it is named", async () => {
  assert.match(await configure({ archive: ownBuild, header }), /refused: it is not conda-forge's/);
  assert.equal(await configure({ archive: ownBuild, header }, { named: true }), 'taken');
});
