'use strict';
// V8's call sites, for Error.prepareStackTrace. They are read from the text of a trace, so they
// know no receiver and no function object.

const FRAME = /^ {4}at (?:(.*?) \()?(.*?)(?::(\d+):(\d+))?\)?$/;

class CallSite {
  #text;
  #parts;

  /** @param {string} line */
  constructor(line) {
    const [, name, file, row, column] = FRAME.exec(line) ?? [];
    this.#text = line.slice('    at '.length);
    this.#parts = { name, file, row, column };
  }

  getFunctionName() {
    return this.#parts.name ?? null;
  }

  getFileName() {
    return this.#parts.file;
  }

  getScriptNameOrSourceURL() {
    return this.#parts.file;
  }

  getLineNumber() {
    return Number(this.#parts.row) || null;
  }

  getColumnNumber() {
    return Number(this.#parts.column) || null;
  }

  isEval() {
    return this.#parts.file === '<input>';
  }

  toString() {
    return this.#text;
  }
}

/** What V8 answers for a plain call in strict code. */
const FIXED_ANSWERS = {
  getThis: undefined,
  getFunction: undefined,
  getEvalOrigin: undefined,
  getTypeName: null,
  getMethodName: null,
  getPromiseIndex: null,
  isToplevel: true,
  isNative: false,
  isConstructor: false,
  isAsync: false,
  isPromiseAll: false,
};
for (const [name, answer] of Object.entries(FIXED_ANSWERS)) {
  Object.defineProperty(CallSite.prototype, name, { value: () => answer, writable: true });
}

/** @param {Error} error @param {string} frames each after a line break */
function prepare(error, frames) {
  const sites = frames
    .split('\n')
    .slice(1)
    .map((line) => new CallSite(line));
  return Error.prepareStackTrace?.(error, sites);
}

module.exports = { prepare };
