'use strict';
// CommonJS. Tools patch Module's underscored members, so every load goes through them.

const { checkSyntax, readText, runScript } = require('binding:loader');
const path = require('../../path');
const { publicIds } = require('../catalog');
const { isBuiltin, isUnknownBuiltin, loadBuiltin } = require('./builtins');
const { findFile, isRelative, resolveInOwnPackage } = require('./find');
const { formatOf, searchPaths } = require('./packages');
const { prepare, readJson } = require('./source');

/** @type {Map<string, string>} the file that each folder's request led to */
const resolved = new Map();

/**
 * @constructor
 * @this {any}
 * @param {string} [id]
 * @param {any} [parent]
 */
function ModuleClass(id = '', parent = undefined) {
  this.id = id;
  this.path = path.dirname(id);
  this.exports = {};
  this.filename = null;
  this.loaded = false;
  this.children = [];
  Object.defineProperty(this, 'parent', { value: parent, writable: true, configurable: true });
  parent?.children?.push(this);
}

/** @type {any} */
const Module = Object.defineProperty(ModuleClass, 'name', { value: 'Module' });

Module.Module = Module;
Module.builtinModules = publicIds;
Module.isBuiltin = (/** @type {unknown} */ id) =>
  publicIds.includes(String(id).replace(/^node:/, ''));
Module._cache = { __proto__: null };
Module._nodeModulePaths = searchPaths;
const HEADER = '(function (exports, require, module, __filename, __dirname) { ';
Module.wrapper = [HEADER, '\n});'];
Module.wrap = (/** @type {string} */ source) => Module.wrapper[0] + source + Module.wrapper[1];

/** @returns {string[]} */
function globalPaths() {
  const { NODE_PATH = '', HOME } = process.env;
  const home = HOME ? [`${HOME}/.node_modules`, `${HOME}/.node_libraries`] : [];
  return [...NODE_PATH.split(':').filter(Boolean), ...home];
}

require('../lazy').defineLazy(Module, 'globalPaths', globalPaths);

/** @param {string} request @param {any} parent @returns {string[] | null} */
Module._resolveLookupPaths = (request, parent) => {
  if (isBuiltin(request)) return null;
  if (isRelative(request)) return [parent?.filename ? path.dirname(parent.filename) : '.'];
  return request.startsWith('/') ? [] : [...(parent?.paths ?? []), ...globalPaths()];
};

/** @param {string} request @param {string[] | null} folders */
Module._findPath = (request, folders) =>
  findFile(request, folders ?? [], Object.keys(Module._extensions)) ?? false;

/** @param {string} request @param {any} parent */
function notFound(request, parent) {
  const requireStack = [];
  for (let each = parent; each; each = each.parent) requireStack.push(each.filename ?? each.id);
  const trail = requireStack.length > 0 ? `\nRequire stack:\n- ${requireStack.join('\n- ')}` : '';
  const error = new Error(`Cannot find module '${request}'${trail}`);
  return Object.assign(error, { code: 'MODULE_NOT_FOUND', requireStack });
}

/**
 * @param {string} request @param {any} parent @param {boolean} [_isMain]
 * @param {{paths?: string[]}} [options]
 * @returns {string}
 */
Module._resolveFilename = (request, parent, _isMain, options) => {
  if (isBuiltin(request)) return request;
  const target =
    (parent?.filename && resolveInOwnPackage(request, parent.filename, 'require')) ?? request;
  if (target && target !== request && isBuiltin(target)) return target;
  let folders = options?.paths;
  if (folders === undefined) folders = Module._resolveLookupPaths(target || request, parent);
  else if (!Array.isArray(folders))
    throw require('../errors').ERR_INVALID_ARG_VALUE('options.paths', folders);
  else if (!isRelative(request)) folders = [...folders.flatMap(searchPaths), ...globalPaths()];
  const filename = Module._findPath(target || request, folders);
  if (!filename) throw notFound(request, parent);
  return filename;
};

/** @param {string} request @param {any} parent @param {boolean} [isMain] */
Module._load = (request, parent, isMain) => {
  const from = parent?.filename;
  const key = `${from && isRelative(request) ? path.dirname(from) : from}\0${request}`;
  let filename = resolved.get(key);
  if (filename === undefined || !(filename in Module._cache)) {
    filename = /** @type {string} */ (Module._resolveFilename(request, parent, isMain));
    resolved.set(key, filename);
  }
  const cached = filename.startsWith('node:') ? undefined : Module._cache[filename];
  if (cached) {
    if (parent?.children && !parent.children.includes(cached)) parent.children.push(cached);
    return cached.exports;
  }
  if (!filename.startsWith('/') && isBuiltin(filename)) return loadBuiltin(filename);

  const module = (Module._cache[filename] = new Module(filename, parent));
  if (isMain) {
    process.mainModule = module;
    module.id = '.';
  }
  try {
    module.load(filename);
  } finally {
    if (!module.loaded) {
      delete Module._cache[filename];
      const place = parent?.children?.indexOf(module) ?? -1;
      if (place >= 0) parent.children.splice(place, 1);
    }
  }
  return module.exports;
};

