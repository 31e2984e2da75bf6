'use strict';
// Starts the main program.

const { readText, runScript: runGlobal } = require('binding:loader');
const path = require('../path');
const { Module, isModuleSyntax } = require('./modules/commonjs');
const { prepare } = require('./modules/source');
const { flagValues, startup } = require('./options');

const esm = () => require('./modules/esm');

/** @param {string} request */
const requireFirst = (request) => Module.createRequire(`${process.cwd()}/`)(request);

/** @typedef {{specifier: string, failed?: (error: unknown) => void}} Import */

/** Loads what --require names. @returns {Import[]} what --import names */
function preload() {
  const binding = require('binding:process');
  if (binding.wasForked()) require('./child-process/channel').connectToParent();
  // It is for commands, and not for programs that embed a script.
  const options = startup.isWorker ? process.env.NODE_OPTIONS : binding.nodeOptions();
  const imports = options && binding.forkable() ? require('./node-options').obey(options, requireFirst) : [];
  for (const request of flagValues('--require', '-r')) requireFirst(request);
  for (const specifier of flagValues('--import')) imports.push({ specifier });
  return imports;
}

/** Runs global code, as a script element does. @param {string} name @param {string} source */
function runClassic(name, source) {
  return runGlobal(prepare(source, name), name);
}

/** @param {string} [file] if undefined, standard input holds the program */
function runFile(file) {
  if (file === undefined) return runSource('[stdin]', readText());
  const absolute = path.resolve(file);
  process.argv.splice(1, 0, absolute);
  // From NODE_OPTIONS, it is meant for other starts.
  if (flagValues('--input-type').length > 0 && !startup.isWorker)
    require('./warnings').warnIgnored('--input-type for a file');
  const imports = preload();
  const filename = Module._resolveFilename(absolute, null, true);
  if (imports.length > 0 || require('./modules/packages').formatOf(filename) === 'module') {
    esm().runMainFile(filename, imports);
  } else if (startup.commonJs) {
    Module._load(filename, null, true);
  } else {
    runClassic(filename, readText(filename));
  }
}

/** Code from the command line can use built-in modules without requiring them. */
function addBuiltinGlobals() {
  const { defineLazy } = require('./lazy');
  for (const id of Module.builtinModules) {
    if (/^\w+$/.test(id) && !(id in globalThis))
      defineLazy(globalThis, id, () => require(id), false);
  }
}

/** Gives code from the command line what a CommonJS module has. @param {string} name */
function addModuleGlobals(name) {
  const module = new Module(name);
  module.filename = path.resolve(name);
  module.paths = Module._nodeModulePaths(process.cwd());
  const { exports } = module;
  const own = { module, exports, __filename: name, __dirname: '.' };
  Object.assign(globalThis, own, { require: require('./modules/commonjs').requireFor(module) });
}

/** @param {string} name @param {string} source */
function runScript(name, source) {
  if (startup.commonJs) addModuleGlobals(name);
  const value = runClassic(name, source);
  if (flagValues('--print', '-p').length > 0) require('../console').log(value);
}

/** @param {string} name @param {string} source */
function runSource(name, source) {
  if (startup.commonJs) addBuiltinGlobals();
  const imports = preload();
  const type =
    flagValues('--input-type').at(-1) ?? (isModuleSyntax(source) ? 'module' : 'commonjs');
  if (type === 'module' && flagValues('--print', '-p').length > 0)
    require('./warnings').warnIgnored('--print for an ES module');
  if (type === 'module') esm().runMain(imports, () => esm().runSource(path.resolve(name), source));
  else if (imports.length > 0) esm().runMain(imports, () => runScript(name, source));
  else runScript(name, source);
}

module.exports = { runFile, runSource };
