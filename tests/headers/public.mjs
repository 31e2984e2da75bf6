// The public headers of both tiers, and what the compiler says that they declare.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { filesUnder, root } from '../docs/pages.mjs';
import { temporaryFolder } from '../js/harness.mjs';

export const folder = temporaryFolder();

/** As they are included: "eddy/task.h", "eddy/lowlevel/op.h". */
export const headers = filesUnder('include', /\.h$/).map((file) => path.relative('include', file));

export const includeAll = headers.map((header) => `#include <${header}>\n`).join('');

/** Writes a file into the tests' folder, and returns its name. */
export function save(name, text) {
  fs.writeFileSync(path.join(folder, name), text);
  return name;
}

/** Runs a compiler in the tests' folder, and returns what it prints. */
export async function compile(compiler, ...args) {
  const options = { cwd: folder, maxBuffer: Infinity };
  return (await promisify(execFile)(compiler, [`-I${root}/include`, ...args.flat()], options)).stdout;
}

async function readFunctions() {
  await compile('gcc', '-fsyntax-only', '-aux-info', 'prototypes', save('all.c', includeAll));
  const prototype = /^\/\* .*\/include\/(eddy\/.*):\d+:\w+ \*\/ (extern|static) .*?(\w+) \((.*?)\);/gm;
  // GCC writes a function that returns a pointer to a function as "type (*name (parameters));".
  const listed = fs.readFileSync(path.join(folder, 'prototypes'), 'utf8').replace(/\(\*(\w+ \(.*\))\);/g, '*$1;');
  return [...listed.matchAll(prototype)].map(
    ([, header, linkage, name, parameters]) => ({
      header,
      name,
      isInline: linkage === 'static',
      parameters: parameters === 'void' ? [] : parameters.split(/, (?![^(]*\))/),
    }),
  );
}

export const functions = await readFunctions();
