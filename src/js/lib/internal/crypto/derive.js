'use strict';
// PBKDF2, scrypt and HKDF. The forms with a callback run on the pool.

const binding = require('binding:crypto');
const { defineError, ERR_OUT_OF_RANGE } = require('../errors');
const {
  validateFunction,
  validateInt32,
  validateInteger,
  validateString,
  validateUint32,
} = require('../validators');
const { openDigest } = require('./hash');
const { toBytes } = require('./keys');

/** In the order of eddy_derivation_kind. */
const [PBKDF2, SCRYPT, HKDF] = [0, 1, 2];
const NOTHING = new Uint8Array(0);
const LONGEST_INFO = 1024;

const ERR_CRYPTO_INVALID_KEYLEN = defineError(
  'ERR_CRYPTO_INVALID_KEYLEN',
  RangeError,
  'Invalid key length',
);
const ERR_CRYPTO_INVALID_SCRYPT_PARAMS = defineError(
  'ERR_CRYPTO_INVALID_SCRYPT_PARAMS',
  RangeError,
  (why) => `Invalid scrypt params: ${why}`,
);
const ERR_CRYPTO_SCRYPT_INVALID_PARAMETER = defineError(
  'ERR_CRYPTO_SCRYPT_INVALID_PARAMETER',
  Error,
  'Invalid scrypt parameter',
);

/** @typedef {Record<string, any>} Derivation */

/** @param {Derivation} derivation @param {Function} [callback] @returns {any} */
function run(
  { kind, size, cost, blockSize, parallelism, maxMemory, secret, salt, info = NOTHING, hash = '' },
  callback,
) {
  return binding.derive(
    kind,
    size,
    cost,
    blockSize,
    parallelism,
    maxMemory,
    secret,
    salt,
    info,
    hash,
    callback,
  );
}

/** @param {Derivation} derivation @param {any} callback */
function runLater(
  derivation,
  callback,
  convert = (/** @type {Uint8Array} */ key) => /** @type {unknown} */ (key),
) {
  validateFunction(callback, 'callback');
  run(derivation, (/** @type {unknown} */ error, /** @type {Uint8Array} */ key) =>
    error ? callback(error) : callback(null, convert(key)),
  );
}

/** @param {any[]} args @returns {Derivation} */
function pbkdf2Derivation([password, salt, cost, size, hash]) {
  validateString(typeof hash === 'function' ? undefined : hash, 'digest');
  const inputs = { secret: toBytes(password, 'password'), salt: toBytes(salt, 'salt') };
  validateInt32(cost, 'iterations', 1);
  validateInt32(size, 'keylen', 0);
  openDigest(hash).close();
  return { kind: PBKDF2, ...inputs, cost, size, hash };
}

/** @param {any[]} args @returns {Derivation} */
function scryptDerivation([password, salt, size, options = {}]) {
  const inputs = { secret: toBytes(password, 'password'), salt: toBytes(salt, 'salt') };
  validateInt32(size, 'keylen', 0);
  /** @param {string} short @param {string} long @param {number} fallback @returns {number} */
  function setting(short, long, fallback) {
    const given = [short, long].filter((name) => options[name] !== undefined);
    if (given.length > 1) throw ERR_CRYPTO_SCRYPT_INVALID_PARAMETER();
    for (const name of given) validateUint32(options[name], name);
    return options[given[0]] || fallback;
  }
  const [cost, blockSize, parallelism] = [
    setting('N', 'cost', 16384),
    setting('r', 'blockSize', 8),
    setting('p', 'parallelization', 1),
  ];
  if (options.maxmem !== undefined) validateInteger(options.maxmem, 'maxmem', 0);
  const maxMemory = options.maxmem || 32 << 20;
  if (cost < 2 || (cost & (cost - 1)) !== 0)
    throw ERR_CRYPTO_INVALID_SCRYPT_PARAMS('N must be a power of two');
  if (
    128 * blockSize * (cost + 2 + parallelism) > maxMemory ||
    cost >= 2 ** (16 * blockSize) ||
    blockSize * parallelism >= 2 ** 30
  ) {
    throw ERR_CRYPTO_INVALID_SCRYPT_PARAMS('memory limit exceeded');
  }
  return { kind: SCRYPT, ...inputs, size, cost, blockSize, parallelism, maxMemory };
}

/** @param {any[]} args @returns {Derivation} */
function hkdfDerivation([hash, key, salt, context, size]) {
  validateString(hash, 'digest');
  const inputs = {
    secret: toBytes(key, 'ikm'),
    salt: toBytes(salt, 'salt'),
    info: toBytes(context, 'info'),
  };
  validateInteger(size, 'length', 0, 2 ** 31 - 1);
  if (inputs.info.length > LONGEST_INFO)
    throw ERR_OUT_OF_RANGE('info', `at most ${LONGEST_INFO} bytes`, inputs.info.length);
  if (size > 255 * openDigest(hash).size()) throw ERR_CRYPTO_INVALID_KEYLEN();
  return { kind: HKDF, ...inputs, size, hash };
}

/** @type {Record<string, (...args: any[]) => unknown>} */
module.exports = {
  pbkdf2: (...args) => runLater(pbkdf2Derivation(args), args[5]),
  pbkdf2Sync: (...args) => run(pbkdf2Derivation(args)),
  scrypt: (...args) =>
    runLater(scryptDerivation(args.slice(0, Math.max(args.length - 1, 3))), args.at(-1)),
  scryptSync: (...args) => run(scryptDerivation(args)),
  hkdf: (...args) => runLater(hkdfDerivation(args), args[5], (key) => key.buffer),
  hkdfSync: (...args) => run(hkdfDerivation(args)).buffer,
};
