// The public headers give no warning under the strictest flags that users set, alone or with their
// macros expanded.
import assert from 'node:assert/strict';
import path from 'node:path';
import { describe, test } from 'node:test';
import { read } from '../docs/pages.mjs';
import { compile, functions, headers, includeAll, save } from './public.mjs';

const STRICT = ['-pedantic', '-Wall', '-Wextra', '-Werror'];
const C = ['-x', 'c', '-std=c11'];
const CXX = ['-x', 'c++', '-std=c++17'];
const COMPILERS = { gcc: C, clang: C, 'g++': CXX, 'clang++': CXX };

const text = headers.map((header) => read(`include/${header}`)).join('');
const macros = new Set(text.match(/(?<=^ *# *define +)(?!EDDY_(\w+_)?H\b)\w+/gm));

/** Most macros only add the caller's line to a function of their name. This calls each of those. */
function callsThroughMacros() {
  const forwards = ({ name, isInline }) => !isInline && text.includes(`#define ${name}(...)`);
  const calls = functions.filter(forwards).map(({ name, parameters }) => {
    const types = parameters.map((type) => type.replace('...', 'int').replace('_Bool', 'bool'));
    const declared = types.map((type, i) => `__typeof__(${type}) p${i}`).join(', ') || 'void';
    return `void call_${name}(${declared}) { (void)${name}(${types.map((_, i) => `p${i}`)}); }\n`;
  });
  return calls.join('');
}

const byHand = path.join(import.meta.dirname, 'macros.c');
const uses = save('uses.c', `${includeAll}#include "${byHand}"\n${callsThroughMacros()}`);
const alone = headers.map((header, i) => save(`alone-${i}.c`, `#include <${header}>\n`));

for (const [compiler, language] of Object.entries(COMPILERS)) {
  describe(`${compiler} ${language.at(-1)}`, () => {
    test('each header is clean alone', () => compile(compiler, language, STRICT, '-fsyntax-only', alone));

    // Some warnings come only from the optimiser.
    test('the macros expand cleanly', () => compile(compiler, language, STRICT, '-O2', '-c', uses));
  });
}

test('every macro is expanded', async () => {
  // -dU lists the macros that were expanded.
  const listed = (await compile('gcc', C, '-E', '-dU', uses)) + (await compile('g++', CXX, '-E', '-dU', uses));
  const expanded = new Set(listed.match(/(?<=^#define )\w+/gm));
  assert.ok(macros.has('EDDY_TRY') && macros.has('eddy_read'));
  assert.deepEqual([...macros].filter((name) => !expanded.has(name)), [], 'use these in macros.c');
});

test('no header of the first tier, and so not eddy.h, brings in one of lowlevel/', async () => {
  const firstTier = alone.filter((_, i) => !headers[i].startsWith('eddy/lowlevel/'));
  const rules = (await compile('gcc', '-MM', firstTier)).replaceAll('\\\n', '').trim().split('\n');
  assert.equal(rules.length, firstTier.length);
  const offenders = rules.filter((rule) => rule.includes('/eddy/lowlevel/'));
  assert.deepEqual(offenders.map((rule) => /eddy\/\w+\.h/.exec(rule)[0]), []);
});
