'use strict';
// Agent: a pool of connections for each origin, with a queue for the requests that must wait.

const EventEmitter = require('../../events');
const net = require('../../net');
const { getFrame, runInFrame } = require('../async-frame');
const { extend } = require('../net/common');
const { validateNumber, validateOneOf } = require('../validators');

/** @typedef {import('../net/common').Options} Options */
/** @typedef {Record<string, any[]>} Lists by the name of an origin */

/** What a queued request needs in order to open a connection later. */
const WAITING = Symbol('waiting');

/** @param {Lists} lists @param {string} name @param {unknown} item */
const addTo = (lists, name, item) => (lists[name] ??= []).push(item);

/** @param {Lists} lists @param {string} name @param {unknown} item @returns {boolean} */
function removeFrom(lists, name, item) {
  const index = lists[name]?.indexOf(item) ?? -1;
  if (index < 0) return false;
  lists[name].splice(index, 1);
  if (lists[name].length === 0) delete lists[name];
  return true;
}

/** @param {Lists} lists @param {string} name */
function takeFrom(lists, name, index = 0) {
  const item = lists[name]?.at(index);
  removeFrom(lists, name, item);
  return item;
}

/** @param {any} agent @param {string} name */
const countFor = (agent, name) =>
  (agent.sockets[name]?.length ?? 0) + (agent.freeSockets[name]?.length ?? 0);

/** An idle connection has nobody to tell of an error, and is owed no bytes. @this {any} */
function dropIdle() {
  this.destroy();
}

/** @param {any} agent @param {any} request @param {any} socket */
function assign(agent, request, socket) {
  request.onSocket(socket);
  const timeout = request.timeout;
  if (timeout !== undefined && timeout !== (agent.options.timeout || 0)) socket.setTimeout(timeout);
}

/** @param {any} agent @param {any} request @param {Options} options */
function open(agent, request, options) {
  agent.createSocket(request, options, (/** @type {Error} */ error, /** @type {any} */ socket) =>
    error ? request.onSocket(socket, error) : assign(agent, request, socket),
  );
}

/** Opens a connection for a queued request, if the limits now allow one. @param {any} agent */
function serveQueue(agent) {
  const name = Object.keys(agent.requests).find((each) => countFor(agent, each) < agent.maxSockets);
  if (name === undefined || agent.totalSocketCount >= agent.maxTotalSockets) return;
  const request = takeFrom(agent.requests, name);
  const { options, frame } = request[WAITING];
  runInFrame(frame, open, undefined, [agent, request, options]);
}

/** @this {any} @param {any} socket @param {Options} options */
function onFree(socket, options) {
  if (!socket.writable) return void socket.destroy();
  const name = this.getName(options);
  const next = takeFrom(this.requests, name);
  if (next) {
    next.reusedSocket = true;
    return assign(this, next, socket);
  }
  const worthKeeping =
    this.keepAlive &&
    socket._httpMessage?.shouldKeepAlive &&
    (this.freeSockets[name]?.length ?? 0) < this.maxFreeSockets &&
    !(this.totalSocketCount >= this.maxTotalSockets && Object.keys(this.requests).length > 0);
  if (!worthKeeping || !this.keepSocketAlive(socket)) return void socket.destroy();
  socket._httpMessage = null;
  removeFrom(this.sockets, name, socket);
  addTo(this.freeSockets, name, socket);
  socket.on('error', dropIdle).on('data', dropIdle);
}

/** @param {any} agent @param {any} socket @param {Options} options */
function watch(agent, socket, options) {
  const name = agent.getName(options);
  const listeners = Object.entries({
    free: () => agent.emit('free', socket, options),
    timeout: () => agent.freeSockets[name]?.includes(socket) && socket.destroy(),
    close: leave,
    agentRemove: leave,
  });
  function leave() {
    for (const [event, listener] of listeners) socket.removeListener(event, listener);
    agent.totalSocketCount--;
    agent.removeSocket(socket, options);
  }
  for (const [event, listener] of listeners) socket.on(event, listener);
  addTo(agent.sockets, name, socket);
  agent.totalSocketCount++;
}

/** @param {any} request @param {Options} options @returns {string} the name to ask a TLS server for */
function serverNameOf(request, options) {
  const host = String(request.getHeader('host') ?? options.host);
  const name = /^\[([^\]]*)\]/.exec(host)?.[1] ?? host.split(':')[0];
  return net.isIP(name) ? '' : name;
}

