'use strict';
// Starts the main program.

const { readText } = require('binding:loader');
const path = require('../path');
const { Module, isModuleSyntax } = require('./modules/commonjs');
const { flagValues } = require('./options');

const esm = () => require('./modules/esm');

/** Loads what --require names. @returns {string[]} what --import names */
function preload() {
  for (const request of flagValues('--require', '-r')) Module.createRequire(`${process.cwd()}/`)(request);
  return flagValues('--import');
}

/** @param {string} [file] if undefined, standard input holds the program */
function runFile(file) {
  if (file === undefined) return runSource('[stdin]', readText());
  const absolute = path.resolve(file);
  process.argv.splice(1, 0, absolute);
  const imports = preload();
  const filename = Module._resolveFilename(absolute, null, true);
  if (imports.length > 0 || require('./modules/packages').formatOf(filename) === 'module') {
    esm().runMainFile(filename, imports);
  } else {
    Module._load(filename, null, true);
  }
}

/** @param {string} name @param {string} source */
function runScript(name, source) {
  const module = new Module(name);
  module.filename = path.resolve(name);
  module.paths = Module._nodeModulePaths(process.cwd());
  const { defineLazy } = require('./lazy');
  for (const id of Module.builtinModules) {
    if (/^\w+$/.test(id) && !(id in globalThis)) defineLazy(globalThis, id, () => require(id), false);
  }
  const { exports } = module;
  const own = { module, exports, __filename: name, __dirname: '.' };
  Object.assign(globalThis, own, { require: require('./modules/commonjs').requireFor(module) });
  const value = require('binding:loader').runScript(require('./modules/source').prepare(source, 'script'), name);
  if (flagValues('--print', '-p').length > 0) require('../console').log(value);
}

/** @param {string} name @param {string} source */
function runSource(name, source) {
  const imports = preload();
  const type = flagValues('--input-type').at(-1) ?? (isModuleSyntax(source) ? 'module' : 'commonjs');
  require('./validators').validateOneOf(type, '--input-type', ['commonjs', 'module']);
  if (type === 'module') esm().runMain(imports, () => esm().runSource(path.resolve(name), source));
  else if (imports.length > 0) esm().runMain(imports, () => runScript(name, source));
  else runScript(name, source);
}

module.exports = { runFile, runSource };
