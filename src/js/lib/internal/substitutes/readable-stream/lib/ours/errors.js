'use strict';
// The errors of streams, made by eddy's own module so that they share its classes and wording.

const errors = require('../../../../errors');
const { defineError, describeType } = errors;

/** @param {string} when @returns {(method: string) => string} */
const cannotCall = (when) => (method) => `Cannot call ${method} after a stream was ${when}`;

/** @type {[string, ErrorConstructor, string | ((...args: any[]) => string)][]} */
const OWN = [
  ['ERR_MULTIPLE_CALLBACK', Error, 'Callback called multiple times'],
  ['ERR_STREAM_ALREADY_FINISHED', Error, cannotCall('finished')],
  ['ERR_STREAM_CANNOT_PIPE', Error, 'Cannot pipe, not readable'],
  ['ERR_STREAM_DESTROYED', Error, cannotCall('destroyed')],
  ['ERR_STREAM_NULL_VALUES', TypeError, 'May not write null values to stream'],
  ['ERR_STREAM_PREMATURE_CLOSE', Error, 'Premature close'],
  ['ERR_STREAM_PUSH_AFTER_EOF', Error, 'stream.push() after EOF'],
  ['ERR_STREAM_UNSHIFT_AFTER_END_EVENT', Error, 'stream.unshift() after end event'],
  ['ERR_STREAM_WRITE_AFTER_END', Error, 'write after end'],
  [
    'ERR_INVALID_RETURN_VALUE',
    TypeError,
    (wanted, name, value) =>
      `Expected ${wanted} to be returned from the "${name}" function but got ${describeType(value)}.`,
  ],
];

/** @type {Record<string, any>} */
const codes = { ...errors };
for (const [code, Base, message] of OWN) codes[code] = defineError(code, Base, message);

/** Keeps both when cleaning up after `first` fails too. @param {any} later @param {any} first */
function aggregateTwoErrors(later, first) {
  if (!later || !first || later === first) return later || first;
  if (!Array.isArray(first.errors)) {
    return Object.assign(new AggregateError([first, later], first.message), { code: first.code });
  }
  first.errors.push(later);
  return first;
}

module.exports = { AbortError: errors.AbortError, aggregateTwoErrors, codes };