/** @this {any} @param {Options} [options] @returns {any} */
function Agent(options) {
  if (!(this instanceof Agent)) return Reflect.construct(Agent, [options]);
  const self = /** @type {any} */ (this);
  Reflect.apply(EventEmitter, self, []);
  options = self.options = { __proto__: null, noDelay: true, ...options, path: null };
  self.defaultPort = 80;
  self.protocol = 'http:';
  self.requests = Object.create(null);
  self.sockets = Object.create(null);
  self.freeSockets = Object.create(null);
  self.keepAlive = options.keepAlive || false;
  self.keepAliveMsecs = options.keepAliveMsecs || 1000;
  self.maxSockets = options.maxSockets || Agent.defaultMaxSockets;
  self.maxFreeSockets = options.maxFreeSockets || 256;
  self.maxTotalSockets = options.maxTotalSockets ?? Infinity;
  self.scheduling = options.scheduling || 'lifo';
  self.totalSocketCount = 0;
  validateOneOf(self.scheduling, 'scheduling', ['fifo', 'lifo']);
  validateNumber(self.maxTotalSockets, 'maxTotalSockets', 1);
  self.on('free', onFree);
}
Agent.defaultMaxSockets = Infinity;

/** @type {ThisType<any> & Record<PropertyKey, any>} */
const members = {
  createConnection: net.createConnection,

  /** @param {Options} [options] */
  getName({ host, port, localAddress, family, socketPath } = {}) {
    const name = `${host || 'localhost'}:${port || ''}:${localAddress || ''}`;
    return (
      name +
      (family === 4 || family === 6 ? `:${family}` : '') +
      (socketPath ? `:${socketPath}` : '')
    );
  },

  /** @param {any} request @param {Options} options */
  addRequest(request, options) {
    options = { ...options, ...this.options };
    if (options.socketPath) options.path = options.socketPath;
    options.servername ??= serverNameOf(request, options);
    const name = this.getName(options);
    let socket;
    do socket = takeFrom(this.freeSockets, name, this.scheduling === 'fifo' ? 0 : -1);
    while (socket && !socket.writable);

    if (socket) {
      socket.removeListener('error', dropIdle).removeListener('data', dropIdle);
      this.reuseSocket(socket, request);
      addTo(this.sockets, name, socket);
      assign(this, request, socket);
    } else if (
      countFor(this, name) < this.maxSockets &&
      this.totalSocketCount < this.maxTotalSockets
    ) {
      open(this, request, options);
    } else {
      request[WAITING] = { options, frame: getFrame() };
      addTo(this.requests, name, request);
      // An idle connection to another origin may be all that stands in the way.
      if (countFor(this, name) < this.maxSockets) Object.values(this.freeSockets)[0]?.[0].destroy();
    }
  },

  /** @param {any} request @param {Options} options @param {Function} callback */
  createSocket(request, options, callback) {
    let called = false;
    /** @param {Error | null} error @param {any} socket */
    const created = (error, socket) => {
      if (called) return;
      called = true;
      if (!error) watch(this, socket, options);
      callback(error, socket);
    };
    const keepAlive = this.keepAlive && {
      keepAlive: true,
      keepAliveInitialDelay: this.keepAliveMsecs,
    };
    const socket = this.createConnection({ ...options, ...keepAlive, encoding: null }, created);
    if (socket) created(null, socket);
  },

  /** @param {any} socket @param {Options} options */
  removeSocket(socket, options) {
    const name = this.getName(options);
    removeFrom(this.sockets, name, socket);
    removeFrom(this.freeSockets, name, socket);
    serveQueue(this);
  },

  /** @param {any} socket */
  keepSocketAlive(socket) {
    socket.setKeepAlive?.(true, this.keepAliveMsecs);
    socket.unref?.();
    let timeout = this.options.timeout || 0;
    // Giving a connection up a second before the server does keeps a request from meeting its close.
    const hint = /^timeout=(\d+)/.exec(socket._httpMessage?.res?.headers['keep-alive'] ?? '');
    if (hint) timeout = Math.min(timeout || Infinity, Number(hint[1]) * 1000 - 1000);
    if (hint && timeout <= 0) return false;
    if (socket.timeout !== timeout) socket.setTimeout?.(timeout);
    return true;
  },

  /** @param {any} socket @param {any} request */
  reuseSocket(socket, request) {
    request.reusedSocket = true;
    socket.ref?.();
  },

  destroy() {
    const all = [...Object.values(this.freeSockets), ...Object.values(this.sockets)];
    for (const socket of all.flat()) socket.destroy();
  },
};
extend(Agent, EventEmitter, members);

const GLOBAL_OPTIONS = { keepAlive: true, scheduling: 'lifo', timeout: 5000 };

module.exports = { Agent, GLOBAL_OPTIONS };
