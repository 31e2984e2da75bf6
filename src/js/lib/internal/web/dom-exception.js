'use strict';
// expose: globalThis.DOMException

const { defineInterface } = require('./interface');

/** Each legacy code's error name and constant, from 1. */
const CODES = [
  ['IndexSize', 'INDEX_SIZE'],
  ['DOMStringSize', 'DOMSTRING_SIZE'],
  ['HierarchyRequest', 'HIERARCHY_REQUEST'],
  ['WrongDocument', 'WRONG_DOCUMENT'],
  ['InvalidCharacter', 'INVALID_CHARACTER'],
  ['NoDataAllowed', 'NO_DATA_ALLOWED'],
  ['NoModificationAllowed', 'NO_MODIFICATION_ALLOWED'],
  ['NotFound', 'NOT_FOUND'],
  ['NotSupported', 'NOT_SUPPORTED'],
  ['InUseAttribute', 'INUSE_ATTRIBUTE'],
  ['InvalidState', 'INVALID_STATE'],
  ['Syntax', 'SYNTAX'],
  ['InvalidModification', 'INVALID_MODIFICATION'],
  ['Namespace', 'NAMESPACE'],
  ['InvalidAccess', 'INVALID_ACCESS'],
  ['Validation', 'VALIDATION'],
  ['TypeMismatch', 'TYPE_MISMATCH'],
  ['Security', 'SECURITY'],
  ['Network', 'NETWORK'],
  ['Abort', 'ABORT'],
  ['URLMismatch', 'URL_MISMATCH'],
  ['QuotaExceeded', 'QUOTA_EXCEEDED'],
  ['Timeout', 'TIMEOUT'],
  ['InvalidNodeType', 'INVALID_NODE_TYPE'],
  ['DataClone', 'DATA_CLONE'],
];

class DOMException extends Error {
  #message;
  #name;

  /** @param {string} [message] @param {string | {name?: string, cause?: unknown}} [options] */
  constructor(message = '', options = 'Error') {
    const detailed = typeof options === 'object' && options !== null;
    super(undefined, detailed ? options : undefined);
    this.#message = `${message}`;
    this.#name = `${detailed ? (options.name ?? 'Error') : options}`;
    Error.captureStackTrace(this, new.target);
  }

  // While Error's constructor writes the first stack, the fields are not there yet.
  get name() {
    return #name in this ? this.#name : 'Error';
  }

  get message() {
    return #message in this ? this.#message : '';
  }

  get code() {
    return CODES.findIndex(([name]) => `${name}Error` === this.#name) + 1;
  }
}

defineInterface(DOMException);
CODES.forEach(([, name], i) => {
  for (const owner of [DOMException, DOMException.prototype]) {
    Object.defineProperty(owner, `${name}_ERR`, { value: i + 1, enumerable: true });
  }
});

module.exports = { DOMException };
