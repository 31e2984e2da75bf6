'use strict';
// TLSSocket: a socket whose handle shakes hands before any data moves.

const { newPair } = require('binding:net');
const binding = require('binding:tls');
const { Buffer } = require('../../buffer');
const { setTimeout, clearTimeout } = require('../../timers');
const { defineError } = require('../errors');
const { missingFunctions } = require('../missing');
const { errnoError, extend, resetError } = require('../net/common');
const { Socket, INNER, LONGEST_TIMEOUT, attach, markOpen } = require('../net/socket');
const { toCertificate } = require('./certificate');
const { contextFor, protocolList } = require('./context');

/** @typedef {import('../net/common').Options} Options */

const ERR_TLS_HANDSHAKE_TIMEOUT = defineError(
  'ERR_TLS_HANDSHAKE_TIMEOUT',
  Error,
  'TLS handshake timeout',
);

/** Node's, in milliseconds, which there is only for the sockets of a server. */
const HANDSHAKE_TIMEOUT = 120_000;
const OPTIONS = Symbol('options');
const SESSION = Symbol('session');
const STARTED = Symbol('started');
const ECONNRESET = -104;
/** @type {Record<string, string[]>} Node's code and message, where the peer sent no chain */
const LONE_PROBLEMS = {
  NO_CERTIFICATE: ['UNABLE_TO_GET_ISSUER_CERT', 'unable to get issuer certificate'],
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: [
    'UNABLE_TO_VERIFY_LEAF_SIGNATURE',
    'unable to verify the first certificate',
  ],
};

/** @param {any} socket @param {number} errno @param {string} [message] @returns {Error} */
function handshakeError(socket, errno, message = '') {
  if (errno === ECONNRESET) {
    const { isServer, path, host, port, localAddress } = socket[OPTIONS];
    if (isServer) return resetError('socket hang up');
    const early = 'Client network socket disconnected before secure TLS connection was established';
    return Object.assign(resetError(early), { path, host, port, localAddress });
  }
  return errnoError(errno, 'handshake', message);
}

/** @param {any} socket @returns {any} what lets the script pick a context, if it wants to */
function chooserFor(socket) {
  const { SNICallback } = socket[OPTIONS];
  if (!SNICallback) return undefined;
  const chooser = binding.newChooser((/** @type {Error} */ closed, /** @type {string} */ name) => {
    if (closed) return;
    socket.servername = name;
    SNICallback.call(socket, name, (/** @type {Error} */ error, /** @type {any} */ chosen) => {
      if (error) socket.destroy(error);
      else if (!socket.destroyed) chooser.answer(chosen?.context ?? chosen ?? undefined);
    });
  });
  socket.once('close', () => chooser.close());
  return chooser;
}

/** A client learns of any problem and judges it itself, as scripts may check names their own way. @param {Options} options */
function verifyMode({ isServer, requestCert, rejectUnauthorized }) {
  if (isServer && !requestCert) return binding.VERIFY_DEFAULT;
  return isServer && rejectUnauthorized ? binding.VERIFY_PEER : binding.REPORT_ONLY;
}

/** @param {any} socket @returns {Error | undefined} why the peer's certificate is not good */
function peerProblem(socket) {
  const { isServer, checkServerIdentity, servername, host } = socket[OPTIONS];
  const error = socket._chainError();
  if (error || isServer) return error;
  return checkServerIdentity?.(servername || host || 'localhost', socket.getPeerCertificate(true));
}

/** @param {any} socket */
function finishHandshake(socket) {
  const { isServer, requestCert, rejectUnauthorized } = socket[OPTIONS];
  const session = (socket[SESSION] = binding.describe(socket._handle));
  socket.alpnProtocol = session.protocol ?? false;
  socket.servername = session.serverName ?? false;
  socket.secureConnecting = false;
  if (!isServer || requestCert) {
    /** @type {any} */
    const problem = peerProblem(socket);
    socket.authorized = !problem;
    socket.authorizationError = problem ? (problem.code ?? problem.message) : null;
    if (problem && rejectUnauthorized) return void socket.destroy(problem);
  }
  // The listeners' own writes go out at once. Held ones wait, as a listener may turn the peer down.
  socket[INNER].open = !socket.destroyed;
  if (!isServer) socket.emit('secureConnect');
  socket.emit('secure');
  if (!socket[INNER].open) return; // destroyed, or taken over by another TLS socket
  markOpen(socket);
  socket.read(0);
}

