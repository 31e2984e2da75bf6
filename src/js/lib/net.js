'use strict';

const { defineLazy } = require('./internal/lazy');
const { channel, isIP, normalizeArguments } = require('./internal/net/common');
const { Socket } = require('./internal/net/socket');
const { validateBoolean } = require('./internal/validators');

const connecting = () => require('./internal/net/connect');
const servers = () => require('./internal/net/server');

let warnOfSimultaneousAccepts = () => {
  const message = 'net._setSimultaneousAccepts() is deprecated and will be removed.';
  process.emitWarning(message, 'DeprecationWarning', 'DEP0121');
  warnOfSimultaneousAccepts = () => {};
};

/** @param {any[]} args */
function connect(...args) {
  const normalized = normalizeArguments(args);
  const [options] = normalized;
  const socket = Reflect.construct(Socket, [options]);
  channel('net.client.socket').publish({ socket });
  if (options.timeout) socket.setTimeout(options.timeout);
  return socket.connect(normalized);
}

module.exports = {
  Socket,
  Stream: Socket,
  connect,
  createConnection: connect,
  /** @param {unknown[]} args */
  createServer: (...args) => Reflect.construct(servers().Server, args),
  isIP,
  isIPv4: (/** @type {unknown} */ text) => isIP(text) === 4,
  isIPv6: (/** @type {unknown} */ text) => isIP(text) === 6,
  getDefaultAutoSelectFamily: () => connecting().defaults.autoSelectFamily,
  /** @param {boolean} value */
  setDefaultAutoSelectFamily(value) {
    validateBoolean(value, 'value');
    connecting().defaults.autoSelectFamily = value;
  },
  getDefaultAutoSelectFamilyAttemptTimeout: () => connecting().defaults.attemptTimeout,
  /** @param {number} value */
  setDefaultAutoSelectFamilyAttemptTimeout(value) {
    connecting().defaults.attemptTimeout = connecting().readAttemptTimeout(value, 'value');
  },
  _normalizeArgs: normalizeArguments,
  /** It only ever meant something on Windows. */
  _setSimultaneousAccepts: () => warnOfSimultaneousAccepts(),
};
defineLazy(module.exports, 'Server', () => servers().Server);
defineLazy(module.exports, 'BlockList', () => require('./internal/net/block-list').BlockList);
defineLazy(
  module.exports,
  'SocketAddress',
  () => require('./internal/net/block-list').SocketAddress,
);
