// Each shared library exports what its public headers declare, and nothing else.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { readHeaders } from '../../scripts/manual/headers.mjs';
import { read } from '../docs/pages.mjs';
import { functions } from './public.mjs';

const headers = readHeaders();

function declaredIn(header) {
  const text = read(`include/${header}`);
  const variables = text.match(/(?<=^extern [\w *]*?)\beddy_\w+(?=;|\[| __attribute__)/gm);
  // A declaration with an assembler name stands for another library's function.
  const isOurs = ({ name }) => !new RegExp(`\\b${name}\\(.*__asm__`).test(text);
  const own = functions.filter((each) => each.header === header && !each.isInline && isOurs(each));
  return [...own.map(({ name }) => name), ...(variables ?? [])];
}

function exportedBy(file) {
  const symbols = execFileSync('nm', ['--dynamic', '--defined-only', file], { encoding: 'utf8' });
  return symbols.match(/(?<=^\w+ [^A] )\w+/gm); // type A is the name of the symbols' version
}

for (const library of new Set(headers.map((header) => header.library))) {
  const file = `${process.env.EDDY_BUILD}/lib${library}.so`;
  test(`lib${library}`, { skip: !existsSync(file) && 'not built' }, () => {
    const own = headers.filter((header) => header.library === library);
    const declared = own.flatMap(({ name }) => declaredIn(`eddy/${name}.h`));
    const exported = exportedBy(file);
    const undeclared = exported.filter((name) => !declared.includes(name));
    const missing = declared.filter((name) => !exported.includes(name));
    assert.deepEqual({ undeclared, missing }, { undeclared: [], missing: [] });
  });
}
