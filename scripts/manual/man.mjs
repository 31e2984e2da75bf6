// Man pages: section 1 from the command's help, and section 3 from the headers.

/** @import { Block, Header } from './headers.mjs' */
/** @import { Command, Section } from './help.mjs' */

/** @type {Record<string, string>} These would otherwise be typeset, and no longer paste. */
const ESCAPES = { '\\': '\\e', '-': '\\-', "'": '\\(aq', '`': '\\(ga', '^': '\\(ha', '~': '\\(ti' };

/** @type {(text: string) => string} */
const escape = (text) => text.replace(/[-\\'`^~]/g, (each) => ESCAPES[each]).replace(/^\./gm, '\\&.');

/** @type {(text: string) => string} */
const prose = (text) => escape(text).replace(/\\\(ga(.*?)\\\(ga/g, '\\fB$1\\fR');

/** @type {(code: string) => string} */
const example = (code) => `.PP\n.EX\n${escape(code)}\n.EE`;

/** @type {(names: string[], section: number, version: string, summary: string, body: string[]) => string} */
const page = (names, section, version, summary, body) =>
  [
    `.TH "${escape(names[0].toUpperCase())}" ${section} "" "eddy ${version}" "The eddy manual"`,
    '.nr HY 0\n.nh\n.ad l',
    `.SH NAME\n${names.map(escape).join(', ')} \\- ${prose(summary)}`,
    ...body,
    '',
  ].join('\n');

/** @type {(pages: string[]) => string} */
const seeAlso = (pages) =>
  `.SH "SEE ALSO"\n${pages.map(escape).join(', ')}\n.PP\n` +
  'The guides are installed in share/doc/eddy/docs, under the same prefix.';

/** @type {(section: Section) => string} */
function showSection({ title = '', text, rows }) {
  if (title.startsWith('Example')) return `.SH EXAMPLES\n${example(text)}`;
  const items = rows.map(([term, meaning]) => `.TP\n\\fB${escape(term)}\\fR\n${prose(meaning)}`);
  return [`.SH "${title.toUpperCase()}"`, ...items].join('\n');
}

/** @type {(command: Command, version: string) => [string, string]} Its file's name and text. */
export function commandPage({ words, usages, summary, sections, subcommands }, version) {
  const name = words.join('-');
  const above = words.slice(1).map((_, i) => `${words.slice(0, i + 1).join('-')}(1)`);
  const body = [
    `.SH SYNOPSIS\n${usages.map(escape).join('\n.br\n')}`,
    `.SH DESCRIPTION\n${prose(summary)}.`,
    ...sections.filter(({ title }) => !title).map(({ text }) => `.PP\n${prose(text)}`),
    ...sections.filter(({ title }) => title).map(showSection),
    seeAlso([...above, ...subcommands.map(([each]) => `${name}-${each}(1)`), 'eddy.h(3)']),
  ];
  return [`man1/${name}.1`, page([name], 1, version, summary, body)];
}

/** @type {(block: Block) => string} */
const showBlock = ({ kind, text }) =>
  kind === 'code' ? example(text) : `${kind === 'item' ? '.IP \\(bu 2' : '.PP'}\n${prose(text)}`;

/** @type {(header: Header) => string} */
const pageName = ({ name }) => (name === 'eddy' ? 'eddy.h' : `eddy_${name.replace('/', '_')}.h`);

/**
 * The header's page, and one that leads to it for each name that it declares.
 * @type {(header: Header, headers: Header[], version: string) => [string, string][]}
 */
export function headerPages(header, headers, version) {
  const { name, library, summary, blocks, entries } = header;
  const related = headers.filter((other) =>
    name === 'eddy' ? other !== header : other.name === 'eddy',
  );
  const body = [
    '.SH SYNOPSIS',
    example(`#include <eddy/${name}.h>\n\ncc app.c $(pkg-config --cflags --libs ${library})`),
    '.SH DESCRIPTION',
    ...blocks.map(showBlock),
    ...entries.flatMap((entry) => [
      ...(entry.title ? [`.SS ${escape(entry.title)}`] : []),
      ...(entry.code.length > 0 ? [example(entry.code.join('\n'))] : []),
      ...(entry.blocks.length > 0 ? ['.RS 4', ...entry.blocks.map(showBlock), '.RE'] : []),
    ]),
    seeAlso(['eddy(1)', ...related.map((other) => `${pageName(other)}(3)`)]),
  ];
  const file = `man3/${pageName(header)}.3`;
  // man ignores case, so EDDY_SCOPE and eddy_scope need only one page between them.
  const names = entries.flatMap((entry) => entry.names.map((each) => each.toLowerCase()));
  /** @type {[string, string][]} */
  const aliases = names.map((each) => [`man3/${each}.3`, `.so ${file}\n`]);
  return [[file, page([pageName(header)], 3, version, summary, body)], ...aliases];
}