/** @param {any} socket */
function shakeHands(socket) {
  const options = socket[OPTIONS];
  const handle = socket._handle;
  const inner = socket[INNER];
  inner.local ??= handle.localAddress();
  inner.peer ??= handle.peerAddress();
  const giveUp = () => socket.destroy(ERR_TLS_HANDSHAKE_TIMEOUT());
  const limit = Math.min(options.handshakeTimeout || HANDSHAKE_TIMEOUT, LONGEST_TIMEOUT);
  const timer = setTimeout(giveUp, limit).unref();
  socket.once('close', () => clearTimeout(timer));
  /** @param {number} errno @param {string} [message] */
  handle.onopen = (errno, message) => {
    clearTimeout(timer);
    if (errno) socket.destroy(handshakeError(socket, errno, message));
    else finishHandshake(socket);
  };
  const errno = binding.secure(
    handle,
    options.isServer,
    options.secureContext.context,
    verifyMode(options),
    options.servername || undefined,
    protocolList(options.ALPNProtocols),
    chooserFor(socket),
  );
  if (errno < 0) handle.onopen(errno);
  else if (!inner.referenced) warnIfHeldUp(socket);
}

/** Most handshakes end too soon for it to matter. @param {any} socket that is unreferenced */
function warnIfHeldUp(socket) {
  const check = () => {
    if (socket._handle && !socket[SESSION] && !socket[INNER].referenced)
      require('../warnings').warnIgnored('unref() until a TLS handshake has ended');
  };
  require('../../timers').setTimeout(check, 1000).unref();
}

/** Moves the handle of a connected net.Socket, and what it has read ahead, to `socket`. @param {any} socket @param {any} raw */
function takeOver(socket, raw) {
  const handle = raw._handle;
  if (!handle || socket.destroyed) return;
  const unread = raw.readableLength > 0 ? Buffer.concat([...raw.readableBuffer]) : undefined;
  const inner = raw[INNER];
  inner.local ??= handle.localAddress();
  inner.peer ??= handle.peerAddress();
  inner.open = false;
  socket[INNER].referenced &&= inner.referenced;
  raw._handle = null;
  raw.setTimeout(0);
  attach(socket, handle);
  if (unread) handle.pushBack(unread);
  handle._parentWrap = raw; // http2-wrapper, and so got, looks here as it loads
  if (socket[STARTED]) shakeHands(socket);
}

/** Gives any other duplex stream a handle, through a pair of sockets. @param {any} duplex */
function bridge(duplex) {
  const [near, far] = newPair().map((/** @type {object} */ handle) =>
    Reflect.construct(Socket, [{ handle, allowHalfOpen: true }]).unref(),
  );
  far.on('error', () => duplex.destroy()).on('close', () => duplex.end());
  duplex.on('close', () => far.destroySoon());
  duplex.pipe(far).pipe(duplex);
  return near;
}

/** @param {any} socket @param {any} lower */
function wrap(socket, lower) {
  const raw = lower instanceof Socket ? lower : bridge(lower);
  socket._parent = lower;
  lower.on('error', (/** @type {Error} */ error) => socket.destroy(error));
  raw.on('close', () => socket.destroy());
  socket.on('close', () => raw.destroy());
  const start = () =>
    raw.writableLength > 0 ? raw.write('', () => takeOver(socket, raw)) : takeOver(socket, raw);
  if (raw.destroyed)
    return void process.nextTick(() => socket.destroy(handshakeError(socket, ECONNRESET)));
  if (raw[INNER].open) return void start();
  socket.connecting = true;
  raw.once(raw.encrypted ? 'secure' : 'connect', () =>
    process.nextTick(() => {
      socket.connecting = false;
      start();
      socket.emit('connect');
    }),
  );
}

