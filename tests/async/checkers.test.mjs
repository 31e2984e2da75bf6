// The ordinary library, under a program that was built with ASan or that runs under Valgrind.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

const { EDDY_BUILD: build, EDDY_BACKEND: backend, EDDY_SANITIZE: sanitizers } = process.env;
const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const program = `${build}/tests/async-mistakes-program`;
const isEmulated = readFileSync(program, 'latin1').startsWith('#!');
const skip = (Boolean(sanitizers) || isEmulated) && 'needs an ordinary build';

const MISTAKES = ['block'];

function assertClean({ status, stdout, stderr }) {
  stderr = stderr.replace(/^--\d+--.*\n/gm, ''); // Valgrind remarks on system calls that it lacks
  assert.deepEqual({ status, stdout, stderr }, { status: 0, stdout: '1\n', stderr: '' });
}

test('ASan reports each use after free, and nothing else', { skip }, (t) => {
  const checked = `${program}-asan-${backend}`;
  t.after(() => rmSync(checked, { force: true }));
  const flags = ['-g', '-fsanitize=address', `-I${here('../../include')}`, '-o', checked];
  const libraries = [`-L${build}`, `-Wl,-rpath,${build}`, '-leddy'];
  execFileSync('cc', [...flags, here('mistakes_program.c'), ...libraries]);
  const run = (mistake) => spawnSync(checked, [mistake], { encoding: 'utf8' });
  assertClean(run('none'));
  for (const mistake of MISTAKES)
    assert.match(run(mistake).stderr, new RegExp(`heap-use-after-free[^]* in ${mistake} [^]*freed by`));
});

// The backend is left to the loop, so once is enough.
test('so does Valgrind', { skip: skip || backend === 'epoll' }, () => {
  const options = { encoding: 'utf8', env: { ...process.env, EDDY_BACKEND: '' } };
  const run = (mistake) => spawnSync('valgrind', ['--quiet', '--vgdb=no', program, mistake], options);
  assertClean(run('none'));
  for (const mistake of MISTAKES.slice(0, 2))
    assert.match(run(mistake).stderr, /Invalid read[^]*inside a block of size \S+ free'd/);
});
