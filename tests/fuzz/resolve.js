'use strict';
/* global reached */
// Resolves a request, as require() and as import do, in a project that has the same package.json
// as its dependency "pkg". An input that starts with "{" is that file, and on a second line the
// request. Any other is a series of choices from which both are made.

const assert = require('node:assert');
const fs = require('node:fs');
const { createRequire, isBuiltin } = require('node:module');
const path = require('node:path');
const choices = require('./choices.js');

const FILES = ['a.js', 'index.js', 'lib/a.js', 'lib/index.json', 'a b.js', 'node_modules/a/a.js'];
const PIECES = ['', '/', '*', '.', '..', './', '../', 'a', '.js', 'a.js', 'lib', 'pkg', '#', '@'];
PIECES.push('%2e', '%2f', '%5C', '%', '%20', '\\', '?', 'node_modules', 'fs', 'file:', '\0', '\ud800');
const CONDITIONS = ['default', 'import', 'require', 'node', 'other', '0', '__proto__'];
const REFUSAL =
  /^(ERR_)?MODULE_NOT_FOUND|^ERR_PACKAGE_|^ERR_INVALID_(PACKAGE_|MODULE_SPECIFIER|FILE_URL_HOST)/;

function make(input) {
  const { below, pick, some } = choices(input);
  const text = (...starts) => pick(starts) + some(4, () => pick(PIECES)).join('');
  const object = (key, value) => Object.fromEntries(some(4, () => [key(), value()]));
  const target = (depth = 0) =>
    pick([
      () => text('./', './*', './lib/', './a.js', '', 'pkg', '#'),
      () => pick(['./a.js', './*', './lib/*.js', null, 1, true]),
      () => depth < 3 && some(3, () => target(depth + 1)),
      () => depth < 3 && object(() => pick(CONDITIONS), () => target(depth + 1)),
    ])();
  const request = text('pkg', 'pkg/', 'pkg/a', '#', '#a', 'self/', './', '');
  const exported = () => object(() => text('./*', '.', './', './a'), target);
  const manifest = {
    name: 'self',
    exports: pick([exported, exported, target, () => undefined])(),
    imports: below(4) ? object(() => text('#*', '#', '#a'), target) : target(),
    main: target(),
  };
  return [JSON.stringify(manifest), request];
}

const parent = fs.mkdtempSync(path.join(process.argv[2], 'run-'));
let count = 0;
let project = path.join(parent, 'project');
for (const file of FILES.flatMap((each) => [each, `node_modules/pkg/${each}`])) {
  fs.mkdirSync(path.dirname(path.join(project, file)), { recursive: true });
  fs.writeFileSync(path.join(project, file), '');
}
fs.writeFileSync(`${project}/meta.mjs`, 'export const { resolve } = import.meta;');
assert.throws(() => require.resolve(process.execPath), { code: 'MODULE_NOT_FOUND' });

function outcome(kind, request, resolve) {
  let found;
  try {
    found = resolve(request);
  } catch (error) {
    // As on Node, a percent sign that starts no escape is a URIError.
    if (!REFUSAL.test(error.code) && !(error instanceof URIError)) throw error;
    return reached(`${kind} ${request[0]} ${error.code}`);
  }
  reached(`${kind} ${request[0]} ${found.startsWith(project) ? found.slice(project.length) : found.length % 8}`);
  return found;
}

function checkRequest(manifest, request) {
  const projectRequire = createRequire(`${project}/a.js`);
  const required = outcome('require', request, projectRequire.resolve);
  const url = outcome('import', request, projectRequire('./meta.mjs').resolve);
  if (required && !isBuiltin(required)) assert.equal(fs.realpathSync(required), required);
  if (!/^pkg(\/|$)/.test(request) || !url || JSON.parse(manifest)?.exports == null) return;
  // What a package exports lies inside it, and is the same for both unless it says otherwise.
  const imported = decodeURIComponent(url.replace(/^file:\/\/|[?#].*/gs, ''));
  const [outside, inside] = `${imported}/`.split(`${project}/node_modules/pkg/`);
  assert.ok(!outside && !/(^|\/)node_modules\//.test(inside), imported);
  if (required && !/import|require|\\u/.test(JSON.stringify(JSON.parse(manifest).exports)))
    assert.equal(imported, required);
}

globalThis.check = (input) => {
  const text = input.toString();
  const [manifest, request = 'pkg'] = text.startsWith('{') ? text.split('\n') : make(input);
  // A package.json is read only once, so each input has the project under a new name.
  fs.renameSync(project, (project = path.join(parent, `project-${count++}`)));
  for (const file of [`${project}/package.json`, `${project}/node_modules/pkg/package.json`]) {
    fs.rmSync(file, { force: true });
    fs.writeFileSync(file, manifest);
  }
  try {
    checkRequest(manifest, request);
  } catch (error) {
    console.error(`${manifest}\n${JSON.stringify(request)}`);
    throw error;
  }
};
