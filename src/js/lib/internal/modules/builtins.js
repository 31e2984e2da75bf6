'use strict';
// Which names mean a built-in module.

const { publicIds } = require('../catalog');

/** Node's modules that eddy may lack. Asking for one must not find an npm package of that name. */
const NODE_MODULES =
  /^(assert|async_hooks|buffer|child_process|cluster|console|constants|crypto|dgram|diagnostics_channel|dns|domain|events|fs|http|http2|https|inspector|module|net|os|path|perf_hooks|process|punycode|querystring|readline|repl|stream|string_decoder|sys|timers|tls|trace_events|tty|url|util|v8|vm|wasi|worker_threads|zlib|(assert|dns|fs|inspector|path|readline|stream|timers|util)\/(strict|promises|posix|win32|consumers|web|types))$/;

/** @param {string} request */
function isBuiltin(request) {
  return request.startsWith('node:') || request.startsWith('eddy:') || publicIds.includes(request) || NODE_MODULES.test(request);
}

/** @param {string} request @returns {any} */
function loadBuiltin(request) {
  const id = request.replace(/^node:/, '');
  if (publicIds.includes(id)) return require(id.replace(':', '/'));
  throw require('../errors').ERR_UNSUPPORTED_MODULE(request.includes(':') ? request : `node:${id}`);
}

module.exports = { isBuiltin, loadBuiltin };
