'use strict';
// Which names mean a built-in module.

const { publicIds } = require('../catalog');

/** Node's modules that eddy may lack. Asking for one must not find an npm package of that name. */
const NODE_MODULES = `assert assert/strict async_hooks buffer child_process cluster console constants
  crypto dgram diagnostics_channel dns dns/promises domain events fs fs/promises http http2 https
  inspector inspector/promises module net os path path/posix path/win32 perf_hooks process punycode
  querystring readline readline/promises repl stream stream/consumers stream/promises stream/web
  string_decoder sys timers timers/promises tls trace_events tty url util util/types v8 vm wasi
  worker_threads zlib`;
/** @type {Set<string> | undefined} */
let names;

/** @param {string} request */
function isBuiltin(request) {
  if (request.startsWith('/') || request.startsWith('.')) return false;
  names ??= new Set([...NODE_MODULES.split(/\s+/), ...publicIds]);
  return request.startsWith('node:') || request.startsWith('eddy:') || names.has(request);
}

/** Whether it has a built-in module's prefix, but names none. @param {string} request */
const isUnknownBuiltin = (request) =>
  isBuiltin(request) && !names?.has(request.replace(/^node:/, ''));

/** @param {string} request @returns {any} */
function loadBuiltin(request) {
  const id = request.replace(/^node:/, '');
  if (publicIds.includes(id)) return require(id.replace(':', '/'));
  throw require('../errors').ERR_UNSUPPORTED_MODULE(request.includes(':') ? request : `node:${id}`);
}

module.exports = { isBuiltin, isUnknownBuiltin, loadBuiltin };
