'use strict';

const http = require('./internal/http/agent');
const { ClientRequest, requestArguments } = require('./internal/http/request');
const { serveHttp, serverArguments, serverMembers } = require('./internal/http/server');
const { extend } = require('./internal/net/common');
const { CONTEXT_OPTIONS } = require('./internal/tls/context');
const { Server: TlsServer } = require('./internal/tls/server');
const tls = require('./tls');

/** @typedef {import('./internal/net/common').Options} Options */

/** @this {any} @param {any[]} args @returns {any} */
function Server(...args) {
  if (!(this instanceof Server)) return Reflect.construct(Server, args);
  const self = /** @type {any} */ (this);
  const [options, listener] = serverArguments(args[0], args[1]);
  TlsServer.call(self, { ALPNProtocols: ['http/1.1'], ...options });
  serveHttp(self, 'secureConnection', options, listener);
  self.on('tlsClientError', (/** @type {Error} */ error, /** @type {any} */ socket) =>
    self.emit('clientError', error, socket),
  );
}
extend(Server, TlsServer, serverMembers);

/** @type {WeakMap<object, number>} */
const identities = new WeakMap();
let lastIdentity = 0;

/** @param {any} value @returns {string} text that differs if the option does */
function keyOf(value) {
  if (Array.isArray(value)) return value.map(keyOf).join();
  if (Object(value) !== value || ArrayBuffer.isView(value)) return String(value ?? '');
  if (value.pem) return keyOf([value.pem, value.passphrase]);
  if (!identities.has(value)) identities.set(value, ++lastIdentity);
  return `#${identities.get(value)}`;
}

/** A connection is shared only by requests that would have checked it alike. */
const POOL_OPTIONS = [
  ...CONTEXT_OPTIONS,
  'secureContext',
  'rejectUnauthorized',
  'checkServerIdentity',
];

/** @this {any} @param {Options} [options] @returns {any} */
function Agent(options) {
  if (!(this instanceof Agent)) return Reflect.construct(Agent, [options]);
  http.Agent.call(this, options);
  Object.assign(this, { defaultPort: 443, protocol: 'https:' });
}
extend(Agent, http.Agent, {
  /** @param {any[]} args */
  createConnection: (...args) => tls.connect(...args.filter((each) => typeof each !== 'function')),

  /** @param {Options} [options] */
  getName(options = {}) {
    const origin = Reflect.get(http.Agent.prototype, 'getName')(options);
    const servername = options.servername === options.host ? '' : options.servername;
    return [origin, servername, ...POOL_OPTIONS.map((name) => keyOf(options[name]))].join(':');
  },
});

/** @param {any[]} args @returns {any} */
function request(...args) {
  const [options, listener] = requestArguments(args);
  options._defaultAgent = module.exports.globalAgent;
  return Reflect.construct(ClientRequest, listener ? [options, listener] : [options]);
}

module.exports = {
  Agent,
  Server,
  globalAgent: Reflect.construct(Agent, [http.GLOBAL_OPTIONS]),
  /** @param {unknown[]} args */
  createServer: (...args) => Reflect.construct(Server, args),
  request,
  /** @param {unknown[]} args */
  get: (...args) => request(...args).end(),
};
