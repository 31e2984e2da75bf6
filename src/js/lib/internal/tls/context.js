'use strict';
// SecureContext: certificates, keys and protocol versions.

const binding = require('binding:tls');
const { Buffer } = require('../../buffer');
const { defineError, ERR_INVALID_ARG_TYPE, ERR_UNSUPPORTED } = require('../errors');
const { refuseOptions } = require('../net/common');
const { validateString } = require('../validators');
const { extraAuthorities } = require('./authorities');

/** @typedef {import('../net/common').Options} Options */

const ERR_TLS_INVALID_PROTOCOL_VERSION = defineError(
  'ERR_TLS_INVALID_PROTOCOL_VERSION',
  TypeError,
  (version, end) => `${JSON.stringify(version)} is not a valid ${end} TLS protocol version`,
);

/** @type {Record<string, number>} An older minimum is met by the oldest that we speak. */
const VERSIONS = { TLSv1: 0x301, 'TLSv1.1': 0x302, 'TLSv1.2': 0x303, 'TLSv1.3': 0x304 };
const OLDEST = VERSIONS['TLSv1.2'];
const MISSING = `pfx crl dhparam ecdhCurve sigalgs secureOptions ticketKeys privateKeyEngine
  clientCertEngine pskCallback ALPNCallback requestOCSP enableTrace`.split(/\s+/);
const IGNORED = ['session', 'sessionTimeout', 'minDHSize', 'allowPartialTrustChain'];
/** The options that make one context differ from another. */
const CONTEXT_OPTIONS = [
  'ca',
  'cert',
  'key',
  'passphrase',
  'ciphers',
  'minVersion',
  'maxVersion',
  'secureProtocol',
];

/** @param {any} value @param {string} name @returns {string | undefined} */
function toPem(value, name) {
  if (!value) return undefined;
  if (typeof value === 'string') return value;
  if (Array.isArray(value)) return value.map((each) => toPem(each, name)).join('\n');
  if (ArrayBuffer.isView(value))
    return Buffer.from(value.buffer, value.byteOffset, value.byteLength).toString();
  throw ERR_INVALID_ARG_TYPE(
    `options.${name}`,
    ['string', 'Buffer', 'TypedArray', 'DataView'],
    value,
  );
}

/** @param {Options} options @returns {number[]} the lowest and the highest version */
function versionRange({ secureProtocol, minVersion, maxVersion }) {
  const { DEFAULT_MIN_VERSION, DEFAULT_MAX_VERSION } = require('../../tls');
  if (/^TLSv1_2(_client|_server)?_method$/.test(secureProtocol)) return [OLDEST, OLDEST];
  if (secureProtocol && !/^(TLS|SSLv23)(_client|_server)?_method$/.test(secureProtocol)) {
    throw ERR_UNSUPPORTED(`the secureProtocol ${secureProtocol}`);
  }
  const min = VERSIONS[minVersion ?? DEFAULT_MIN_VERSION];
  const max = VERSIONS[maxVersion ?? DEFAULT_MAX_VERSION];
  if (!min) throw ERR_TLS_INVALID_PROTOCOL_VERSION(minVersion, 'minimum');
  if (!max) throw ERR_TLS_INVALID_PROTOCOL_VERSION(maxVersion, 'maximum');
  if (max < OLDEST) throw ERR_UNSUPPORTED(`the maxVersion ${maxVersion}`);
  return [Math.max(min, OLDEST), max];
}

/** @param {Options} options */
function warnOfIgnored(options) {
  const given = IGNORED.filter((name) => options[name]);
  if (options.honorCipherOrder === false && options.isServer) given.push('honorCipherOrder');
  if (!options.ciphers && 'DEFAULT_CIPHERS' in require('../../tls')) given.push('DEFAULT_CIPHERS');
  for (const name of given) require('../warnings').warnIgnored(`the TLS option ${name}`);
}

class SecureContext {
  /** @param {Options} [options] */
  constructor(options = {}) {
    refuseOptions(options, MISSING, 'TLS');
    warnOfIgnored(options);
    const keys = [options.key ?? []].flat();
    if (keys.length > 1) throw ERR_UNSUPPORTED('several keys in one TLS context');
    const passphrase = keys[0]?.passphrase ?? options.passphrase ?? undefined;
    validateString(passphrase ?? '', 'options.passphrase');
    validateString(options.ciphers ?? '', 'options.ciphers');
    const ca = toPem(options.ca, 'ca');
    const extra = ca === undefined && !options.isServer ? extraAuthorities() : undefined;
    this.context = binding.newContext(
      toPem(options.cert, 'cert'),
      toPem(keys[0]?.pem ?? keys[0], 'key'),
      passphrase,
      ca ?? extra,
      options.ciphers || undefined,
      ...versionRange(options),
      extra !== undefined,
    );
  }
}

/** @type {Map<string, SecureContext>} by their range of versions */
const plainContexts = new Map();

/** Clients without settings of their own share a context, which is costly to make. @param {Options} options */
function contextFor(options) {
  if (options.isServer || [...CONTEXT_OPTIONS, ...MISSING].some((name) => options[name])) {
    return new SecureContext(options);
  }
  warnOfIgnored(options);
  const key = versionRange(options).join();
  if (!plainContexts.has(key)) plainContexts.set(key, new SecureContext());
  return plainContexts.get(key);
}

/** @param {any} protocols an array, or ALPN's own form @returns {string | undefined} a list with commas */
function protocolList(protocols) {
  if (!ArrayBuffer.isView(protocols)) return protocols?.map(String).join(',');
  const bytes = Buffer.from(protocols.buffer, protocols.byteOffset, protocols.byteLength);
  const names = [];
  for (let i = 0; i < bytes.length; i += bytes[i] + 1)
    names.push(bytes.toString('latin1', i + 1, i + 1 + bytes[i]));
  return names.join(',');
}

module.exports = { CONTEXT_OPTIONS, SecureContext, contextFor, protocolList };
