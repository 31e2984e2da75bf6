'use strict';
// The engine calls an async iterator's return() when `for await` is left early, but does not wait
// for it. So each such loop is rewritten, within its own lines, to wait in a finally block:
//
//     { const L = __forAwait(); try { for await (x of L.watch(xs)) BODY }
//       catch (e) { L.failed = true; throw e } finally { if (L.left) ... await L.close() ... } }

/** @typedef {import('acorn').AnyNode} Node */

const MAY_HOLD_LOOP = /\bfor(?:\s|\/\*[^]*?\*\/|\/\/.*\n)+await\b/;
const OPEN = '{const __loop=__forAwait();try{';
const CLOSE =
  ';}catch(__error){__loop.failed=true;throw __error}finally{if(__loop.left)' +
  'try{if(__loop.closable())__loop.check(await __loop.close())}' +
  'catch(__error){if(!__loop.failed)throw __error}}}';

/**
 * Adds the insertions for every loop in `node`, in the order of the source.
 * @param {Node} node
 * @param {number} start where its labels begin
 * @param {[number, string][]} insertions
 */
function collect(node, start, insertions) {
  if (node.type === 'LabeledStatement') {
    collect(node.body, start, insertions);
  } else if (node.type === 'ForOfStatement' && node.await) {
    insertions.push([start, OPEN]);
    collect(node.left, node.left.start, insertions);
    insertions.push([node.right.start, '__loop.watch((']);
    collect(node.right, node.right.start, insertions);
    insertions.push([node.right.end, '))']);
    collect(node.body, node.body.start, insertions);
    insertions.push([node.end, CLOSE]);
  } else {
    for (const child of Object.values(node).flat()) {
      if (typeof child?.type === 'string') collect(child, child.start, insertions);
    }
  }
}

/**
 * Returns `source` with its `for await` loops repaired. Source that does not parse is returned as
 * it is, for the engine to report.
 * @param {string} source
 * @param {'script' | 'module'} sourceType
 * @returns {string}
 */
function repairForAwait(source, sourceType) {
  if (!MAY_HOLD_LOOP.test(source)) return source;
  /** @type {[number, string][]} */
  const insertions = [];
  try {
    const { parse } = require('acorn');
    const allowReturnOutsideFunction = sourceType === 'script';
    const options = { sourceType, allowReturnOutsideFunction, allowHashBang: true };
    collect(parse(source, { ecmaVersion: 'latest', ...options }), 0, insertions);
  } catch (error) {
    if (error instanceof SyntaxError) return source;
    throw error;
  }
  let result = '';
  let copied = 0;
  for (const [at, text] of insertions.sort((a, b) => a[0] - b[0])) {
    result += source.slice(copied, at) + text;
    copied = at;
  }
  return result + source.slice(copied);
}

module.exports = { repairForAwait };
