'use strict';
// expose: globalThis.Blob globalThis.File

const { decode, encode } = require('binding:buffer');
const { Buffer, kMaxLength } = require('../../buffer');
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

/** Bytes that never change. Blobs share them, and they are put together only when first read. */
class Contents {
  /** @param {(Contents | Uint8Array)[]} parts */
  constructor(parts) {
    let length = 0;
    for (let i = 0; i < parts.length; i++) length += parts[i].length;
    if (length > kMaxLength) throw errors().ERR_OUT_OF_RANGE('size', `<= ${kMaxLength}`, length);
    this.parts = parts;
    /** @type {number} */
    this.length = length;
  }

  /** @returns {Uint8Array} */
  bytes() {
    const first = this.parts[0];
    if (this.parts.length === 1 && !(first instanceof Contents)) return first;
    const pieces = [];
    // A blob that grew by one chunk at a time is nested too deep to recurse.
    for (const waiting = this.parts.toReversed(); waiting.length > 0; ) {
      const part = /** @type {Contents | Uint8Array} */ (waiting.pop());
      if (!(part instanceof Contents)) pieces.push(part);
      else for (let i = part.parts.length - 1; i >= 0; i--) waiting.push(part.parts[i]);
    }
    const whole = pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
    this.parts = [whole];
    return whole;
  }
}

/** @type {(value: any) => Contents | undefined} */
let blobContents;

/** @param {unknown} value @returns {Uint8Array | undefined} a blob's bytes, which must not change */
const blobBytes = (value) => blobContents(value)?.bytes();

/** @param {unknown} blob @returns {Contents} */
function contentsOf(blob) {
  const contents = blobContents(blob);
  if (!contents) throw errors().ERR_INVALID_THIS('Blob');
  return contents;
}

class Blob {
  /** @type {Contents} */
  #contents;
  #type;

  static {
    blobContents = (value) => (#contents in Object(value) ? value.#contents : undefined);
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
    const parts = Array.from(
      sources,
      (source) => blobContents(source) ?? bytesOf(source) ?? fromText(`${source}`),
    );
    // The caller may change its own bytes later.
    this.#contents = new Contents(
      parts.some((part) => part instanceof Contents)
        ? parts
            .filter((part) => part.length > 0)
            .map((part) => (part instanceof Contents ? part : Buffer.from(part)))
        : [Buffer.concat(/** @type {Uint8Array[]} */ (parts))],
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
    part.#contents = new Contents([contentsOf(this).bytes().subarray(start, end)]);
    return part;
  }

  async arrayBuffer() {
    return new Uint8Array(contentsOf(this).bytes()).buffer;
  }

  async bytes() {
    return new Uint8Array(contentsOf(this).bytes());
  }

  /** @returns {Promise<string>} */
  async text() {
    return decode(contentsOf(this).bytes(), 0, undefined, UTF8).replace(/^\ufeff/, '');
  }

  stream() {
    let rest = contentsOf(this).bytes();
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
