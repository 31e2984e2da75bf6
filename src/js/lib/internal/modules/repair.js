'use strict';
// Three statements that the engine gets wrong are rewritten, each within its own lines.
//
// When `for await` is left early, the engine calls the iterator's return() but does not wait for
// it. So the loop is made to wait in a finally block:
//
//     { const L = __forAwait(); try { for await (x of L.watch(xs)) BODY }
//       catch (e) { L.failed = true; throw e } finally { if (L.left) ... await L.close() ... } }
//
// It cannot compile a yield in the head of any for-of loop, so that moves out:
//
//     { const I = (yield xs); for (x of I) BODY }
//
// It does not export the names in an array pattern, so they are listed:
//
//     const [a, b] = pair; export { a, b };

const { matchesOf } = require('./source');

/** @typedef {import('acorn').AnyNode} Node */

const FOR_AWAIT = /\bfor(?:\s|\/\*(?:[^*]|\*(?!\/))*\*\/|\/\/.*\n)+await\b/y;
const FOR_OF = /\bfor\s*\([^;]{0,200}?\bof\b/y;
const EXPORTED_PATTERN = /\bexport\s+(?:const|let|var)\b[^;]{0,500}?\][\s\w$,:.}]*=[^=>]/y;
/** How far past "of" to look for a yield. */
const LONGEST_HEAD = 2000;
/** How a function or class starts, which can be parsed without what is around it. */
const PART_STARTS = ['async function', '\nclass '];
const MOST_PARTS = 8;
const OPEN = '{const __loop=__forAwait();try{';
const CLOSE =
  ';}catch(__error){__loop.failed=true;throw __error}finally{if(__loop.left)' +
  'try{if(__loop.closable())__loop.check(await __loop.close())}' +
  'catch(__error){if(!__loop.failed)throw __error}}}';

/** @param {Node} node @returns {Node[]} in the order of the source */
function childrenOf(node) {
  const children = Object.values(node)
    .flat()
    .filter((child) => typeof child?.type === 'string');
  return children.sort((a, b) => a.start - b.start);
}

/** @param {Node} node @returns {boolean} */
function yields(node) {
  return (
    node.type === 'YieldExpression' ||
    (!node.type.includes('Function') && childrenOf(node).some(yields))
  );
}

/** @param {Node | null} pattern @returns {string[]} the names that it declares */
function namesIn(pattern) {
  if (pattern?.type === 'Identifier') return [pattern.name];
  if (pattern?.type === 'AssignmentPattern') return namesIn(pattern.left);
  if (pattern?.type === 'Property') return namesIn(pattern.value);
  return pattern ? childrenOf(pattern).flatMap(namesIn) : [];
}

class Repairer {
  /** @param {string} source @param {number[]} suspects where statements may need repair */
  constructor(source, suspects) {
    this.source = source;
    this.suspects = suspects;
  }

  /**
   * Returns the repaired text from `start` to `end`, which holds the nodes.
   * @param {number} start @param {number} end @param {Node[]} nodes @returns {string}
   */
  span(start, end, nodes) {
    let text = '';
    for (const node of nodes) {
      if (!this.suspects.some((at) => at >= node.start && at < node.end)) continue;
      text += this.source.slice(start, node.start) + this.node(node);
      start = node.end;
    }
    return text + this.source.slice(start, end);
  }

  /** @param {Node} node @returns {string} */
  node(node) {
    if (
      node.type === 'ExportNamedDeclaration' &&
      node.declaration?.type === 'VariableDeclaration'
    ) {
      const names = node.declaration.declarations.flatMap(({ id }) => namesIn(id));
      const declaration = this.span(node.start + 'export'.length, node.end, [node.declaration]);
      return `${declaration};export{${names}};`;
    }
    let loop = node;
    while (loop.type === 'LabeledStatement') loop = loop.body;
    if (loop.type !== 'ForOfStatement' || !(loop.await || yields(loop.right))) {
      return this.span(node.start, node.end, childrenOf(node));
    }
    const head = this.span(node.start, loop.right.start, [loop.left]);
    const items = `(${this.span(loop.right.start, loop.right.end, [loop.right])})`;
    const rest = this.span(loop.right.end, node.end, [loop.body]);
    /** @param {string} iterable */
    const over = (iterable) =>
      loop.await
        ? `${OPEN}${head}__loop.watch(${iterable})${rest}${CLOSE}`
        : head + iterable + rest;
    return yields(loop.right) ? `{const __items=${items};${over('__items')}}` : over(items);
  }
}

