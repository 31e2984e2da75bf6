// The project's Markdown pages, split into prose and blocks of code.
import fs from 'node:fs';
import path from 'node:path';

export const root = path.resolve(import.meta.dirname, '../..');

export const read = (file) => fs.readFileSync(path.join(root, file), 'utf8');

/** The files under a folder of the project whose names match, as paths from its root. */
export const filesUnder = (folder, pattern) =>
  fs
    .readdirSync(path.join(root, folder), { recursive: true })
    .filter((name) => pattern.test(name))
    .map((name) => path.join(folder, name));

// Fenced, or indented after a blank line.
const BLOCK = /^```(\w*) ?(.*)\n([^]*?)^```$|(?<=\n\n)((?: {4}.*\n)+)/gm;

function readPage(file) {
  const text = read(file);
  const blocks = [...text.matchAll(BLOCK)].map(({ 1: language, 2: label, 3: code, 4: indented, index }) => ({
    language: indented ? 'sh' : language,
    label,
    code: code ?? indented.replace(/^ {4}/gm, ''),
    place: `${file}:${text.slice(0, index).split('\n').length}`,
  }));
  return { file, text, prose: text.replace(BLOCK, ''), blocks };
}

const files = ['README.md', 'CHANGELOG.md', 'bench/README.md', ...filesUnder('docs', /\.md$/)];
export const pages = files.map(readPage);
