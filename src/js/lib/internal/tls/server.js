'use strict';
// tls.Server.

const { extend } = require('../net/common');
const net = require('../net/server');
const { validateFunction, validateNumber, validateObject } = require('../validators');
const { checkServerIdentity } = require('./certificate');
const { SecureContext } = require('./context');
const { TLSSocket } = require('./socket');

/** @typedef {import('../net/common').Options} Options */

const SETTINGS = Symbol('settings');

/** @param {[string, SecureContext][]} named @param {string} name */
const namedContext = (named, name) =>
  named.findLast(
    ([pattern]) => !checkServerIdentity(name, { subjectaltname: `DNS:${pattern}` }),
  )?.[1];

/** @this {any} @param {any} raw */
function onConnection(raw) {
  const { secureContext, named, SNICallback, handshakeTimeout } = this[SETTINGS];
  /** @param {string} name @param {Function} callback */
  const byName = (name, callback) => callback(null, namedContext(named, name));
  const socket = Reflect.construct(TLSSocket, [
    raw,
    {
      isServer: true,
      secureContext,
      requestCert: this.requestCert,
      rejectUnauthorized: this.rejectUnauthorized,
      ALPNProtocols: this.ALPNProtocols,
      SNICallback: SNICallback ?? (named.length > 0 ? byName : undefined),
      highWaterMark: this.highWaterMark,
      handshakeTimeout,
    },
  ]);
  socket.server = this;
  /** @param {Error} error */
  const failed = (error) => this.emit('tlsClientError', error, socket);
  socket.on('error', failed);
  socket.once('secure', () => {
    // As on Node, a client that breaks off does not end a server that has no error listener.
    socket.removeListener('error', failed).on('error', () => {});
    if (this.pauseOnConnect) socket.pause();
    this.emit('secureConnection', socket);
  });
}

/** @this {any} @param {any} [options] @param {Function} [listener] @returns {any} */
function Server(options, listener) {
  if (!(this instanceof Server)) return Reflect.construct(Server, [options, listener]);
  const self = /** @type {any} */ (this);
  if (typeof options === 'function') [options, listener] = [{}, options];
  options ??= {};
  validateObject(options, 'options');
  const { SNICallback, handshakeTimeout = 0 } = options;
  validateNumber(handshakeTimeout, 'options.handshakeTimeout');
  if (SNICallback) validateFunction(SNICallback, 'options.SNICallback');
  net.Server.call(self, options, onConnection);
  self[SETTINGS] = { SNICallback, handshakeTimeout, named: [] };
  self.requestCert = options.requestCert === true;
  self.rejectUnauthorized = options.rejectUnauthorized !== false;
  self.ALPNProtocols = options.ALPNProtocols;
  self.setSecureContext(options);
  if (listener) self.on('secureConnection', listener);
}

/** @type {ThisType<any> & Record<PropertyKey, any>} */
const members = {
  /** @param {Options} options */
  setSecureContext(options) {
    validateObject(options, 'options');
    this[SETTINGS].secureContext = new SecureContext({ ...options, isServer: true });
  },

  /** @param {string} name @param {Options} context */
  addContext(name, context) {
    this[SETTINGS].named.push([
      name,
      context instanceof SecureContext ? context : new SecureContext(context),
    ]);
  },

  /** @param {Error} error @param {string} event @param {any} socket */
  [Symbol.for('nodejs.rejection')](error, event, socket) {
    if (event === 'secureConnection' || event === 'connection') socket.destroy(error);
    else this.emit('error', error);
  },
};
extend(Server, net.Server, members);

module.exports = { Server };