/** @param {string} filename */
Module.prototype.load = function load(filename) {
  this.filename = filename;
  this.paths = Module._nodeModulePaths(path.dirname(filename));
  const parts = path.basename(filename).slice(1).split('.');
  const extensions = parts.map((_, i) => `.${parts.slice(i + 1).join('.')}`);
  Module._extensions[extensions.find((each) => each in Module._extensions) ?? '.js'](
    this,
    filename,
  );
  this.loaded = true;
};

/** @param {string} request */
Module.prototype.require = function (request) {
  if (typeof request !== 'string') require('../validators').validateString(request, 'id');
  if (request === '')
    throw require('../errors').ERR_INVALID_ARG_VALUE('id', request, 'must be a non-empty string');
  return Module._load(request, this, false);
};

/** @param {any} module @returns {any} */
function requireFor(module) {
  /** @param {string} request @param {{paths?: string[]}} [options] */
  function resolve(request, options) {
    require('../validators').validateString(request, 'request');
    if (isUnknownBuiltin(request)) throw notFound(request, module);
    return Module._resolveFilename(request, module, false, options);
  }
  resolve.paths = (/** @type {string} */ request) => Module._resolveLookupPaths(request, module);
  const members = {
    resolve,
    main: process.mainModule,
    extensions: Module._extensions,
    cache: Module._cache,
  };
  return Object.assign(
    { require: (/** @type {string} */ request) => module.require(request) }.require,
    members,
  );
}

/** @param {string} source @param {string} filename @returns {Function} */
function compile(source, filename) {
  const script = Module.wrap(prepare(source, filename));
  const header = script.startsWith(HEADER) && HEADER;
  return runScript(script.padEnd(2 * HEADER.length), filename, header);
}

/** @param {string} source @returns {boolean} true if it can only be an ES module */
function isModuleSyntax(source) {
  if (!/\b(import|export|await)\b/.test(source)) return false;
  try {
    checkSyntax(Module.wrap(source.replace(/^\ufeff?#!/, '//')), '');
    return false;
  } catch {
    return require('./esm').parsesAsModule(source);
  }
}

/** @param {any} module @param {string} filename */
function loadAsModule(module, filename) {
  if (module.id !== '.') {
    // A cycle must reach the ES loader, which refuses it, and not find half a module here.
    delete Module._cache[filename];
    module.exports = require('./esm').requireModule(module);
    Module._cache[filename] = module;
    return;
  }
  delete process.mainModule;
  require('./esm').runMainFile(filename, []);
}

/** @param {string} source @param {string} filename */
Module.prototype._compile = function _compile(source, filename) {
  let wrapper;
  try {
    wrapper = compile(source, filename);
  } catch (error) {
    if (formatOf(filename) !== undefined || !isModuleSyntax(source)) throw error;
    return loadAsModule(this, filename);
  }
  const { exports } = this;
  return wrapper.call(exports, exports, requireFor(this), this, filename, path.dirname(filename));
};

/** @type {Record<string, ((module: any, filename: string) => void) | null>} */
Module._extensions = {
  __proto__: null,
  '.js'(module, filename) {
    const declared = /\.m?js$/.test(filename) && formatOf(filename) === 'module';
    if (declared) loadAsModule(module, filename);
    else module._compile(readText(filename), filename);
  },
  '.json'(module, filename) {
    module.exports = readJson(filename);
  },
  '.node'(_, filename) {
    throw require('../errors').ERR_UNSUPPORTED(`native addons: ${filename}`);
  },
};

/** @param {string | {href: string}} place an absolute path or a file: URL */
Module.createRequire = (place) => {
  const text = typeof place === 'string' ? place : String(place?.href);
  if (!text.startsWith('/') && !text.startsWith('file:')) {
    const reason = 'must be a file URL object, file URL string, or absolute path string';
    throw require('../errors').ERR_INVALID_ARG_VALUE('filename', place, reason);
  }
  const file = text.startsWith('/') ? text : require('./file-url').toPath(text);
  const module = new Module(file.endsWith('/') ? `${file}noop.js` : file);
  return requireFor(
    Object.assign(module, { filename: module.id, paths: searchPaths(module.path) }),
  );
};

module.exports = { Module, requireFor, isModuleSyntax };
