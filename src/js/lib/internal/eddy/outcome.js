'use strict';
// What is stored of a job handler's return value or exception.

/** @param {unknown} value @returns {string | ArrayBufferView | undefined} */
function outputOf(value) {
  if (value === undefined || typeof value === 'string' || ArrayBuffer.isView(value)) return value;
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  const text = JSON.stringify(value);
  if (text === undefined) throw new TypeError(`A job's result cannot be a ${typeof value}`);
  return `${text}\n`;
}

/** @param {any} thrown @returns {{error: string, log: string, retry: boolean}} */
function failureOf(thrown) {
  const details = require('node:util').inspect(thrown);
  const message = thrown instanceof Error ? thrown.message || thrown.name : thrown;
  return {
    error: (typeof message === 'string' ? message : details).toWellFormed(),
    log: `${details}\n`.toWellFormed(),
    retry: thrown?.retry !== false,
  };
}

module.exports = { outputOf, failureOf };
