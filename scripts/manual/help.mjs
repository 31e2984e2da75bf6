// Reads the command's own --help, which it prints from its option tables.
import { execFileSync } from 'node:child_process';

/**
 * @typedef {object} Option
 * @property {string[]} flags such as -j and --jobs
 * @property {string} value what follows the flag, or ""
 * @property {string[]} choices all that the value may be, if the help lists that
 * @property {boolean} takesFile
 * @property {string} help
 *
 * A paragraph, or a title with indented rows of a term and its meaning.
 * @typedef {{title?: string, text: string, rows: [string, string][]}} Section
 *
 * @typedef {object} Command
 * @property {string[]} words such as eddy, jobs and run
 * @property {string[]} usages
 * @property {string} summary
 * @property {Section[]} sections
 * @property {Option[]} options
 * @property {[string, string][]} subcommands with their summaries
 */

/** @type {(paragraph: string) => Section} */
function parseSection(paragraph) {
  const [, title, body] = /^([A-Z][a-z ]+)(?:,.*)?:\n( {2}[^]*)/.exec(paragraph) ?? [];
  if (!title) return { text: paragraph, rows: [] };
  const text = body.replace(/^ {2}/gm, '');
  const rows = text.split(/\n(?! )/).map((row) => row.split(/\s{2,}/));
  return { title, text, rows: rows.map(([term, meaning]) => [term, meaning]) };
}

/** @type {(row: [string, string]) => Option} */
function parseOption([term, help]) {
  const words = term.split(/,? /);
  const value = words.find((word) => !word.startsWith('-')) ?? '';
  return {
    flags: words.filter((word) => word !== value),
    value,
    choices: /^[a-z]/.test(value) ? value.split('|') : [],
    takesFile: /FILE|PATH|MODULE/.test(value),
    help,
  };
}

/** @type {(program: string, words?: string[]) => Command[]} The command, and all under it. */
export function readCommands(program, words = ['eddy']) {
  const help = execFileSync(program, [...words.slice(1), '--help'], { encoding: 'utf8' });
  const [usage, summary, ...paragraphs] = help.trim().split('\n\n');
  const sections = paragraphs.map(parseSection);
  /** @type {(title: RegExp) => [string, string][]} */
  const rowsOf = (title) => sections.find((each) => title.test(each.title ?? ''))?.rows ?? [];
  const subcommands = rowsOf(/^(Sub)?commands$/i);
  const command = {
    words,
    usages: usage.split('\n').map((line) => line.replace('Usage:', '').trim()),
    summary: summary.replace(/\.$/, ''),
    sections,
    options: rowsOf(/^Options$/).map(parseOption),
    subcommands,
  };
  return [command, ...subcommands.flatMap(([name]) => readCommands(program, [...words, name]))];
}
