'use strict';
// Packages require this just in case, so OpenSSL loads only when something in it is used.

const { ERR_UNSUPPORTED } = require('./internal/errors');
const { defineLazy } = require('./internal/lazy');
const { normalizeArguments } = require('./internal/net/common');
const { trustsAnyone } = require('./internal/tls/authorities');
const { validateFunction } = require('./internal/validators');

/** @typedef {import('./internal/net/common').Options} Options */

const contexts = () => require('./internal/tls/context');
const servers = () => require('./internal/tls/server');
const sockets = () => require('./internal/tls/socket');

/** @param {any[]} args */
function connect(...args) {
  const [address, listener] = normalizeArguments(args);
  const more = args.slice(1, 3).find((each) => typeof each === 'object');
  /** @type {Options} */
  const options = { ...address, ...more, isServer: false };
  options.checkServerIdentity ??= module.exports.checkServerIdentity;
  validateFunction(options.checkServerIdentity, 'options.checkServerIdentity');
  options.rejectUnauthorized ??= !trustsAnyone();
  options.rejectUnauthorized = options.rejectUnauthorized !== false;
  options.host ||= options.socket?._host ?? undefined;
  const socket = Reflect.construct(sockets().TLSSocket, [options.socket, options]);
  if (listener) socket.once('secureConnect', listener);
  socket._start();
  if (options.socket) return socket;
  if (options.timeout) socket.setTimeout(options.timeout);
  return socket.connect(options);
}

module.exports = {
  DEFAULT_MIN_VERSION: 'TLSv1.2',
  DEFAULT_MAX_VERSION: 'TLSv1.3',
  connect,
  /** @param {unknown[]} args */
  createServer: (...args) => Reflect.construct(servers().Server, args),
  /** @param {Options} [options] */
  createSecureContext: (options) => new (contexts().SecureContext)(options ?? {}),
  checkServerIdentity: require('./internal/tls/certificate').checkServerIdentity,
  ...require('./internal/missing').missingFunctions('tls', 'getCiphers createSecurePair'),
};
defineLazy(module.exports, 'SecureContext', () => contexts().SecureContext);
defineLazy(module.exports, 'Server', () => servers().Server);
defineLazy(module.exports, 'TLSSocket', () => sockets().TLSSocket);
Object.defineProperty(module.exports, 'rootCertificates', {
  /** @returns {string[]} */
  get() {
    throw ERR_UNSUPPORTED("tls.rootCertificates; clients trust the system's authorities");
  },
});
