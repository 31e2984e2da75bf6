// Reads the public headers, for the reference in docs/ and the man pages of section 3.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';

/**
 * A comment's paragraph, an item of a list in it, or lines of code in it.
 * @typedef {{kind: 'text' | 'item' | 'code', text: string}} Block
 *
 * A comment with the declarations under it, or the title of a group of them.
 * @typedef {{title?: string, blocks: Block[], code: string[], names: string[]}} Entry
 *
 * @typedef {object} Header
 * @property {string} name its path under eddy/, without ".h": "task", or "lowlevel/op"
 * @property {string} library
 * @property {string} summary the first sentence
 * @property {Block[]} blocks the comment at the top
 * @property {Entry[]} entries
 */

const FOLDER = join(import.meta.dirname, '../../include/eddy');

/** @type {[string, RegExp][]} The other headers are libeddy's. */
const LIBRARIES = [
  ['eddy-web', /^(tls|http|service|routes|websocket|broadcast|events|digest)/],
  ['eddy-fetch', /^fetch/],
  ['eddy-jobs', /^jobs/],
  ['eddy-js', /^js/],
];

// What a reader does not need: guards, includes, and the macros that only record the caller's line.
const NOISE =
  /^(#ifndef EDDY_\w*H\n#define .*|#include.*|EDDY_(BEGIN|END)_DECLS|#define (\w+)\(\.\.\.\)[\s\\]+EDDY_SITED\(\3,.*)\n/gm;

// Nor the parts of macros that differ between compilers, or between C and C++, with their comment.
const FOR_ONE_COMPILER = /^(\/\*((?!\*\/)[^])*\*\/\n)?#if.*(__cplusplus|__clang__).*\n[^]*?^#endif\n/gm;

/** @type {(comment: string) => Block[]} */
function parseComment(comment) {
  const text = comment.replace(/^\/\* ?|\s*\*\/$/g, '').replace(/^ \*( |$)/gm, '');
  /** @type {Block[]} */
  const blocks = [];
  for (const part of text.split(/\n\n|\n(?=- )/)) {
    const last = blocks.at(-1);
    if (!part.startsWith('    ')) {
      const kind = part.startsWith('- ') ? 'item' : 'text';
      blocks.push({ kind, text: part.replace(/^- /, '').replace(/\s*\n\s*/g, ' ').trim() });
    } else if (last?.kind === 'code') last.text += `\n\n${part.replace(/^ {4}/gm, '')}`;
    else blocks.push({ kind: 'code', text: part.replace(/^ {4}/gm, '') });
  }
  return blocks.filter((block) => block.text);
}

/** @type {(code: string) => string} */
const withoutBodies = (code) =>
  code
    .replace(/^(static inline [^{]*?)\s*\{(.*\}$|[^]*?^\})/gm, '$1;')
    .replace(/^(#define \w+\(.*?\)) *\\\n(.*\\\n)*.*/gm, '$1');

/** @type {(code: string) => string[]} What the code declares, leaving out fields and constants. */
function namesIn(code) {
  const bare = code.replace(/\/\*[^]*?\*\//g, '');
  const declared = /^#define (\w+)|^(?!#)(?:[\w}][\w *]*?)??\b(eddy_\w+)(?:[(;]| __attribute__)/gm;
  return [...new Set([...bare.matchAll(declared)].map((match) => match[1] ?? match[2]))];
}

/** @type {(comment: string, declarations: string) => Entry[]} */
function parseEntries(comment, declarations) {
  const [heading = '', title] = /^\/\* -{3,} (.*?) -{3,}/.exec(comment) ?? [];
  const blocks = parseComment(title ? comment.replace(heading, '/*') : comment);
  const groups = withoutBodies(declarations).trim().split(/\n\n+(?=\S)/);
  // A comment covers what follows it up to a blank line, or a run of inline functions.
  const covered = groups.findIndex((group, i) => i > 0 && !group.startsWith('static inline'));
  const first = /^\n\n/.test(declarations) ? [] : groups.splice(0, covered < 0 ? Infinity : covered);
  /** @type {(code: string) => Pick<Entry, 'code' | 'names'>} */
  const described = (code) => ({ code: code ? code.split('\n') : [], names: namesIn(code) });
  /** @type {Entry[]} */
  const entries = [
    { title, blocks, ...described(first.join('\n')) },
    ...groups.map((group) => ({ blocks: [], ...described(group) })),
  ];
  return entries.filter((entry) => entry.title || entry.blocks.length || entry.code.length);
}

/** @type {(name: string) => Header} */
function readHeader(name) {
  const source = readFileSync(join(FOLDER, `${name}.h`), 'utf8')
    .replace(NOISE, '')
    .replace(/^__extension__ /gm, '')
    .replace(FOR_ONE_COMPILER, '')
    .replace(/#endif\n$/, '');
  const [, top, ...parts] = source.split(/^(\/\*[^]*?\*\/)/m);
  const blocks = parseComment(top);
  const entries = ['', ...parts].flatMap((part, i, all) =>
    i % 2 ? [] : parseEntries(part, all[i + 1]),
  );
  const [library] = LIBRARIES.find(([, test]) => test.test(basename(name))) ?? ['eddy'];
  const summary = blocks[0].text.split(/\.(?: |$)/)[0].replace(/, in libeddy-\w+/, '');
  return { name, library, summary, blocks, entries };
}

/** @returns {Header[]} */
export const readHeaders = () =>
  readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.h'))
    .sort()
    .map((file) => readHeader(file.replace(/\.h$/, '')));