/**
 * A quick guess that errs towards yes, so that most files with generators need no parsing.
 * @param {string} head the text after "of"
 */
function mayYieldInHead(head) {
  const at = head.indexOf('yield');
  if (at < 0) return false;
  let depth = 1;
  for (const [mark] of head.slice(0, at).matchAll(/[()'"`/]/g)) {
    if (mark !== '(' && mark !== ')') return true;
    if ((depth += mark === '(' ? 1 : -1) === 0) return false;
  }
  return true;
}

/**
 * @param {string} source
 * @param {'script' | 'module'} sourceType
 * @returns {number[]} places that may lie in a statement to repair
 */
function findSuspects(source, sourceType) {
  const awaiting = source.includes('await') ? matchesOf(source, 'for', FOR_AWAIT) : [];
  const heads = source.includes('yield') ? matchesOf(source, 'for', FOR_OF) : [];
  const yielding = heads
    .map((match) => match.index + match[0].length)
    .filter((at) => mayYieldInHead(source.slice(at, at + LONGEST_HEAD)))
    .map((at) => source.indexOf('yield', at));
  const exporting = sourceType === 'module' ? matchesOf(source, 'export', EXPORTED_PATTERN) : [];
  const starts = [...awaiting, ...exporting].map(({ index }) => index);
  return [...starts, ...yielding].sort((a, b) => a - b);
}

/**
 * @param {string} source @param {import('acorn').Options} options @param {number} start
 * @returns {Node | undefined} the function or class there, unless it cannot be parsed alone
 */
function parsePart(source, options, start) {
  try {
    const parser = Reflect.construct(require('acorn').Parser, [options, source, start]);
    parser.nextToken();
    return parser.parseExprAtom();
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/**
 * Parsing is slow, and a large file mostly needs it for a loop or two.
 * @param {string} source @param {import('acorn').Options} options @param {number[]} suspects
 * @param {(at: number) => boolean} isCode
 * @returns {Node[] | undefined} functions and classes that hold all the suspects, if it finds such
 */
function parseParts(source, options, suspects, isCode) {
  // The engine cannot say what is code in a file that it cannot compile.
  if (!suspects.every((at) => source.startsWith('for', at))) return undefined;
  const parts = [];
  let end = 0;
  for (const at of suspects) {
    if (at < end) continue;
    let part;
    for (const start of PART_STARTS.map((words) => source.lastIndexOf(words, at))) {
      if (start >= end && !(part && part.end > at)) part = parsePart(source, options, start);
    }
    if (!part || part.end <= at || parts.length === MOST_PARTS) return undefined;
    if (!isCode(part.start)) return undefined;
    parts.push(part);
    end = part.end;
  }
  return parts;
}

/**
 * Returns `source` repaired. Source that does not parse is returned as it is, for
 * the engine to report.
 * @param {string} source
 * @param {'script' | 'module'} sourceType
 * @param {number[]} [suspects]
 * @param {(at: number) => boolean} [isCode] says that a place is in no string or comment
 * @returns {string}
 */
function repairSource(source, sourceType, suspects = findSuspects(source, sourceType), isCode) {
  if (suspects.length === 0) return source;
  try {
    const allowReturnOutsideFunction = sourceType === 'script';
    /** @type {import('acorn').Options} */
    const options = {
      ecmaVersion: 'latest',
      sourceType,
      allowReturnOutsideFunction,
      allowHashBang: true,
    };
    const nodes =
      (isCode && parseParts(source, options, suspects, isCode)) ??
      childrenOf(require('acorn').parse(source, options));
    return new Repairer(source, suspects).span(0, source.length, nodes);
  } catch (error) {
    if (error instanceof SyntaxError) return source;
    throw error;
  }
}

module.exports = { findSuspects, repairSource };
