'use strict';
// The folder, mask and owner of the process, and what it says about its build.
// expose: process.chdir process.umask process.getuid process.geteuid process.getgid process.getegid
// expose: process.getgroups process.config process.features process.allowedNodeEnvironmentFlags
// expose: process.getBuiltinModule process._rawDebug process.binding process.dlopen
// expose: process.setuid process.seteuid process.setgid process.setegid process.setgroups
// expose: process.initgroups process.setSourceMapsEnabled process.loadEnvFile

const binding = require('binding:process');
const { loadBuiltin } = require('../modules/builtins');
const { parseFileMode, validateString } = require('../validators');

/** @param {string} directory */
exports.chdir = function chdir(directory) {
  validateString(directory, 'directory');
  const failure = binding.chdir(directory);
  if (failure)
    throw require('../system-errors').systemError(failure, 'chdir', process.cwd(), directory);
};

/** @param {string | number} [mask] */
exports.umask = function umask(mask) {
  if (mask !== undefined) return binding.umask(parseFileMode(mask, 'mask'));
  // Setting the mask in order to read it would affect files that other threads make meanwhile.
  const status = require('binding:loader').readText('/proc/self/status');
  return parseInt(status.split('Umask:')[1], 8);
};

['getuid', 'geteuid', 'getgid', 'getegid'].forEach((name, i) => {
  Reflect.set(exports, name, () => binding.identity()[2 + i]);
});

exports.getgroups = () => [...new Set([...binding.groups(), process.getegid()])];

exports.config = Object.freeze({ target_defaults: {}, variables: {} });
exports.features = {
  inspector: false,
  debug: false,
  uv: false,
  ipv6: true,
  tls: true,
  tls_alpn: true,
  tls_sni: true,
  tls_ocsp: false,
  cached_builtins: true,
  require_module: true,
};
exports.allowedNodeEnvironmentFlags = new Set();

/** @param {string} id */
exports.getBuiltinModule = function getBuiltinModule(id) {
  validateString(id, 'id');
  return require('../modules/commonjs').Module.isBuiltin(id) ? loadBuiltin(id) : undefined;
};

/** @param {unknown[]} values */
exports._rawDebug = (...values) =>
  void binding.print(2, `${require('node:util').format(...values)}\n`);

const MISSING = `binding dlopen setuid seteuid setgid setegid setgroups initgroups
  setSourceMapsEnabled loadEnvFile`;
Object.assign(exports, require('../missing').missingFunctions('process', MISSING));
