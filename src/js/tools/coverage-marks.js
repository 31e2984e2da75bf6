'use strict';
// For a build that measures coverage: makes each statement of lib set a byte of its own as it runs.
// coverage-binding.c maps the bytes, and scripts/coverage.mjs reads them.

const fs = require('node:fs');
const path = require('node:path');
const { parse } = require('acorn');

const PREAMBLE = "const $marks = require('binding:coverage').marks;";
const BRANCHING = /^(If|For|ForIn|ForOf|While|DoWhile)Statement$/;

/** @type {[file: string, line: number][]} The place of each mark. */
const places = [];

/** @param {string} source @param {string} file @returns {string} with the same line numbers */
function addMarks(source, file) {
  let result = '';
  let copied = 0;
  let declared = false;

  /** @param {number} at @param {string} text */
  function insert(at, text) {
    result += source.slice(copied, at) + text;
    copied = at;
  }

  /** @param {any} node @param {any} parent */
  function visit(node, parent) {
    if (node.directive) return;
    if (parent?.type === 'Program' && !declared) {
      insert(node.start, PREAMBLE);
      declared = true;
    }
    const [before, after, close] = wrapping(node, parent) ?? [];
    if (after)
      insert(node.start, `${before}$marks[${places.push([file, node.loc.start.line]) - 1}]=1${after}`);
    const children = Object.values(node).flat().filter((child) => child?.type);
    for (const child of children.sort((a, b) => a.start - b.start)) visit(child, node);
    if (close) insert(node.end, close);
  }

  visit(parse(source, { ecmaVersion: 'latest', locations: true, preserveParens: true }), null);
  return result + source.slice(copied);
}

/**
 * @param {any} node @param {any} parent
 * @returns {string[] | undefined} what goes before its mark, after its mark and after the node
 */
function wrapping(node, parent) {
  if (node.type === 'BlockStatement' || parent?.type === 'LabeledStatement') return undefined;
  if (parent?.type === 'ArrowFunctionExpression' && parent.body === node) return ['(', ',', ')'];
  if (!/Statement$|^(Variable|Class)Declaration$/.test(node.type)) return undefined;
  if (!BRANCHING.test(parent.type)) return ['', ';'];
  return node === parent.init || node === parent.left ? undefined : ['{', ';', '}'];
}

/** @param {string} folder */
function writeMarks(folder) {
  fs.writeFileSync(path.join(folder, 'places.json'), JSON.stringify(places));
  fs.writeFileSync(path.join(folder, 'marks'), Buffer.alloc(places.length));
}

module.exports = { addMarks, writeMarks };
