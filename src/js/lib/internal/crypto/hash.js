'use strict';
// Hash and Hmac. Both are streams, but few scripts use them so, and streams are slow to load. So
// the prototype joins Transform's, and an object becomes a stream, only when it is first needed.

const binding = require('binding:crypto');
const { Buffer } = require('../../buffer');
const { bytesOf } = require('../buffer/bytes');
const { findEncoding } = require('../buffer/encodings');
const { validateString, validateUint32 } = require('../validators');
const { toBytes } = require('./keys');

const errors = () => require('../errors');
const STATE = Symbol('state');

/** @param {string} code @param {string} message */
const failure = (code, message, Kind = Error) => errors().defineError(code, Kind, message)();
const finalized = () => failure('ERR_CRYPTO_HASH_FINALIZED', 'Digest already called');

/** @param {string} name @param {Uint8Array} [key] @returns {any} */
function openDigest(name, key) {
  const handle = binding.newDigest(name, key);
  if (!handle) throw failure('ERR_CRYPTO_INVALID_DIGEST', `Invalid digest: ${name}`, TypeError);
  return handle;
}

/** @param {any} bytes @param {string} [encoding] */
const encoded = (bytes, encoding) =>
  encoding && findEncoding(encoding) !== undefined ? bytes.toString(encoding) : bytes;

/** @param {any} self @returns {any} the result, which a stream may have asked for already */
function resultOf(self) {
  const state = self[STATE];
  state.result ??= state.handle.finish(Buffer.alloc(state.size));
  return state.result;
}

/** @type {Record<string, Function> & ThisType<any>} */
const shared = {
  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    if (this[STATE].result) throw finalized();
    if (typeof data !== 'string' && !ArrayBuffer.isView(data)) {
      throw errors().ERR_INVALID_ARG_TYPE(
        'data',
        ['string', 'Buffer', 'TypedArray', 'DataView'],
        data,
      );
    }
    if (typeof data !== 'string') data = bytesOf(data);
    else if (encoding && findEncoding(encoding)) data = Buffer.from(data, encoding);
    this[STATE].handle.update(data);
    return this;
  },

  /** @param {unknown} chunk @param {string} encoding @param {Function} callback */
  _transform(chunk, encoding, callback) {
    this.update(chunk, encoding);
    callback();
  },

  /** @param {Function} callback */
  _flush(callback) {
    callback(null, resultOf(this));
  },
};

/** @returns {any} */
function joinTransform() {
  const { Transform } = require('node:stream');
  Object.setPrototypeOf(shared, Transform.prototype);
  return Transform;
}

for (const name of ['_readableState', '_writableState']) {
  Object.defineProperty(shared, name, {
    /** @this {any} */
    get() {
      if (!this[STATE]) return undefined;
      this._readableState = this._writableState = undefined;
      joinTransform().call(this, this[STATE].options);
      return this[name];
    },
    set(value) {
      Object.defineProperty(this, name, {
        value,
        writable: true,
        configurable: true,
        enumerable: true,
      });
    },
  });
}

/** Stands where Transform.prototype will, and makes way for it when anything is looked up there. */
const placeholder = new Proxy(
  {},
  {
    get: (_, key, receiver) => Reflect.get(joinTransform().prototype, key, receiver),
    has: (_, key) => key in joinTransform().prototype,
    getPrototypeOf: () => joinTransform().prototype,
  },
);

/** @param {any} self @param {any} handle @param {any} options */
function start(self, handle, options, size = handle.size()) {
  return Object.defineProperty(self, STATE, {
    value: { handle, options, size, result: undefined, given: false },
  });
}

/**
 * @this {any}
 * @param {any} algorithm a name, or a Hash to copy
 * @param {{outputLength?: number}} [options]
 * @returns {any}
 */
function Hash(algorithm, options) {
  if (!algorithm?.[STATE]) validateString(algorithm, 'algorithm');
  const size = options?.outputLength;
  if (size !== undefined) validateUint32(size, 'options.outputLength');
  const handle = algorithm[STATE]?.handle.copy() ?? binding.newDigest(algorithm);
  if (!handle) throw new Error('Digest method not supported');
  if (size !== undefined && size !== handle.size() && !handle.extendable()) {
    throw failure(
      'ERR_OSSL_EVP_NOT_XOF_OR_INVALID_LENGTH',
      `${algorithm} cannot give ${size} bytes`,
    );
  }
  return start(new.target ? this : Object.create(Hash.prototype), handle, options, size);
}

/** @this {any} @param {string} [encoding] */
Hash.prototype.digest = function digest(encoding) {
  if (this[STATE].given) throw finalized();
  this[STATE].given = true;
  return encoded(resultOf(this), encoding);
};

/** @this {any} @param {{outputLength?: number}} [options] */
Hash.prototype.copy = function copy(options) {
  if (this[STATE].result) throw finalized();
  return createHash(this, options);
};

/**
 * @this {any}
 * @param {string} algorithm
 * @param {unknown} key
 * @param {{encoding?: string}} [options]
 * @returns {any}
 */
function Hmac(algorithm, key, options) {
  validateString(algorithm, 'hmac');
  const handle = openDigest(algorithm, toBytes(key, 'key', options?.encoding));
  return start(new.target ? this : Object.create(Hmac.prototype), handle, options);
}

/** @this {any} @param {string} [encoding] */
Hmac.prototype.digest = function digest(encoding) {
  const bytes = this[STATE].given ? Buffer.alloc(0) : resultOf(this);
  this[STATE].given = true;
  return encoded(bytes, encoding);
};

// Known to the prototype, so that asking any object for its state does not load streams.
Object.defineProperty(shared, STATE, { value: undefined });
Object.setPrototypeOf(shared, placeholder);
for (const { prototype } of [Hash, Hmac]) Object.setPrototypeOf(prototype, shared);

/** @param {unknown} algorithm @param {object} [options] @returns {any} */
const createHash = (algorithm, options) => Reflect.construct(Hash, [algorithm, options]);

/** @param {string} algorithm @param {unknown} key @param {object} [options] @returns {any} */
const createHmac = (algorithm, key, options) => Reflect.construct(Hmac, [algorithm, key, options]);

/** @param {string} algorithm @param {unknown} data */
function hash(algorithm, data, encoding = 'hex') {
  validateString(encoding, 'outputEncoding');
  if (encoding !== 'buffer' && findEncoding(encoding) === undefined)
    throw errors().ERR_INVALID_ARG_VALUE('outputEncoding', encoding);
  return createHash(algorithm).update(data).digest(encoding);
}

/** @returns {string[]} */
const getHashes = () => binding.hashNames().sort();

module.exports = { Hash, Hmac, createHash, createHmac, hash, getHashes, openDigest };
