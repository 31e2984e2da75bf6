'use strict';
// The client's and the server's halves each load on first use.

const fields = require('./internal/http/fields');
const { defineLazy } = require('./internal/lazy');
const { validateInteger } = require('./internal/validators');

const METHODS = `ACL BIND CHECKOUT CONNECT COPY DELETE GET HEAD LINK LOCK M-SEARCH MERGE MKACTIVITY
  MKCALENDAR MKCOL MOVE NOTIFY OPTIONS PATCH POST PROPFIND PROPPATCH PURGE PUT QUERY REBIND REPORT
  SEARCH SOURCE SUBSCRIBE TRACE UNBIND UNLINK UNLOCK UNSUBSCRIBE`.split(/\s+/);

const agents = () => require('./internal/http/agent');
const requests = () => require('./internal/http/request');
const servers = () => require('./internal/http/server');

/** @param {unknown[]} args @returns {any} */
const request = (...args) => Reflect.construct(requests().ClientRequest, args);

module.exports = {
  METHODS,
  STATUS_CODES: fields.STATUS_CODES,
  maxHeaderSize: fields.MAX_HEADER_SIZE,
  validateHeaderName: fields.validateHeaderName,
  validateHeaderValue: fields.validateHeaderValue,
  /** @param {unknown[]} args */
  createServer: (...args) => Reflect.construct(servers().Server, args),
  request,
  /** @param {unknown[]} args */
  get: (...args) => request(...args).end(),
  /** No parser is kept idle, so any limit holds. @param {number} max */
  setMaxIdleHTTPParsers: (max) => validateInteger(max, 'max', 1),
};

for (const [name, compute] of Object.entries({
  Agent: () => agents().Agent,
  ClientRequest: () => requests().ClientRequest,
  IncomingMessage: () => require('./internal/http/incoming').IncomingMessage,
  OutgoingMessage: () => require('./internal/http/outgoing').OutgoingMessage,
  Server: () => servers().Server,
  ServerResponse: () => require('./internal/http/response').ServerResponse,
  globalAgent: () => Reflect.construct(agents().Agent, [agents().GLOBAL_OPTIONS]),
})) {
  defineLazy(module.exports, name, compute);
}
