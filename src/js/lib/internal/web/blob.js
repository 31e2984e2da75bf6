'use strict';
// expose: globalThis.Blob globalThis.File

const { decode, encode } = require('binding:buffer');
const { Buffer } = require('../../buffer');
const { bytesOf } = require('../buffer/bytes');
const { UTF8 } = require('../buffer/encodings');
const { validateObject } = require('../validators');
const { defineInterface, requireArguments, toUSVString } = require('./interface');

const errors = () => require('../errors');
const CHUNK = 65536;

/** @type {Map<string, Blob>} */
const objectUrls = new Map();

/** @param {unknown} type */
const cleanType = (type) => (/[^ -~]/.test(`${type}`) ? '' : `${type}`.toLowerCase());

/** @type {(value: any) => Uint8Array | undefined} a blob's own bytes, which must not be changed */
let blobBytes;

/** @param {unknown} blob @returns {Uint8Array} */
function contentsOf(blob) {
  const bytes = blobBytes(blob);
  if (!bytes) throw errors().ERR_INVALID_THIS('Blob');
  return bytes;
}

class Blob {
  /** @type {Uint8Array} */
  #bytes;
  #type;

  static {
    blobBytes = (value) => (#bytes in Object(value) ? value.#bytes : undefined);
  }

  /** @param {Iterable<unknown>} [sources] @param {{type?: string, endings?: string}} [options] */
  constructor(sources = [], options = undefined) {
    if (typeof sources !== 'object' || typeof sources?.[Symbol.iterator] !== 'function') {
      throw errors().ERR_INVALID_ARG_TYPE('sources', 'a sequence', sources);
    }
    if (options != null)
      validateObject(options, 'options', { allowArray: true, allowFunction: true });
    const { endings = 'transparent', type = '' } = options ?? {};
    if (!/^(transparent|native)$/.test(endings))
      throw errors().ERR_INVALID_ARG_VALUE('options.endings', endings);
    const fromText = (/** @type {string} */ text) =>
      encode(`${endings}` === 'native' ? text.replace(/\r\n?/g, '\n') : text, UTF8);
    this.#bytes = Buffer.concat(
      Array.from(
        sources,
        (source) => blobBytes(source) ?? bytesOf(source) ?? fromText(`${source}`),
      ),
    );
    this.#type = cleanType(type);
  }

  get size() {
    return contentsOf(this).length;
  }

  get type() {
    contentsOf(this);
    return this.#type;
  }

  /** @param {number} [start] @param {number} [end] */
  slice(start = 0, end = undefined, type = '') {
    const part = new Blob([], { type });
    part.#bytes = contentsOf(this).subarray(start, end);
    return part;
  }

  async arrayBuffer() {
    return new Uint8Array(contentsOf(this)).buffer;
  }

  async bytes() {
    return new Uint8Array(contentsOf(this));
  }

  /** @returns {Promise<string>} */
  async text() {
    return decode(contentsOf(this), 0, undefined, UTF8).replace(/^\ufeff/, '');
  }

  stream() {
    let rest = contentsOf(this);
    return new (require('node:stream/web').ReadableStream)({
      type: 'bytes',
      pull(/** @type {any} */ controller) {
        const chunk = new Uint8Array(rest.subarray(0, CHUNK));
        rest = rest.subarray(CHUNK);
        if (chunk.length > 0) return controller.enqueue(chunk);
        controller.close();
        controller.byobRequest?.respond(0);
      },
    });
  }
}

class File extends Blob {
  #name;
  #lastModified;

  /**
   * @param {Iterable<unknown>} sources
   * @param {string} name
   * @param {{type?: string, lastModified?: number}} [options]
   */
  constructor(sources, name, options = undefined) {
    requireArguments(arguments.length, 'fileBits', 'fileName');
    super(sources, options);
    const { lastModified = Date.now() } = options ?? {};
    this.#lastModified = +lastModified || 0;
    this.#name = toUSVString(name);
  }

  get name() {
    return this.#name;
  }

  get lastModified() {
    return this.#lastModified;
  }
}

defineInterface(Blob, ['size', 'type']);
defineInterface(File, ['size', 'type', 'name', 'lastModified']);

/** @param {unknown} blob @returns {string} */
function createObjectURL(blob) {
  if (!(blob instanceof Blob)) throw errors().ERR_INVALID_ARG_TYPE('obj', 'Blob', blob);
  const url = `blob:nodedata:${require('../crypto/random').randomUUID()}`;
  objectUrls.set(url, blob);
  return url;
}

module.exports = {
  Blob,
  File,
  blobBytes,
  createObjectURL,
  resolveObjectURL: (/** @type {string} */ url) => objectUrls.get(`${url}`),
  revokeObjectURL: (/** @type {string} */ url) => void objectUrls.delete(`${url}`),
};
