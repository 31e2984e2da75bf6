import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { compare, eddy, run, temporaryFolder } from './harness.mjs';

const says = (text) => `module.exports = ${JSON.stringify(text)};`;

const cwd = temporaryFolder({
  'package.json': {
    name: 'app',
    exports: { './own': './lib/plain.js' },
    imports: {
      '#local': './lib/plain.js',
      '#kind': { import: './lib/es.mjs', require: './lib/plain.js' },
      '#lib/*': './lib/*.js',
      '#outer': 'legacy',
      '#circle': '#circle',
    },
  },
  'lib/plain.js': says('plain'),
  'lib/data.json': '\ufeff{"from": "json"}',
  'lib/broken.json': '{',
  'lib/es.mjs': 'export default "es"; export const named = 1;',
  'lib/detected.js': 'export default "detected";',
  'lib/waits.mjs': 'await 0; export default "waited";',
  'lib/throws.mjs': 'throw Object.assign(new Error(), { code: "THROWN" });',
  'lib/folder/index.js': says('index'),
  'lib/odd #name%.js': says('odd'),
  'lib/marked.js': `\ufeff${says('after a BOM')}\r\n// no line break`,
  'lib/shebang.js': `#!/usr/bin/env node\n${says('after a shebang')}`,
  'lib/notes.txt': says('any extension'),
  'lib/named.js':
    'console.log("named.js runs"); exports.a = 1; Object.defineProperty(exports, "b", { value: 2 });',
  'lib/relayed.js': 'module.exports = require("./named");',
  'lib/first.mjs': 'console.log("first.mjs runs");',
  'cycle/a.js': 'exports.early = 1; exports.b = require("./b"); exports.late = 2;',
  'cycle/b.js': 'exports.saw = Object.keys(require("./a")).join();',
  'cycle/a.mjs': 'import { b } from "./b.mjs"; export const a = () => "a"; export default b();',
  'cycle/b.mjs': 'import { a } from "./a.mjs"; export const b = () => a() + "b";',
  'cycle/outer.mjs': 'import code from "./inner.cjs"; export default code;',
  'cycle/inner.cjs':
    'try { require("./outer.mjs"); } catch (error) { module.exports = error.code; }',
  'node_modules/legacy/package.json': { main: 'source/start' },
  'node_modules/legacy/source/start.js': says('legacy'),
  'node_modules/@scope/bare/index.js': says('scoped'),
  'node_modules/typed/package.json': { type: 'module', exports: './main.js' },
  'node_modules/typed/main.js': 'export default typeof require;',
  'node_modules/mapped/package.json': {
    exports: {
      '.': { browser: './browser.js', node: { import: './es.mjs', require: './common.js' } },
      './parts/*': './source/*.js',
      './parts/private/*': null,
      './fallback': ['not a path', './common.js'],
      './escape': './../legacy/source/start.js',
      './custom': { special: './source/one.js', default: './common.js' },
    },
  },
  'node_modules/mapped/common.js': says('common'),
  'node_modules/mapped/es.mjs': 'export default "imported";',
  'node_modules/mapped/source/one.js': says('one'),
  'node_modules/mapped/source/private/two.js': says('two'),
  'store/linked/index.js': 'module.exports = require("neighbour") + __dirname;',
  'store/node_modules/neighbour.js': says('neighbour of '),
});
fs.symlinkSync('../store/linked', `${cwd}/node_modules/linked`);

const REQUESTS = JSON.stringify(
  `./lib/plain ./lib/plain.js ./lib/plain.js/ ./lib/data ./lib/data.json ./lib/es.mjs ./lib/detected.js
  ./lib/waits.mjs ./lib/throws.mjs ./lib/folder ./lib/folder/ ./lib/marked.js ./lib/shebang.js
  ./lib/notes.txt ./lib/missing.js ./lib/odd%20%23name%25.js ./cycle/a.js ./cycle/a.mjs
  ./cycle/outer.mjs legacy legacy/source/start legacy/source/start.js @scope/bare typed mapped
  mapped/common.js mapped/parts/one mapped/parts/none mapped/parts/private/two mapped/parts/../x
  mapped/fallback mapped/escape mapped/custom linked absent app/own app #local #kind #lib/plain
  #outer #none node:none`.split(/\s+/),
);

function compareProgram(name, source, flags = []) {
  fs.writeFileSync(`${cwd}/${name}`, source);
  return compare([...flags, name], { cwd });
}

