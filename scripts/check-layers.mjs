// Checks that each layer of src/ includes only its own files and the public headers of itself and
// the layers it stands on. Arguments limit the check to those files.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

const LAYERS = ['loop', 'async', 'io', 'inspect', 'web', 'fetch', 'jobs', 'js', 'cli'];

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
const FUNCTION = /^(?!static|typedef)(?=\w)[\w *]*?\b(eddy_[a-z]\w*)\(/gm;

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

/** @type {(path: string, include: string) => string | undefined} */
function objection(path, include) {
  const name = include.slice(1, -1);
  const layer = layerOfSource(path);
  if (name.startsWith('eddy/')) {
    const owner = layerOfHeader(name);
    return owner > layer ? `it belongs to the later layer ${LAYERS[owner]}` : undefined;
  }
  if (basename(name) === 'liburing.h' && !path.startsWith('src/loop/backend/'))
    return 'only the backends know which one runs';
  if (!include.startsWith('"')) return undefined;
  const searched = [dirname(path), join('src', LAYERS[layer]), 'src'];
  const found = searched.map((folder) => join(folder, name)).find((file) => sources.has(file));
  return found && layerOfSource(found) !== layer ? 'it is private to another layer' : undefined;
}

const chosen = process.argv.slice(2);
for (const [path, text] of sources) {
  if (chosen.length > 0 && !chosen.includes(path)) continue;
  for (const include of captures(text, /^#include ([<"].*?[>"])/gm)) {
    const reason = objection(path, include);
    if (!reason) continue;
    console.error(`${path}: may not include ${include}: ${reason}`);
    process.exitCode = 1;
  }
}
