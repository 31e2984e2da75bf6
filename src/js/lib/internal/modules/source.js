'use strict';

const IMPORT_ASSERTION = /(['"][ \t]*)assert([ \t]*\{)/;

/** @param {string} text */
const stripBom = (text) => (text.startsWith('\ufeff') ? text.slice(1) : text);

/**
 * Node 20 takes `assert { type: 'json' }` after an import, and the engine only `with`. It trips
 * over each one that is in code.
 * @param {string} source
 */
function withAttributes(source) {
  const lines = source.split('\n');
  for (;;) {
    try {
      require('binding:loader').checkSyntax(`${lines.join('\n')}\n@`, '', true);
    } catch (error) {
      const at = Reflect.get(Object(error), 'lineNumber') - 1;
      if (!IMPORT_ASSERTION.test(lines[at] ?? '')) return lines.join('\n');
      lines[at] = lines[at].replace(IMPORT_ASSERTION, '$1with  $2');
    }
  }
}

/**
 * Returns a script's text as the engine is to compile it, line for line.
 * @param {string} text @param {'script' | 'module'} type @param {string} name for messages
 */
function prepare(text, type, name) {
  if (text.startsWith('\ufffd\ufffd') && text.includes('\0')) {
    throw new SyntaxError(`${name} is in UTF-16. Save it as UTF-8.`);
  }
  let source = stripBom(text);
  if (source.startsWith('#!')) source = `//${source.slice(2)}`;
  if (type === 'module' && source.includes('assert') && IMPORT_ASSERTION.test(source))
    source = withAttributes(source);
  return source;
}

/** @param {string} path @returns {any} */
function readJson(path) {
  const text = stripBom(require('binding:loader').readText(path));
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new SyntaxError(`${path}: ${/** @type {Error} */ (error).message}`);
  }
}

module.exports = { prepare, readJson };