/** @this {any} @param {any} [lower] @param {Options} [given] @returns {any} */
function TLSSocket(lower, given) {
  if (!(this instanceof TLSSocket)) return Reflect.construct(TLSSocket, [lower, given]);
  const self = /** @type {any} */ (this);
  const options = (self[OPTIONS] = { ...given });
  options.secureContext ??= contextFor(options);
  const { highWaterMark, onread, signal, noDelay, keepAlive, keepAliveInitialDelay } = options;
  const allowHalfOpen = lower ? lower.allowHalfOpen : options.allowHalfOpen;
  Socket.call(self, {
    allowHalfOpen,
    highWaterMark,
    onread,
    signal,
    noDelay,
    keepAlive,
    keepAliveInitialDelay,
  });
  self.encrypted = self.secureConnecting = true;
  self.authorized = false;
  self.authorizationError = self.alpnProtocol = self.servername = null;
  self[STARTED] = !lower || Boolean(options.isServer);
  if (lower) wrap(self, lower);
}

const MISSING = `renegotiate exportKeyingMaterial getCertificate getX509Certificate getFinished
  getPeerFinished getPeerX509Certificate getSharedSigalgs getEphemeralKeyInfo setMaxSendFragment
  setSession enableTrace`;

/** @type {ThisType<any> & Record<PropertyKey, any>} */
const members = {
  /** As on Node, a client over another stream waits for this, or for its first write. */
  _start() {
    if (this[STARTED]) return;
    this[STARTED] = true;
    if (this._handle) shakeHands(this);
  },

  _connected() {
    this.emit('connect');
    if (!this.destroyed) shakeHands(this);
  },

  /** As on Node, a peer that closes without TLS's own message has simply ended. @param {number} errno @param {string} message */
  _inputError(errno, message) {
    if (errno !== ECONNRESET) return errnoError(errno, 'read', message);
    return message.includes('cut short') ? null : errnoError(errno, 'read');
  },

  _chainError() {
    const { problem, problemText } = this[SESSION];
    if (!problem || problem === 'HOSTNAME_MISMATCH') return undefined;
    const alone = !binding.peerCertificate(this._handle, 1);
    const [code, message] = (alone && LONE_PROBLEMS[problem]) || [problem, problemText];
    return Object.assign(new Error(message), { code });
  },

  getPeerCertificate(detailed = false) {
    if (!this._handle) return null;
    /** @type {Record<string, any>[]} */
    const chain = [];
    for (let found; (found = binding.peerCertificate(this._handle, chain.length));) {
      const certificate = toCertificate(found);
      if (!detailed) return certificate;
      if (chain.length > 0) chain[chain.length - 1].issuerCertificate = certificate;
      if (found.subject === found.issuer) certificate.issuerCertificate = certificate;
      chain.push(certificate);
    }
    return chain[0] ?? {};
  },

  unref() {
    if (this._handle && !this[SESSION] && this[INNER].referenced) warnIfHeldUp(this);
    return Socket.prototype.unref.call(this);
  },

  getProtocol() {
    return this._handle ? (this[SESSION]?.version ?? 'unknown') : null;
  },

  getCipher() {
    const session = this[SESSION];
    if (!this._handle || !session) return null;
    const { cipher: name, version } = session;
    return { name, standardName: version === 'TLSv1.3' ? name : undefined, version };
  },

  /** @param {string} name */
  setServername(name) {
    this[OPTIONS].servername = name;
  },

  // A client never resumes a session, and no socket renegotiates.
  getSession: () => undefined,
  getTLSTicket: () => undefined,
  isSessionReused: () => false,
  disableRenegotiation() {},
};
Object.assign(members, missingFunctions('tlsSocket', MISSING));
extend(TLSSocket, Socket, members);

module.exports = { TLSSocket };
