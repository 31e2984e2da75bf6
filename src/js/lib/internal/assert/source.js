'use strict';
// Finds the text of the call that failed, for the message of assert(value).

const { kindOf, readText } = require('binding:loader');

const CALL_START = /([\w$][\w$.]*)?$/;

/** @param {Function} callee @returns {any} the call site of its caller */
function callerOf(callee) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder = { stack: [] };
  try {
    Object.assign(Error, {
      prepareStackTrace: (/** @type {Error} */ _, /** @type {any[]} */ sites) => sites,
      stackTraceLimit: 1,
    });
    Error.captureStackTrace(holder, callee);
    return holder.stack[0];
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** @param {string} text that starts with a call @returns {string} the call alone */
function leadingCall(text) {
  let depth = 0;
  for (const { type, end } of require('acorn').tokenizer(text, { ecmaVersion: 'latest' })) {
    if (type.label === '(') depth++;
    else if (type.label === ')' && --depth === 0) return text.slice(0, end);
  }
  return '';
}

/** @param {Function} callee @returns {string | undefined} */
function describeCall(callee) {
  const site = callerOf(callee);
  const name = site?.getFileName() ?? '';
  const file = name.startsWith('file:') ? require('../modules/file-url').toPath(name) : name;
  if (!file.startsWith('/') || kindOf(file) !== 'file') return undefined;
  const [line = '', ...rest] = readText(file)
    .split(/\r?\n/)
    .slice(site.getLineNumber() - 1);
  const start = line.slice(0, site.getColumnNumber() - 1).search(CALL_START);
  try {
    const call = leadingCall([line.slice(start), ...rest].join('\n'));
    const unindented = call.replace(new RegExp(`\\n[ \\t]{0,${start}}`, 'g'), '\n  ');
    return call ? `The expression evaluated to a falsy value:\n\n  ${unindented}\n` : undefined;
  } catch {
    return undefined; // The file has changed since it was loaded.
  }
}

module.exports = { describeCall };
