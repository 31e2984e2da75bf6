'use strict';
// expose: globalThis.TextEncoder globalThis.TextDecoder

const binding = require('binding:buffer');
const { bytesOf, isUint8Array } = require('../buffer/bytes');
const { LATIN1, UTF8, UTF16LE, unfinishedBytes } = require('../buffer/encodings');
const { validateObject, validateString } = require('../validators');
const { defineInterface } = require('./interface');

const errors = () => require('../errors');
const NOTHING = new Uint8Array(0);

/** @type {Record<string, RegExp>} each encoding's labels */
const LABELS = {
  'utf-8': /^(utf-?8|unicode(-1-1-utf-8|11utf8|20utf8)|x-unicode20utf8)$/,
  'utf-16le': /^(utf-16(le)?|ucs-2|unicode(feff)?|csunicode|iso-10646-ucs-2)$/,
  'utf-16be': /^(utf-16be|unicodefffe)$/,
  'windows-1252':
    /^(windows-1252|(x-)?cp1252|(us-)?ascii|l(atin)?1|iso[-_]?8859-?1|iso_8859-1:1987|iso-ir-100|cp819|ibm819|csisolatin1|ansi_x3\.4-1968)$/,
};
/** What the bytes from 0x80 to 0x9f mean in windows-1252. */
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';

class TextEncoder {
  get encoding() {
    return 'utf-8';
  }

  encode(input = '') {
    return new Uint8Array(binding.encode(`${input}`, UTF8).buffer);
  }

  /** @param {string} source @param {Uint8Array} target */
  encodeInto(source, target) {
    validateString(source, 'src');
    if (!isUint8Array(target)) throw errors().ERR_INVALID_ARG_TYPE('dest', 'Uint8Array', target);
    // Each unit takes at least a byte, so the rest of a long string need not be looked at.
    const written = binding.write(target, 0, undefined, source.slice(0, target.length + 1), UTF8);
    return { read: binding.decode(target, 0, written, UTF8).length, written };
  }
}

class TextDecoder {
  #encoding;
  #fatal;
  #ignoreBOM;
  /** @type {Uint8Array} the start of a character whose rest has not come yet */
  #held = NOTHING;
  #begun = false;

  /** @param {string} [label] @param {{fatal?: boolean, ignoreBOM?: boolean}} [options] */
  constructor(label = 'utf-8', options = undefined) {
    if (options != null)
      validateObject(options, 'options', { allowArray: true, allowFunction: true });
    const name = (/^[\t\n\f\r ]*(\S+)[\t\n\f\r ]*$/.exec(`${label}`)?.[1] ?? '').toLowerCase();
    const encoding = Object.keys(LABELS).find((each) => LABELS[each].test(name));
    if (!encoding) {
      throw errors().defineError(
        'ERR_ENCODING_NOT_SUPPORTED',
        RangeError,
        `The "${label}" encoding is not supported`,
      )();
    }
    this.#encoding = encoding;
    this.#fatal = !!options?.fatal;
    this.#ignoreBOM = !!options?.ignoreBOM;
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return this.#fatal;
  }

  get ignoreBOM() {
    return this.#ignoreBOM;
  }

  /** @param {ArrayBufferView | ArrayBufferLike} [input] @param {{stream?: boolean}} [options] */
  decode(input = NOTHING, options = undefined) {
    let bytes = bytesOf(input);
    if (!bytes)
      throw errors().ERR_INVALID_ARG_TYPE(
        'input',
        ['SharedArrayBuffer', 'ArrayBuffer', 'ArrayBufferView'],
        input,
      );
    if (options != null)
      validateObject(options, 'options', { allowArray: true, allowFunction: true });
    if (this.#encoding === 'windows-1252') {
      const text = binding.decode(bytes, 0, undefined, LATIN1);
      return text.replace(
        /[\x80-\x9f]/g,
        (/** @type {string} */ each) => WINDOWS_1252[each.charCodeAt(0) - 0x80],
      );
    }
    const more = !!options?.stream;
    if (this.#held.length > 0)
      bytes = /** @type {Uint8Array} */ (require('node:buffer').Buffer.concat([this.#held, bytes]));
    const begun = this.#begun;
    this.#held = NOTHING;
    this.#begun = false;
    const text =
      this.#encoding === 'utf-8' ? this.#fromUtf8(bytes, more) : this.#fromUtf16(bytes, more);
    this.#begun = more && (begun || text !== '');
    return !begun && !this.#ignoreBOM && text[0] === '\ufeff' ? text.slice(1) : text;
  }

  #invalid() {
    const message = `The encoded data was not valid for encoding ${this.#encoding}`;
    return errors().defineError('ERR_ENCODING_INVALID_ENCODED_DATA', TypeError, message)();
  }

  /** @param {Uint8Array} bytes @param {boolean} more @returns {string} */
  #fromUtf8(bytes, more) {
    const end = bytes.length - (more ? unfinishedBytes(bytes, UTF8) : 0);
    if (this.#fatal && !binding.isUtf8(bytes.subarray(0, end))) throw this.#invalid();
    if (end < bytes.length) this.#held = new Uint8Array(bytes.subarray(end));
    return binding.decode(bytes, 0, end, UTF8);
  }

  /** @param {Uint8Array} bytes @param {boolean} more @returns {string} */
  #fromUtf16(bytes, more) {
    const units = new Uint8Array(bytes);
    if (this.#encoding === 'utf-16be') binding.swap(units, 2);
    const end = units.length - unfinishedBytes(units, UTF16LE);
    const text = binding.decode(units, 0, end, UTF16LE);
    const cut = !more && end < units.length;
    if (this.#fatal && (cut || !text.isWellFormed())) throw this.#invalid();
    if (more) this.#held = new Uint8Array(bytes.subarray(end));
    return text.toWellFormed() + (cut ? '\ufffd' : '');
  }
}

defineInterface(TextEncoder, ['encoding']);
defineInterface(TextDecoder, ['encoding', 'fatal', 'ignoreBOM']);

module.exports = { TextEncoder, TextDecoder };
