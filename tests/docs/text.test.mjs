// The manual's links, names and reference.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { filesUnder, pages, read, root } from './pages.mjs';

const anchorsOf = ({ prose }) =>
  (prose.match(/(?<=^#+ ).*/gm) ?? []).map((heading) =>
    heading.toLowerCase().replace(/[^\w -]/g, '').replaceAll(' ', '-'),
  );

const linksOf = ({ file, prose }) =>
  [...prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].map(([, target, anchor]) => ({
    from: file,
    to: target ? path.join(path.dirname(file), target) : file,
    anchor,
  }));

test('each link leads to a file, and to a heading in it', () => {
  const works = ({ to, anchor }) =>
    fs.existsSync(path.join(root, to)) &&
    (!anchor || anchorsOf(pages.find(({ file }) => file === to)).includes(anchor));
  assert.deepEqual(pages.flatMap(linksOf).filter((link) => !works(link)), []);
});

test('the index lists each page', () => {
  const listed = linksOf(pages.find(({ file }) => file === 'docs/README.md')).map(({ to }) => to);
  const missing = filesUnder('docs', /^(?!README)[^/]*\.md$/).filter((file) => !listed.includes(file));
  assert.deepEqual(missing, []);
});

test('each eddy_ name in the manual and in the headers exists', () => {
  const NAME = /\b(?:eddy|EDDY)_\w+/g;
  const namesIn = (files) =>
    new Set(files.flatMap((file) => read(file).replace(/\/\*[^]*?\*\//g, '').match(NAME) ?? []));
  const known = namesIn([
    'CMakeLists.txt',
    'Makefile',
    ...['include', 'src'].flatMap((folder) => filesUnder(folder, /\.(c|h|js|txt)$/)),
    ...filesUnder('cmake', /\.cmake$/),
  ]);
  const ofTests = namesIn(filesUnder('tests', /^(?!docs).*\.(c|h|mjs|txt)$/));
  // eddy_x stands for any operation, and a name that ends with _ for any that begins so.
  const exists = (name) =>
    known.has(name) ||
    (name.startsWith('EDDY') && ofTests.has(name)) ||
    /^eddy_x(_cb)?$/.test(name) ||
    (name.endsWith('_') && [...known].some((each) => each.startsWith(name)));
  // The changelog's upgrade steps have to name what is gone.
  const UPGRADE_STEPS = /^### Upgrading .*\n(?:(?!#).*\n)*/gm;
  const unknown = pages.flatMap(({ file, text }) =>
    (text.replace(UPGRADE_STEPS, '').match(NAME) ?? [])
      .filter((name) => !exists(name))
      .map((name) => `${file}: ${name}`),
  );
  assert.deepEqual(unknown, []);
});

test('the reference is that of the present headers', () => {
  execFileSync(process.execPath, [`${root}/scripts/manual/reference.mjs`, '--check'], { stdio: 'pipe' });
});
