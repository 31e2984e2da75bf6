'use strict';
// A build tool: node pack.js COMPILER FOLDER [--coverage]
//
// Gathers lib, the engine's mends and the npm files that they require, resolves every require() to
// a fixed id, and writes their bytecode, its index and their licences to FOLDER.

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { builtinModules, createRequire } = require('node:module');
const { endianness } = require('node:os');
const path = require('node:path');
const { tokenizer, tokTypes } = require('acorn');
const { addMarks, writeMarks } = require('./coverage-marks');
const { editPackageFile } = require('./package-edits');

const LIB = path.resolve(__dirname, '../lib');
const MENDS = path.resolve(__dirname, '../engine/mends');
const CATALOG = 'internal/catalog';
const COVERAGE = process.argv[4] === '--coverage';

/** @param {string} file @returns {string} */
function idOf(file) {
  if (file.startsWith(LIB + path.sep)) return path.relative(LIB, file).replace(/\.js$/, '');
  if (path.dirname(file) === MENDS) return `internal/mends/${path.basename(file, '.js')}`;
  return `internal/npm/${nameInPackages(file)}`;
}

/** @param {string} file @returns {string} its path inside node_modules, or '' */
function nameInPackages(file) {
  return file.split('/node_modules/').slice(1).join('/node_modules/');
}

/** @param {string} folder @returns {string[]} */
function scriptsIn(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) return scriptsIn(file);
    return file.endsWith('.js') ? [file] : [];
  });
}

const ownFiles = [LIB, MENDS].flatMap(scriptsIn);
/** The files to compile. It grows while it is visited. */
const files = new Set(ownFiles);

/** @param {string} request @param {string} from @returns {string} */
function resolve(request, from) {
  if (request.startsWith('binding:')) return request;
  // Packages write "buffer/" to get npm's copy of a Node module. Here they get eddy's own.
  const bare = request.replace(/^node:|\/$/g, '');
  if (builtinModules.includes(bare)) return bare;
  const substitute = path.join(LIB, 'internal/substitutes', `${request}.js`);
  const substituted = !request.startsWith('.') && from !== substitute && files.has(substitute);
  const found = substituted ? substitute : createRequire(from).resolve(request);
  const fileSubstitute = path.join(LIB, 'internal/substitutes', nameInPackages(found));
  const file = files.has(fileSubstitute) ? fileSubstitute : found;
  files.add(file);
  return idOf(file);
}

/** @param {string} source @param {string} file @returns {string} */
function resolveRequires(source, file) {
  const tokens = [...tokenizer(source, { ecmaVersion: 'latest' })];
  const text = (/** @type {number} */ i) =>
    source.slice(tokens[i]?.start ?? 0, tokens[i]?.end ?? 0);
  let result = '';
  let copied = 0;
  tokens.forEach(({ type, start, end }, i) => {
    if (type !== tokTypes.string || text(i - 2) !== 'require' || text(i - 3) === '.') return;
    if (text(i - 1) !== '(' || text(i + 1) !== ')') return;
    result += `${source.slice(copied, start)}'${resolve(text(i).slice(1, -1), file)}'`;
    copied = end;
  });
  return result + source.slice(copied);
}

const ENUMERABLE_GLOBALS =
  /^(set|clear)[A-Z]|^(queueMicrotask|structuredClone|atob|btoa|performance|fetch|crypto)$/;

/** @returns {string[]} a js_lazy_property for each that lib's comments expose */
function lazyProperties() {
  return ownFiles.flatMap((file) =>
    [...fs.readFileSync(file, 'utf8').matchAll(/^\/\/ expose: (.*)$/gm)]
      .flatMap((match) => match[1].split(/[ ,]+/))
      .map((place) => {
        const [owner, name, whole] = place.split(/[.=]/);
        const ofProcess = owner === 'process';
        const enumerable = ofProcess || ENUMERABLE_GLOBALS.test(name);
        return `    {"${name}", "${idOf(file)}", ${ofProcess}, ${!!whole}, ${enumerable}},`;
      }),
  );
}

/** @returns {string} the source of lib's list of public modules */
function catalog() {
  const ids = ownFiles.map(idOf).filter((id) => !id.startsWith('internal/'));
  const publicIds = ids.map((id) => id.replace(/^eddy\//, 'eddy:')).sort();
  return `module.exports = ${JSON.stringify({ publicIds })};`;
}

/** @param {string} file @returns {string} */
function sourceOf(file) {
  if (idOf(file) === CATALOG) return catalog();
  const source = editPackageFile(nameInPackages(file), fs.readFileSync(file, 'utf8'));
  if (file.endsWith('.json')) return `module.exports = ${source};`;
  const marked = COVERAGE && ownFiles.includes(file) ? addMarks(source, file) : source;
  return resolveRequires(marked, file);
}

/** @param {string} id @param {string} source @returns {string} */
function compilerInput(id, source) {
  // A package may declare a `process` of its own, which it could not if that were a parameter.
  const wrapper = /\b(const|let) process\b/.test(source) ? '' : ', process';
  return `node:${id}\0(function (exports, require, module${wrapper}) {${source}\n})\0`;
}

/** @param {string} compiler @param {string} folder */
function pack(compiler, folder) {
  /** @type {Map<string, string>} */
  const inputs = new Map();
  for (const file of files) inputs.set(idOf(file), compilerInput(idOf(file), sourceOf(file)));
  const ids = [...inputs.keys()].sort();
  const input = ids.map((id) => inputs.get(id)).join('');
  const bytecode = execFileSync(compiler, { input, maxBuffer: Infinity });

  let offset = 0;
  const rows = ids.map((id) => {
    const size = bytecode[`readUInt32${endianness()}`](offset);
    offset += 4 + size;
    return `    {"${id}", ${offset - size}, ${size}},`;
  });
  const mends = ids.flatMap((id, i) =>
    id.startsWith('internal/mends/') ? `eddy__js_builtins + ${i}, ` : [],
  );
  const blob = path.join(folder, 'bytecode.bin');
  fs.writeFileSync(blob, bytecode);
  fs.writeFileSync(
    path.join(folder, 'bytecode.c'),
    String.raw`/* Written by pack.js. */
#include "engine/runtime.h"

__asm__(".section .rodata\n.global eddy__js_bytecode\n.hidden eddy__js_bytecode\n"
        "eddy__js_bytecode:\n.incbin \"${blob}\"\n.previous");

const size_t eddy__js_builtin_count = ${ids.length};
const js_builtin eddy__js_builtins[] = {
${rows.join('\n')}
};

const js_builtin *const eddy__js_script_mends[] = {${mends.join('')}NULL};

const js_lazy_property eddy__js_lazy_properties[] = {
${lazyProperties().join('\n')}
    {0},
};
`,
  );
}

/** Copies the licence of each package that was packed. @param {string} folder */
function gatherLicences(folder) {
  const roots = [...files].flatMap((file) => file.match(/.*\/node_modules\/[^/]+/) ?? []);
  fs.mkdirSync(folder, { recursive: true });
  for (const root of new Set(roots)) {
    const name = fs.readdirSync(root).find((entry) => /^licen[cs]e/i.test(entry));
    if (!name) throw new Error(`${root} has no licence file`);
    fs.copyFileSync(path.join(root, name), path.join(folder, path.basename(root)));
  }
}

pack(process.argv[2], process.argv[3]);
gatherLicences(path.join(process.argv[3], 'licences'));
if (COVERAGE) writeMarks(process.argv[3]);
