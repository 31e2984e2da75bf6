#!/usr/bin/env node
// Writes docs/reference from the public headers. With --check, it only says whether that is needed.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { readHeaders } from './headers.mjs';
import { TIERS } from './topics.mjs';

/** @import { Block, Entry, Header } from './headers.mjs' */
/** @import { Topic } from './topics.mjs' */

const FOLDER = join(import.meta.dirname, '../../docs/reference');
const COMMAND = 'scripts/manual/reference.mjs';
const NOTICE = `<!-- Made from include/eddy by ${COMMAND}. Edit the header. -->`;

const headers = readHeaders();

const listed = TIERS.flatMap(({ topics }) => topics.flatMap(({ names }) => names));
const unlisted = headers.filter(({ name }) => !listed.includes(name)).map(({ name }) => `${name}.h`);
if (unlisted.length > 0) {
  console.error(`No topic has ${unlisted.join(', ')}. Add each to one in scripts/manual/topics.mjs`);
  process.exit(1);
}

/** @type {(name: string) => Header} */
function headerNamed(name) {
  const header = headers.find((each) => each.name === name);
  if (!header) throw new Error(`scripts/manual/topics.mjs lists ${name}.h, which does not exist`);
  return header;
}

/** @type {(from: string, to: string) => string} The path between two pages, named as headers are. */
const linkTo = (from, to) => relative(dirname(from), `${to}.md`);

/** @type {(text: string, from: string) => string} Comments name a header with or without its folder. */
const prose = (text, from) =>
  text.replace(/`.*?`|\b([\w/]+)\.h\b|\b(?:eddy|EDDY)_\w*(?:\(\))?|[*_<[\\|]/g, (word, file) => {
    const header = headers.find(({ name }) => [name, `eddy/${name}`, basename(name)].includes(file));
    if (header) return `[${word}](${linkTo(from, header.name)})`;
    if (word.length === 1) return `\\${word}`;
    return word.startsWith('`') ? word : `\`${word}\``;
  });

/** @type {(code: string) => string} */
const fenced = (code) => `\`\`\`c\n${code}\n\`\`\``;

/** @type {(block: Block, from: string) => string} */
const showBlock = ({ kind, text }, from) =>
  kind === 'code' ? fenced(text) : `${kind === 'item' ? '- ' : ''}${prose(text, from)}`;

/** @type {(entry: Entry, from: string) => string[]} */
function showEntry({ title, blocks, code, names }, from) {
  const shown = names.filter((name) => !names.some((other) => name === `${other}_cb`));
  const heading = shown.length > 0 ? `### ${shown.join(', ')}\n` : '';
  return [
    title ? `## ${title}` : '',
    code.length > 0 ? heading + fenced(code.join('\n')) : '',
    ...blocks.map((block) => showBlock(block, from)),
  ];
}

/** @type {(header: Header) => string[]} */
const showHeader = ({ name, library, blocks, entries }) => [
  `# eddy/${name}.h`,
  `[Reference](${linkTo(name, 'README')}) · \`#include <eddy/${name}.h>\` · ` +
    `\`pkg-config --cflags --libs ${library}\``,
  ...blocks.map((block) => showBlock(block, name)),
  ...entries.flatMap((entry) => showEntry(entry, name)),
];

/** @type {(header: Header) => string} */
const showRow = ({ name, summary, library }) =>
  `| [${name}.h](${name}.md) | ${prose(summary, 'README')} | lib${library} |`;

/** @type {(topic: Topic) => string[]} */
const showTopic = ({ title, guides, names }) => [
  `### ${title}`,
  `Read first: ${guides}.`,
  ['| Header | Has | In |', '|---|---|---|', ...names.map(headerNamed).map(showRow)].join('\n'),
];

const index = [
  '# C reference',
  'One page a header. Begin with [base.h](base.md), whose conventions hold everywhere. Once eddy is\n' +
    'installed, `man eddy_read` shows the same text. The [manual](../README.md) has the guides.',
  ...TIERS.flatMap(({ title, purpose, topics }) => [`## ${title}`, purpose, ...topics.flatMap(showTopic)]),
];

/** @type {(parts: string[]) => string} */
const page = (parts) =>
  `${[NOTICE, ...parts].filter(Boolean).join('\n\n').replace(/^```\n\n/gm, '```\n')}\n`;

const pages = new Map(headers.map((header) => [`${header.name}.md`, page(showHeader(header))]));
pages.set('README.md', page(index));

mkdirSync(join(FOLDER, 'lowlevel'), { recursive: true });
const present = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' }).filter((name) =>
  name.endsWith('.md'),
);
const stale = [...new Set([...pages.keys(), ...present])].filter((name) => {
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
