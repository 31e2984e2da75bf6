'use strict';
// Buffer, and the ways to make one. Each has memory of its own: there is no shared pool.
// expose: globalThis.Buffer

const binding = require('binding:buffer');
const {
  bytesOf,
  isAnyArrayBuffer,
  isUint8Array,
  validateBytes,
} = require('./internal/buffer/bytes');
const encodings = require('./internal/buffer/encodings');
const { methods, MAX_LENGTH } = require('./internal/buffer/methods');
const { defineLazy } = require('./internal/lazy');
const { validateArray, validateInteger, validateNumber } = require('./internal/validators');

const { compare, encode, gather, utf8Length } = binding;
const { encodingNumber, findEncoding } = encodings;
const errors = () => require('./internal/errors');
const MAX_STRING_LENGTH = 536870888;

/** Makes Buffers. Buffer itself cannot be a class, as old programs call it without `new`. */
class Bytes extends Uint8Array {
  /** @param {any} [source] @param {number} [offset] @param {number} [length] */
  constructor(source, offset, length) {
    super(source, offset, length);
  }
}

/** @param {any} value @param {any} [encodingOrOffset] @param {number} [length] */
function Buffer(value, encodingOrOffset, length) {
  if (typeof value !== 'number') return from(value, encodingOrOffset, length);
  if (typeof encodingOrOffset === 'string')
    throw errors().ERR_INVALID_ARG_TYPE('string', 'string', value);
  return allocate(value);
}

/** @param {number} size @returns {any} */
function allocate(size) {
  if (typeof size !== 'number' || !(size >= 0 && size <= MAX_LENGTH)) {
    validateNumber(size, 'size', 0, MAX_LENGTH);
  }
  return binding.allocate(size);
}

/** @param {ArrayBufferLike} memory @param {any} offset @param {any} length */
function viewOf(memory, offset, length) {
  const start = +offset || 0;
  const room = memory.byteLength - start;
  if (length !== undefined) length = length > 0 ? +length : 0;
  if (room < 0 || length > room) {
    throw require('./internal/buffer/errors').ERR_BUFFER_OUT_OF_BOUNDS(
      room < 0 ? 'offset' : 'length',
    );
  }
  return new Bytes(memory, start, length);
}

/** @param {any} list */
function fromList(list) {
  if (Array.isArray(list) || ArrayBuffer.isView(list)) {
    if (!isUint8Array(list) && !(/** @type {any} */ (list).length > 0)) return new Bytes(0);
    const bytes = new Bytes(/** @type {any} */ (list).length);
    bytes.set(/** @type {any} */ (list));
    return bytes;
  }
  return typeof list.length === 'number' && list.length > 0 ? new Bytes(list) : new Bytes(0);
}

/** @param {any} value @param {any} [encodingOrOffset] @param {number} [length] @returns {any} */
function from(value, encodingOrOffset, length) {
  if (typeof value === 'string') {
    const named = typeof encodingOrOffset === 'string' && encodingOrOffset !== '';
    return encode(value, named ? encodingNumber(encodingOrOffset) : 0);
  }
  if (typeof value === 'object' && value !== null) {
    if (isAnyArrayBuffer(value)) return viewOf(value, encodingOrOffset, length);
    const inner = value.valueOf?.();
    if (
      inner !== value &&
      inner !== null &&
      (typeof inner === 'string' || typeof inner === 'object')
    ) {
      return from(inner, encodingOrOffset, length);
    }
    if (value.length !== undefined || isAnyArrayBuffer(value.buffer)) return fromList(value);
    if (value.type === 'Buffer' && Array.isArray(value.data)) return fromList(value.data);
    const text = value[Symbol.toPrimitive]?.('string');
    if (typeof text === 'string') return from(text, encodingOrOffset);
  }
  const wanted = ['string', 'Buffer', 'ArrayBuffer', 'Array', 'Array-like Object'];
  throw errors().ERR_INVALID_ARG_TYPE('first argument', wanted, value);
}

/** @param {any} value @param {string} [encoding] @returns {number} */
function byteLength(value, encoding) {
  if (typeof value !== 'string') {
    if (ArrayBuffer.isView(value) || isAnyArrayBuffer(value)) return value.byteLength;
    throw errors().ERR_INVALID_ARG_TYPE('string', ['string', 'Buffer', 'ArrayBuffer'], value);
  }
  if (!encoding) return utf8Length(value);
  switch (findEncoding(encoding)) {
    case encodings.UTF16LE:
      return value.length * 2;
    case encodings.LATIN1:
    case encodings.ASCII:
      return value.length;
    case encodings.HEX:
      return value.length >>> 1;
    case encodings.BASE64:
    case encodings.BASE64URL:
      return (
        ((value.length - Number(value.endsWith('=')) - Number(value.endsWith('=='))) * 3) >>> 2
      );
    default:
      return utf8Length(value);
  }
}

/** @param {Uint8Array[]} list @param {number} [length] */
function concat(list, length) {
  if (!Array.isArray(list)) validateArray(list, 'list');
  if (list.length === 0) return allocate(0);
  const total = gather(list, list.length);
  if (total < 0) for (const [i, item] of list.entries()) validateBytes(item, `list[${i}]`);
  if (length !== undefined) validateInteger(length, 'length', 0, MAX_LENGTH);
  const joined = allocate(length ?? total);
  gather(list, list.length, joined);
  return joined;
}

