// Builds tasks.cpp in the ways that users link C++ to libeddy, and runs it.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';

const here = fileURLToPath(new URL('.', import.meta.url));
const build = process.env.EDDY_BUILD;
const folder = mkdtempSync(`${tmpdir()}/eddy-cxx-`);
after(() => rmSync(folder, { recursive: true }));

const run = (command, ...args) => execFileSync(command, args.flat(), { cwd: folder, encoding: 'utf8' });
const flags = ['-Wall', '-Wextra', '-Wno-unused-parameter', '-Werror', `-I${here}../../include`];
const shared = [`-L${build}`, `-Wl,-rpath,${build}`, '-leddy'];
const source = `${here}tasks.cpp`;

for (const compiler of ['g++', 'clang++']) {
  for (const standard of ['gnu++11', 'c++20']) {
    test(`${compiler} as ${standard}`, () => {
      run(compiler, `-std=${standard}`, '-O2', flags, source, shared, '-o', 'tasks');
      run('./tasks');
    });
  }
}

test('an exception that leaves a task ends the process, as it does a thread', () => {
  run('g++', '-O1', flags, source, shared, '-o', 'tasks');
  const { signal, stderr } = spawnSync('./tasks', ['escape'], { cwd: folder, encoding: 'utf8' });
  assert.equal(signal, 'SIGABRT');
  assert.match(stderr, /terminate called after throwing an instance of 'int'/);
});

test('with libc++abi', () => {
  const runtime = ['-nostdlib++', '-l:libc++abi.so.1'];
  run('clang++', '-O1', '-DLIBCXXABI', flags, source, shared, runtime, '-o', 'tasks');
  run('./tasks');
});

test('linked statically', () => {
  run('g++', '-O1', '-static', flags, source, `${build}/libeddy.a`, '-luring', '-o', 'tasks');
  run('./tasks');
});

test('loaded by a C program, with a runtime of its own', () => {
  const hidden = ['-static-libstdc++', '-Wl,--exclude-libs,ALL'];
  run('g++', '-O1', '-shared', '-fPIC', hidden, flags, source, shared, '-o', 'plugin.so');
  run('cc', flags, `${here}plugin_host.c`, shared, '-o', 'host');
  assert.doesNotMatch(run('ldd', './host'), /c\+\+/);
  run('./host', './plugin.so');
});
