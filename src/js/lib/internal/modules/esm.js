'use strict';
// ES modules. The engine links and evaluates them, and asks resolve() and load() for each import.

const binding = require('binding:loader');
const { queueMicrotask } = require('binding:loop');
const path = require('../../path');
const { loadBuiltin } = require('./builtins');
const { Module, isModuleSyntax } = require('./commonjs');
const { resolveUrl } = require('./esm-resolve');
const { toPath, toUrl } = require('./file-url');
const { formatOf } = require('./packages');
const { prepare, readJson } = require('./source');

/**
 * Source and what fills its import.meta, or a list of [name] and what gives each [name, value].
 * @typedef {[string, (meta: any) => void] | [[string][], () => [string, unknown][]]} Loaded
 */

const HIDDEN_IMPORT = /\b(Function|eval\)?)\([^;]{0,200}\bimport\(/;

const errors = () => require('./resolution-errors');

/** @type {string | undefined} */
let mainFile;
let evaluations = 0;

/** @param {string} name the engine's name for a script or module @returns {string} a path */
function fileOf(name) {
  if (name.startsWith('file:')) return toPath(name);
  return name.startsWith('/') ? name : path.resolve('[eval]');
}

/** @type {Map<string, Set<string>>} what each module imports, by URL */
const imports = new Map();

/** @type {Map<string, string>} the source of each module whose imports are being resolved */
const compiling = new Map();

/**
 * An export needs its value at once, and many of a built-in module's load more code when read. So
 * an importer gets a variant of the module without those of them that its text does not name.
 * @param {string} url @param {string | undefined} source the importer's
 */
function variantFor(url, source) {
  if (source === undefined || /\*\/?\s*(as|from)\b/.test(source)) return url;
  const members = Object.entries(Object.getOwnPropertyDescriptors(loadBuiltin(url)));
  const unused = members.filter(([name, { get }]) => get && !source.includes(name));
  return unused.length > 0 ? `${url}?${unused.map(([name]) => name)}` : url;
}

/**
 * `new Function('x', 'return import(x)')` is how code hides an import from a transpiler. The engine
 * does not say which file made the function, so those that could have are tried, the newest first.
 * @param {string} specifier
 */
function resolveFromFunction(specifier) {
  const modules = [...imports.values()].flatMap((urls) => [...urls]);
  const files = modules.filter((url) => url.startsWith('file:')).map(toPath);
  for (const file of [...files, ...Object.keys(Module._cache)].reverse()) {
    try {
      if (HIDDEN_IMPORT.test(binding.readText(file))) return resolveUrl(specifier, file, true);
    } catch {
      // It was another file's function.
    }
  }
  return resolveUrl(specifier, fileOf(''), true);
}

/** @param {string} specifier @param {string} parent */
function resolve(specifier, parent) {
  const url =
    parent === '<input>'
      ? resolveFromFunction(specifier)
      : resolveUrl(specifier, fileOf(parent), true);
  if (url.startsWith('node:')) return variantFor(url, compiling.get(parent));
  imports.set(parent, (imports.get(parent) ?? new Set()).add(url));
  return url;
}

/**
 * @type {Set<string>} the modules loaded since the last microtask, which may still be evaluating
 */
const fresh = new Set();

/**
 * The engine aborts if it links to a module that it is evaluating. Any such module leads, through
 * imports, to one of those that are doing the requiring.
 * @param {any} module what require() is loading
 */
function refuseCycle(module) {
  const reached = new Set([toUrl(module.filename)]);
  for (const url of reached) imports.get(url)?.forEach((imported) => reached.add(imported));
  for (let each = module.parent; each; each = each.parent) {
    const url = toUrl(each.filename ?? '');
    if (reached.has(url) && fresh.has(url))
      throw errors().ERR_REQUIRE_CYCLE_MODULE(module.filename);
  }
}

/** @param {string} url @param {string} source @returns {[string, (meta: any) => void]} */
function fromSource(url, source) {
  /** @param {any} meta */
  function fill(meta) {
    compiling.delete(url);
    const file = fileOf(url);
    if (url.startsWith('file:'))
      Object.assign(meta, { dirname: path.dirname(file), filename: file });
    meta.resolve = (/** @type {unknown} */ specifier) => resolveUrl(String(specifier), file, false);
    meta.url = url;
  }
  compiling.set(url, source);
  return [prepare(source, url), fill];
}

/**
 * @param {Iterable<string>} names
 * @param {() => any} evaluate gives the default export
 * @returns {Loaded}
 */
function fromExports(names, evaluate) {
  const others = [...names].filter((name) => name !== 'default');
  /** @returns {[string, unknown][]} */
  function entries() {
    const exports = evaluate();
    /** @param {string} name @returns {[string, unknown]} */
    const entry = (name) => {
      try {
        return [name, Object.hasOwn(exports, name) ? exports[name] : undefined];
      } catch {
        return [name, undefined];
      }
    };
    return [['default', exports], ...others.map(entry)];
  }
  return [['default', ...others].map((name) => [name]), entries];
}

/** @param {string} url @param {any} attributes @param {() => unknown} parse @returns {Loaded} */
function fromJson(url, attributes, parse) {
  if (attributes?.type !== 'json') throw errors().ERR_IMPORT_ASSERTION_TYPE_MISSING(url);
  const value = parse();
  return fromExports([], () => value);
}

/** @param {string} url @param {any} attributes @returns {Loaded} */
function loadData(url, attributes) {
  const comma = url.indexOf(',');
  const [type, body] = [url.slice('data:'.length, comma), decodeURIComponent(url.slice(comma + 1))];
  const text = type.endsWith(';base64')
    ? require('node:buffer').Buffer.from(body, 'base64').toString()
    : body;
  if (type.startsWith('application/json')) return fromJson(url, attributes, () => JSON.parse(text));
  if (/^(text|application)\/javascript\b/.test(type)) return fromSource(url, text);
  throw require('../errors').ERR_UNSUPPORTED(`modules of type ${type}`);
}

/** @param {string} url @param {any} attributes @returns {Loaded} */
function load(url, attributes) {
  if (url.startsWith('data:')) return loadData(url, attributes);
  if (!url.startsWith('file:')) {
    const [id, ...unused] = url.split(/[?,]/);
    const exports = loadBuiltin(id);
    return fromExports(
      Object.keys(exports).filter((name) => !unused.includes(name)),
      () => exports,
    );
  }
  if (fresh.add(url).size === 1) queueMicrotask(() => fresh.clear());
  const file = toPath(url);
  const format = formatOf(file);
  if (format === 'json')
    return fromJson(url, attributes, () => Module._cache[file]?.exports ?? readJson(file));
  const extension = path.extname(file);
  if (!/^(\.[cm]?js)?$/.test(extension) && file !== mainFile) {
    throw errors().ERR_UNKNOWN_FILE_EXTENSION(extension, file);
  }
  const source = binding.readText(file);
  if (format === 'module' || (!format && isModuleSyntax(source))) return fromSource(url, source);
  const names = require('./commonjs-exports').exportNames(file, source);
  return fromExports(names, () => Module._load(file, undefined, file === mainFile));
}

/** @param {string} source @returns {boolean} true if it has syntax that only a module can have */
function parsesAsModule(source) {
  if (/^[ \t]*(import\s*[\w{*'"]|export\s*[\w{*])/m.test(source)) return true;
  try {
    return !!require('acorn').parse(source, { ecmaVersion: 'latest', sourceType: 'module' });
  } catch {
    return false;
  }
}

/** @param {string} file @param {string} source @returns {Promise<void>} */
function runSource(file, source) {
  const url = toUrl(file);
  const [prepared, fill] = fromSource(url, source);
  return binding.runModule(prepared, url, fill);
}

/**
 * Evaluates a module at once, as far as it can go without waiting.
 * @param {string} url
 * @param {(namespace: any) => void} [receive]
 * @param {() => void} [loaded] called before the modules are linked
 * @returns {Promise<void>}
 */
function evaluate(url, receive = () => {}, loaded = () => {}) {
  const source = `import * as all from ${JSON.stringify(url)}; import.meta.receive(all);`;
  // The engine finds a module's import.meta by its name, so each needs its own.
  return binding.runModule(
    source,
    `node:internal/import-${++evaluations}`,
    (/** @type {any} */ meta) => {
      meta.receive = receive;
      loaded();
    },
  );
}

/** @param {any} module @returns {unknown} what require() gives for it */
function requireModule(module) {
  const file = module.filename;
  /** @type {any} */
  let namespace;
  const done = evaluate(
    toUrl(file),
    (all) => (namespace = all),
    () => refuseCycle(module),
  );
  done.catch(() => {});
  if (binding.promiseState(done) === 'rejected') throw binding.promiseResult(done);
  if (!namespace) throw errors().ERR_REQUIRE_ASYNC_MODULE(file);
  if ('module.exports' in namespace) return namespace['module.exports'];
  if (!('default' in namespace) || '__esModule' in namespace) return namespace;
  // Code from transpilers takes the default export only from what is marked like this.
  const marked = `export * from ${JSON.stringify(toUrl(file))}; export { default } from ${JSON.stringify(toUrl(file))}; export const __esModule = true;`;
  evaluate(`data:text/javascript,${encodeURIComponent(marked)}`, (all) => (namespace = all));
  return namespace;
}

/**
 * Starts the program in a microtask, as Node does: its promise handlers then precede its ticks.
 * @param {import('../main').Import[]} imports modules to evaluate first
 * @param {() => unknown} start
 */
async function runMain(imports, start) {
  const lifecycle = require('../lifecycle');
  lifecycle.state.mainPending = true;
  try {
    await null;
    for (const { specifier, failed } of imports) {
      try {
        await evaluate(resolve(specifier, ''));
      } catch (error) {
        if (!failed) throw error;
        failed(error);
      }
    }
    await start();
    lifecycle.state.mainPending = false;
  } catch (error) {
    lifecycle.state.mainPending = false;
    lifecycle.uncaught(error, 'unhandledRejection');
  }
}

/** @param {string} file @param {import('../main').Import[]} imports */
function runMainFile(file, imports) {
  mainFile = file;
  runMain(imports, () => evaluate(toUrl(file)));
}

/** @param {string} file @returns {Promise<any>} what import() gives for it */
async function importFile(file) {
  let namespace;
  await evaluate(toUrl(file), (all) => (namespace = all));
  return namespace;
}

module.exports = {
  importFile,
  resolve,
  load,
  parsesAsModule,
  requireModule,
  runMain,
  runMainFile,
  runSource,
};