/** @param {any} value @param {string} name */
function validateTypedArray(value, name) {
  if (ArrayBuffer.isView(value) && !(value instanceof DataView)) return;
  throw errors().ERR_INVALID_ARG_TYPE(name, ['TypedArray'], value);
}

Buffer.prototype = Object.assign(Bytes.prototype, require('./internal/buffer/numbers'), methods);
Object.setPrototypeOf(Buffer, Uint8Array);
Object.defineProperty(Buffer, Symbol.species, { value: Bytes, configurable: true });
Object.defineProperties(Buffer.prototype, {
  constructor: { value: Buffer },
  parent: {
    enumerable: true,
    get() {
      return this instanceof Buffer ? /** @type {any} */ (this).buffer : undefined;
    },
  },
  offset: {
    enumerable: true,
    get() {
      return this instanceof Buffer ? /** @type {any} */ (this).byteOffset : undefined;
    },
  },
});

Buffer.poolSize = 8192;
Buffer.from = from;
Buffer.byteLength = byteLength;
Buffer.concat = concat;
Buffer.allocUnsafe = allocate;
Buffer.allocUnsafeSlow = allocate;

/** @param {number} size @param {unknown} [fill] @param {string} [encoding] */
Buffer.alloc = function alloc(size, fill, encoding) {
  const bytes = allocate(size);
  return fill === undefined || fill === 0 || size < 1
    ? bytes
    : bytes.fill(fill, 0, bytes.length, encoding);
};

/** @param {number[]} items */
Buffer.of = (...items) => fromList(items);

/** @param {any} view @param {number} [offset] @param {number} [length] in elements */
Buffer.copyBytesFrom = function copyBytesFrom(view, offset = 0, length = view?.length) {
  validateTypedArray(view, 'view');
  validateInteger(offset, 'offset', 0);
  validateInteger(length, 'length', 0);
  return fromList(bytesOf(view.subarray(offset, offset + length)));
};

/** @param {unknown} value */
Buffer.isBuffer = function isBuffer(value) {
  return value instanceof Bytes;
};

/** @param {unknown} name */
Buffer.isEncoding = function isEncoding(name) {
  return typeof name === 'string' && findEncoding(name) !== undefined;
};

/** @param {Uint8Array} first @param {Uint8Array} second @returns {number} */
Buffer.compare = function (first, second) {
  validateBytes(first, 'buf1');
  validateBytes(second, 'buf2');
  return compare(first, second);
};

/** @param {number} size */
function SlowBuffer(size) {
  return allocate(size);
}
Object.setPrototypeOf(SlowBuffer.prototype, Uint8Array.prototype);

/** @param {(bytes: Uint8Array) => boolean} test */
const checker = (test) => (/** @type {any} */ input) => {
  const bytes = input instanceof DataView ? undefined : bytesOf(input);
  if (!bytes)
    throw errors().ERR_INVALID_ARG_TYPE('input', ['ArrayBuffer', 'Buffer', 'TypedArray'], input);
  if ((input.buffer ?? input).detached)
    throw errors().ERR_INVALID_STATE('Cannot validate on a detached buffer');
  return test(bytes);
};

/** @param {Uint8Array} source @param {string} fromEncoding @param {string} toEncoding */
function transcode(source, fromEncoding, toEncoding) {
  validateBytes(source, 'source');
  const [reading = Infinity, writing = Infinity] = [fromEncoding, toEncoding].map(findEncoding);
  if (Math.max(reading, writing) > encodings.ASCII) {
    const code = 'U_ILLEGAL_ARGUMENT_ERROR';
    throw Object.assign(new Error(`Unable to transcode Buffer [${code}]`), { code, errno: 1 });
  }
  let text = binding.decode(source, 0, undefined, reading);
  if (writing === encodings.LATIN1) text = text.replace(/[\u0100-\u{10ffff}]/gu, '?');
  if (writing === encodings.ASCII) text = text.replace(/\P{ASCII}/gu, '?');
  return encode(text, writing);
}

let inspectMaxBytes = 50;

module.exports = {
  Buffer,
  SlowBuffer,
  transcode,
  isUtf8: checker(binding.isUtf8),
  isAscii: checker(binding.isAscii),
  kMaxLength: MAX_LENGTH,
  kStringMaxLength: MAX_STRING_LENGTH,
  constants: Object.freeze({ MAX_LENGTH, MAX_STRING_LENGTH }),
  get INSPECT_MAX_BYTES() {
    return inspectMaxBytes;
  },
  set INSPECT_MAX_BYTES(count) {
    validateNumber(count, 'INSPECT_MAX_BYTES', 0);
    inspectMaxBytes = count;
  },
};
for (const name of ['atob', 'btoa']) {
  defineLazy(module.exports, name, () => Reflect.get(require('./internal/web/base64'), name));
}
for (const name of ['Blob', 'File', 'resolveObjectURL']) {
  defineLazy(module.exports, name, () => Reflect.get(require('./internal/web/blob'), name));
}
