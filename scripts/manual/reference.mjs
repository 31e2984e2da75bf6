#!/usr/bin/env node
// Writes docs/reference from the public headers. With --check, it only says whether that is needed.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { libraries, readHeaders } from './headers.mjs';

/** @import { Block, Entry, Header } from './headers.mjs' */

const FOLDER = join(import.meta.dirname, '../../docs/reference');
const COMMAND = 'scripts/manual/reference.mjs';
const NOTICE = `<!-- Made from include/eddy by ${COMMAND}. Edit the header. -->`;

const headers = readHeaders();

/** @type {(text: string) => string} */
const prose = (text) =>
  text.replace(/`.*?`|\b(\w+)\.h\b|\b(?:eddy|EDDY)_\w*(?:\(\))?|[*_<[\\|]/g, (word, header) => {
    if (headers.some(({ name }) => name === header)) return `[${word}](${header}.md)`;
    if (word.length === 1) return `\\${word}`;
    return word.startsWith('`') ? word : `\`${word}\``;
  });

/** @type {(code: string) => string} */
const fenced = (code) => `\`\`\`c\n${code}\n\`\`\``;

/** @type {(block: Block) => string} */
const showBlock = ({ kind, text }) =>
  kind === 'code' ? fenced(text) : `${kind === 'item' ? '- ' : ''}${prose(text)}`;

/** @type {(entry: Entry) => string[]} */
function showEntry({ title, blocks, code, names }) {
  const shown = names.filter((name) => !names.some((other) => name === `${other}_cb`));
  const heading = shown.length > 0 ? `### ${shown.join(', ')}\n` : '';
  return [
    title ? `## ${title}` : '',
    code.length > 0 ? heading + fenced(code.join('\n')) : '',
    ...blocks.map(showBlock),
  ];
}

/** @type {(header: Header) => string[]} */
const showHeader = ({ name, library, blocks, entries }) => [
  `# eddy/${name}.h`,
  `[Reference](README.md) · \`#include <eddy/${name}.h>\` · \`pkg-config --cflags --libs ${library}\``,
  ...blocks.map(showBlock),
  ...entries.flatMap(showEntry),
];

/** @type {(library: string) => string[]} */
const showLibrary = (library) => [
  `## lib${library}`,
  ['| Header | Has |', '|---|---|']
    .concat(
      headers
        .filter((header) => header.library === library)
        .map(({ name, summary }) => `| [${name}.h](${name}.md) | ${prose(summary)} |`),
    )
    .join('\n'),
];

const index = [
  '# C reference',
  'One page a header. Begin with [base.h](base.md), whose conventions hold everywhere. Once eddy is\n' +
    'installed, `man eddy_read` shows the same text. The [manual](../README.md) has the guides.',
  ...libraries.flatMap(showLibrary),
];

/** @type {(parts: string[]) => string} */
const page = (parts) =>
  `${[NOTICE, ...parts].filter(Boolean).join('\n\n').replace(/^```\n\n/gm, '```\n')}\n`;

const pages = new Map(headers.map((header) => [`${header.name}.md`, page(showHeader(header))]));
pages.set('README.md', page(index));

mkdirSync(FOLDER, { recursive: true });
const stale = [...new Set([...pages.keys(), ...readdirSync(FOLDER)])].filter((name) => {
  const path = join(FOLDER, name);
  return !existsSync(path) || readFileSync(path, 'utf8') !== pages.get(name);
});
if (!process.argv.includes('--check')) {
  for (const name of stale) {
    const text = pages.get(name);
    if (text) writeFileSync(join(FOLDER, name), text);
    else rmSync(join(FOLDER, name));
  }
} else if (stale.length > 0) {
  console.error(`docs/reference is out of date (${stale.join(', ')}). Run ${COMMAND}`);
  process.exitCode = 1;
}
