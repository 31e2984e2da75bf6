// The ordinary library, under a program that was built with ASan or that runs under Valgrind.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

const { EDDY_BUILD: build, EDDY_BACKEND: backend, EDDY_SANITIZE: sanitizers } = process.env;
const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const program = `${build}/tests/async-mistakes-program`;
const contents = readFileSync(program, 'latin1');
const [isEmulated, isMusl] = [contents.startsWith('#!'), contents.includes('/ld-musl-')];
const skip = (Boolean(sanitizers) || isEmulated || isMusl) && 'needs an ordinary build on glibc';

const MISTAKES = ['task', 'block', 'promise', 'channel', 'mutex', 'error', 'getter'];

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
  // Naming the frames is most of a report's time.
  const run = (mistake) => spawnSync(checked, [mistake], { encoding: 'utf8', env: { ...process.env, ASAN_OPTIONS: 'symbolize=0' } });
  assertClean(run('none'));
  for (const mistake of MISTAKES)
    assert.match(run(mistake).stderr, /heap-use-after-free[^]*freed by/, mistake);
});

// The backend is left to the loop, so once is enough.
test('so does Valgrind', { skip: skip || (backend === 'epoll' && 'runs in the other test') }, () => {
  const options = { encoding: 'utf8', env: { ...process.env, EDDY_BACKEND: '' } };
  const run = (mistake) => spawnSync('valgrind', ['--quiet', '--vgdb=no', program, mistake], options);
  assertClean(run('none'));
  assert.match(run('task').stderr, /Invalid read[^]*inside a block of size \S+ free'd/);
});
