// The layer check sees includes, but a system call's declaration can also leak in through an allowed
// header. So this looks at what the compiled layers really call.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

const SOURCES = join(import.meta.dirname, '../../src');
const OBJECTS = join(process.env.EDDY_BUILD, 'src/CMakeFiles/eddy-objects.dir');
const ISO_HEADERS = ['ctype', 'inttypes', 'math', 'stdio', 'stdlib', 'string'];
// Every C library has these, or they take a few lines. Compilers call the last two by themselves.
const COMMON = ['asprintf', 'reallocarray', 'strdup', 'strndup', 'bcmp', 'stpcpy'];

const isoDeclarations = execFileSync('cc', ['-std=c11', '-E', '-P', '-xc', '-'], {
  input: ISO_HEADERS.map((name) => `#include <${name}.h>\n`).join(''),
  encoding: 'utf8',
});
const allowed = new Set([...isoDeclarations.match(/\w+/g), ...COMMON]);

function systemCallsIn(layer) {
  // By the sources, since a build folder keeps the objects of files that have moved.
  const files = readdirSync(join(SOURCES, layer), { recursive: true })
    .filter((name) => name.endsWith('.c'))
    .map((name) => join(OBJECTS, layer, `${name}.o`))
    .filter(existsSync);
  const names = execFileSync('nm', ['--undefined-only', '--format=just-symbols', ...files], {
    encoding: 'utf8',
  }).match(/^\w+$/gm);
  const unfortified = names.map((name) => name.replace(/^__(?:(\w+)_chk|(open\w*)_2)$/, '$1$2'));
  return [...new Set(unfortified)].filter((name) => !/^(_|eddy_)/.test(name) && !allowed.has(name));
}

for (const layer of ['loop', 'async', 'io', 'inspect'])
  test(`src/${layer} calls only ISO C and libeddy`, () => assert.deepEqual(systemCallsIn(layer), []));

test('the same search finds the system calls of src/sys', () =>
  assert.ok(systemCallsIn('sys').includes('epoll_wait')));
