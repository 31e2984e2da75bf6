'use strict';
// Hashes, HMAC, key derivation and random values. Ciphers and public keys are not supported.

const { Hash, Hmac, createHash, createHmac, getHashes, hash } = require('./internal/crypto/hash');
const { KeyObject, createSecretKey, timingSafeEqual } = require('./internal/crypto/keys');
const random = require('./internal/crypto/random');
const { defineLazy } = require('./internal/lazy');

const UNSUPPORTED = `checkPrime checkPrimeSync createCipheriv createDecipheriv createDiffieHellman
  createDiffieHellmanGroup createECDH createPrivateKey createPublicKey createSign createVerify
  diffieHellman generateKey generateKeySync generateKeyPair generateKeyPairSync generatePrime
  generatePrimeSync getCipherInfo getDiffieHellman privateDecrypt privateEncrypt publicDecrypt
  publicEncrypt setEngine setFips sign verify X509Certificate`;

/** @type {Record<string, unknown>} */
const crypto = {
  Hash,
  Hmac,
  createHash,
  createHmac,
  getHashes,
  hash,
  ...random,
  pseudoRandomBytes: random.randomBytes,
  KeyObject,
  createSecretKey,
  timingSafeEqual,
  getCiphers: () => [],
  getCurves: () => [],
  getFips: () => 0,
  // Packages read these as they load.
  constants: {
    RSA_PKCS1_PADDING: 1,
    RSA_NO_PADDING: 3,
    RSA_PKCS1_OAEP_PADDING: 4,
    RSA_PKCS1_PSS_PADDING: 6,
    RSA_PSS_SALTLEN_DIGEST: -1,
  },
};

for (const name of ['pbkdf2', 'scrypt', 'hkdf'].flatMap((each) => [each, `${each}Sync`])) {
  defineLazy(crypto, name, () => require('./internal/crypto/derive')[name]);
}
defineLazy(crypto, 'webcrypto', () => require('./internal/crypto/web'));
defineLazy(crypto, 'subtle', () => require('./internal/crypto/web').subtle);
for (const name of UNSUPPORTED.split(/\s+/)) {
  crypto[name] = function unsupported() {
    throw require('./internal/errors').ERR_UNSUPPORTED(`crypto.${name}()`);
  };
}

module.exports = crypto;
