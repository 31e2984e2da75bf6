'use strict';
// The web's ready-made transform streams.

const { TransformStream } = require('node:stream/web');
const { ERR_INVALID_ARG_VALUE } = require('../errors');

class Pair {
  #pair;
  /** @param {{readable: unknown, writable: unknown}} pair */
  constructor(pair) {
    this.#pair = pair;
  }
  get readable() {
    return this.#pair.readable;
  }
  get writable() {
    return this.#pair.writable;
  }
}

/** @param {(chunk: any, last: boolean) => {length: number}} convert */
function converting(convert) {
  /** @param {{length: number}} output @param {any} controller */
  const give = (output, controller) => output.length > 0 && controller.enqueue(output);
  return new TransformStream({
    transform: (/** @type {any} */ chunk, /** @type {any} */ out) =>
      give(convert(chunk, false), out),
    flush: (/** @type {any} */ out) => give(convert(undefined, true), out),
  });
}

class TextEncoderStream extends Pair {
  constructor() {
    const encoder = new (require('node:util').TextEncoder)();
    let held = ''; // the first half of a surrogate pair
    super(
      converting((chunk, last) => {
        const text = last ? held : `${held}${chunk}`;
        held = !last && /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : '';
        return encoder.encode(held ? text.slice(0, -1) : text);
      }),
    );
  }
  get encoding() {
    return 'utf-8';
  }
}

class TextDecoderStream extends Pair {
  #decoder;
  /** @param {string} [encoding] @param {object} [options] */
  constructor(encoding = 'utf-8', options = undefined) {
    const decoder = new (require('node:util').TextDecoder)(encoding, options);
    super(converting((chunk, last) => decoder.decode(chunk, { stream: !last })));
    this.#decoder = decoder;
  }
  get encoding() {
    return this.#decoder.encoding;
  }
  get fatal() {
    return this.#decoder.fatal;
  }
  get ignoreBOM() {
    return this.#decoder.ignoreBOM;
  }
}

/** @param {string} format @param {Record<string, string>} classes of zlib, by format */
function throughZlib(format, classes) {
  if (!Object.hasOwn(classes, format)) throw ERR_INVALID_ARG_VALUE('format', format);
  return require('node:stream').Duplex.toWeb(new (require('node:zlib')[classes[format]])());
}

class CompressionStream extends Pair {
  /** @param {string} format */
  constructor(format) {
    super(throughZlib(format, { gzip: 'Gzip', deflate: 'Deflate', 'deflate-raw': 'DeflateRaw' }));
  }
}

class DecompressionStream extends Pair {
  /** @param {string} format */
  constructor(format) {
    super(throughZlib(format, { gzip: 'Gunzip', deflate: 'Inflate', 'deflate-raw': 'InflateRaw' }));
  }
}

module.exports = { TextEncoderStream, TextDecoderStream, CompressionStream, DecompressionStream };