test('require() resolves as on Node', () =>
  compareProgram(
    'require.js',
    `for (const request of [...${REQUESTS}, './lib/odd #name%', './lib/broken.json']) {
      try { console.log(request, JSON.stringify(require(request))); }
      catch (error) { console.log(request, String(error.code ?? error.name)); }
    }`,
  ));

test('import() resolves as on Node, from both kinds of module', async () => {
  const source = `(async () => { for (const request of ${REQUESTS}) {
    console.log(request, await import(request).then((all) => JSON.stringify(all.default), (error) => error.code));
  } })();`;
  await compareProgram('import.mjs', source);
  await compareProgram('import.cjs', source, ['--conditions', 'special']);
});

test('an import is refused if it hides a separator, or names another import', () =>
  compareProgram(
    'refused.mjs',
    `for (const request of ['./lib%2Fes.mjs', 'legacy/..%2ftyped/main.js', './lib%5c', '#circle'])
      console.log(request, await import(request).catch((error) => error.code));`,
  ));

test('CommonJS gives named exports, and runs in the order of the imports', () =>
  compareProgram(
    'named.mjs',
    `import './lib/first.mjs';
    import { a, b } from './lib/relayed.js';
    import data from './lib/data.json' with { type: 'json' };
    import events, { once } from 'node:events';
    console.log(JSON.stringify([a, b, data, events.once === once]));`,
  ));

test('every importer finds what it names in a built-in module', async () => {
  fs.writeFileSync(`${cwd}/whole.mjs`, "export * as all from 'node:fs';");
  await compareProgram(
    'parts.mjs',
    `import fs, { promises } from 'node:fs';
    import { all } from './whole.mjs';
    const name = 'Read' + 'Stream';
    console.log(promises === fs.promises, all[name] === fs[name], name in (await import('node:fs')));`,
  );
});

test('import.meta and createRequire know their place', () =>
  compareProgram(
    'meta file.mjs',
    `import { createRequire } from 'node:module';
    const { url, filename, dirname, resolve } = import.meta;
    const twice = [await import('./lib/es.mjs?1'), await import('./lib/es.mjs?2')];
    console.log(url, filename, dirname, resolve('mapped'), resolve('./none'), resolve('fs'));
    console.log(createRequire(url)('legacy'), String(twice[0] === twice[1]));`,
  ));

test('modules know their family, and tools can patch the loader', () =>
  compareProgram(
    'family.js',
    `const Module = require('module');
    require('./lib/plain');
    const [child] = module.children;
    console.log(JSON.stringify([module.id, require.main === module, this === exports, child.parent === module, child.loaded, module.paths]));
    delete require.cache[require.resolve('./lib/named')];
    require('./lib/named');
    delete require.cache[require.resolve('./lib/named')];
    require('./lib/named');
    require.extensions['.txt'] = (loaded, file) => loaded._compile('module.exports = "patched"', file);
    console.log(require('./lib/notes'), require.resolve('neighbour', { paths: ['./store'] }));`,
    ['--require', './lib/relayed.js'],
  ));

test('a Node module that eddy lacks is named, and no package stands in for it', async () => {
  const folder = temporaryFolder({ 'node_modules/inspector/index.js': '' });
  for (const code of ['require("inspector")', 'import("node:inspector")']) {
    const { status, stderr } = await run(eddy, ['-e', code], { cwd: folder });
    assert.equal(status, 1);
    assert.match(stderr, /eddy does not have the built-in module node:inspector/);
  }
});

test("the host's own modules are out of reach", async () => {
  for (const id of ['internal/errors', 'node:internal/errors', 'binding:loader']) {
    assert.equal((await run(eddy, ['-e', `require('${id}')`])).status, 1);
  }
});

test('import assertions and an import() inside new Function work as on Node', async () => {
  const folder = temporaryFolder({
    'app/data.json': { a: 1 },
    'app/node_modules/own/index.js': says('found'),
    'app/hidden.cjs': `module.exports = new Function('name', 'return import(name)');`,
    'app/main.mjs': `const text = "from './data.json' assert { type: 'json' }";
      import data from './data.json' assert { type: 'json' }; import load from './hidden.cjs';
      console.log(text, data, (await load('own')).default);`,
  });
  assert.equal((await compare([`${folder}/app/main.mjs`])).status, 0);
});
