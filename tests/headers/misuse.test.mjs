// What the macros for clean-up and spawning accept, and what they refuse, as users compile them.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

const include = fileURLToPath(new URL('../../include', import.meta.url));
const flags = ['-Wall', '-Wextra', '-Wshadow', '-Wvla', '-pedantic', '-Werror', '-fsyntax-only', `-I${include}`];

const program = (body) => `
#include <eddy/cleanup.h>
#include <eddy/channel.h>
#include <eddy/stream.h>
#include <eddy/task.h>
#include <stdlib.h>
#include <unistd.h>
typedef struct pair { long first, second, third; } pair;
pair make_pair(void *), some_pair;
void take_double(double);
int body(void *data);
int body(void *data) { (void)data; ${body} return 0; }
`;

const RIGHT = `
  EDDY_DEFER(free, data); EDDY_DEFER(fclose, stdin); EDDY_DEFER(close, 0);
  EDDY_AUTO eddy_stream *first = NULL, *second = NULL; EDDY_AUTO eddy_stream *third = NULL;
  eddy_stream_release(EDDY_MOVE(first));
  int pages[] = {1, 2}; const int *const page = pages;
  eddy_spawn_copy(NULL, body, &pages); eddy_spawn_copy(NULL, body, page);
  EDDY_SCOPE(scope, .limit = 1); if (data) { goto out; }
  eddy_spawn_copy(NULL, body, &some_pair); out:`;
const WRONG = [
  'EDDY_AUTO int fd = 0;',
  'EDDY_AUTO char *text = NULL;',
  'EDDY_AUTO FILE *file = stdin;',
  'EDDY_DEFER(fclose, &some_pair);',
  'eddy_spawn_copy(NULL, body, "text");',
  'eddy_spawn_copy(NULL, body, data);',
  'int pages[] = {1, 2}; eddy_spawn_copy(NULL, body, pages);',
  'if (data) EDDY_DEFER(free, data);',
  'if (data) { goto out; } EDDY_DEFER(free, data); out:',
  'if (data) { goto out; } EDDY_AUTO eddy_stream *stream = NULL; out:',
  'if (data) { goto out; } EDDY_SCOPE(scope, .limit = 1); out:',
];
const WRONG_IN_C = [
  'EDDY_AUTO pair whole = {0};',
  'EDDY_DEFER(make_pair, data);',
  'EDDY_DEFER(take_double, 1);',
  'EDDY_DEFER(take_double, 1.0);',
];

const COMPILERS = [
  ['gcc', 'c', 'c11', [...WRONG, ...WRONG_IN_C, 'EDDY_AUTO eddy_channel *channel = NULL;']],
  ['clang', 'c', 'c11', [...WRONG, ...WRONG_IN_C]],
  ['g++', 'c++', 'c++17', WRONG],
  ['clang++', 'c++', 'c++17', WRONG],
];

for (const [compiler, language, standard, mistakes] of COMPILERS) {
  test(compiler, () => {
    const compile = (body) =>
      spawnSync(compiler, [...flags, `-std=${standard}`, '-x', language, '-'], {
        input: program(body),
        encoding: 'utf8',
      });
    const { status, stderr } = compile(RIGHT);
    assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
    for (const mistake of mistakes) assert.equal(compile(mistake).status, 1, mistake);
  });
}
