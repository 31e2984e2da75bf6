// Checks that each layer of src/ uses only what it may of the others, and that libeddy leaves the
// OS to src/sys. docs/architecture.md has the rules. Arguments limit the check to those files.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const LIBEDDY = ['sys', 'loop', 'async', 'io', 'inspect'];
const LAYERS = [...LIBEDDY, 'web', 'fetch', 'jobs', 'js', 'cli'];

// What a layer of libeddy offers to the later ones, besides its public headers.
const OFFERED = /^src\/(sys\/\w+|\w+\/private)\.h$/;
const IN_OS_FOLDER = /^src\/sys\/\w+\//;
// ISO C, without the headers for signals, clocks and threads.
const PORTABLE = /^(assert|ctype|errno|float|inttypes|limits|math|string|std\w+)\.h$/;

/** @type {(folder: string) => Map<string, string>} The C files under a folder, with their text. */
const readFolder = (folder) =>
  new Map(
    readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .filter((name) => /\.[ch]$/.test(name))
      .map((name) => [join(folder, name), readFileSync(join(folder, name), 'utf8')]),
  );

/** @type {(text: string, pattern: RegExp) => string[]} */
const captures = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

/** @param {string} path */
const layerOfSource = (path) => LAYERS.indexOf(path.split('/')[1]);

const sources = readFolder('src');
const headers = readFolder('include');

// A function's name on a line that starts in the first column: its declaration or definition.
const FUNCTION = /^(?!static|typedef)(?=\w)[\w *]*?\b(eddy_\w+)\(/gm;

const layerOfFunction = new Map(
  [...sources].flatMap(([path, text]) =>
    captures(text, FUNCTION).map((name) => [name, layerOfSource(path)]),
  ),
);

/**
 * A public header belongs to the first layer that implements any of it. One that declares no
 * function, such as eddy.h, belongs with the last header that it includes.
 * @type {(name: string) => number}
 */
function layerOfHeader(name) {
  const text = headers.get(join('include', name)) ?? '';
  const layers = captures(text, FUNCTION).flatMap((called) => layerOfFunction.get(called) ?? []);
  if (layers.length > 0) return Math.min(...layers);
  return Math.max(0, ...captures(text, /^#include <(eddy\/.*)>/gm).map(layerOfHeader));
}

/** @param {string} path */
const mustBePortable = (path) => layerOfSource(path) < LIBEDDY.length && !IN_OS_FOLDER.test(path);

/** @type {(path: string, name: string) => string | undefined} */
function objectionToLibraryHeader(path, name) {
  if (!name.startsWith('eddy/'))
    return mustBePortable(path) && !PORTABLE.test(name) ? 'the OS is left to src/sys' : undefined;
  // The OS layer fills in the public headers' structs. That it calls nothing is checked below.
  if (path.startsWith('src/sys/')) return undefined;
  const owner = layerOfHeader(name);
  return owner > layerOfSource(path) ? `it belongs to the later layer ${LAYERS[owner]}` : undefined;
}

/** @type {(path: string, name: string) => string | undefined} */
function objectionToOwnHeader(path, name) {
  const layer = layerOfSource(path);
  const searched = [dirname(path), join('src', LAYERS[layer]), 'src'];
  const found = searched.map((folder) => join(folder, name)).find((file) => sources.has(file));
  if (!found) return mustBePortable(path) ? 'the OS is left to src/sys' : undefined;
  const owner = layerOfSource(found);
  if (owner === layer || (owner < layer && layer < LIBEDDY.length && OFFERED.test(found)))
    return undefined;
  return 'it is private to another layer';
}

/** @type {(path: string, text: string) => Generator<string>} */
function* faultsIn(path, text) {
  for (const include of captures(text, /^#\s*include ([<"].*?[>"])/gm)) {
    const objection = include.startsWith('<') ? objectionToLibraryHeader : objectionToOwnHeader;
    const reason = objection(path, include.slice(1, -1));
    if (reason) yield `may not include ${include}: ${reason}`;
  }
  const code = text.replace(/\/\*[^]*?\*\/|"(\\.|[^"\\\n])*"/g, '');
  if (mustBePortable(path) && /(\.|->)os\b/.test(code))
    yield 'may not use a field named `os`: handles and requests are opaque';
  if (!path.startsWith('src/sys/')) return;
  for (const name of new Set(captures(code, /\b(eddy_\w+)\(/g)))
    if (layerOfFunction.get(name)) yield `may not call ${name}(): it belongs to a later layer`;
}

const chosen = process.argv.slice(2);
for (const [path, text] of sources) {
  if (chosen.length > 0 && !chosen.includes(path)) continue;
  for (const fault of faultsIn(path, text)) {
    console.error(`${path}: ${fault}`);
    process.exitCode = 1;
  }
}
