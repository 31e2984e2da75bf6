'use strict';

const { defineError } = require('../errors');

/** @param {string} [parent] */
const from = (parent) => (parent ? ` imported from ${parent}` : '');

module.exports = {
  ERR_INVALID_PACKAGE_CONFIG: defineError(
    'ERR_INVALID_PACKAGE_CONFIG',
    Error,
    (detail) => `Invalid package config ${detail}`,
  ),
  ERR_INVALID_PACKAGE_TARGET: defineError(
    'ERR_INVALID_PACKAGE_TARGET',
    Error,
    (target, key, file) =>
      `Invalid target ${JSON.stringify(target)} defined for '${key}' in the package config ${file}`,
  ),
  ERR_INVALID_MODULE_SPECIFIER: defineError(
    'ERR_INVALID_MODULE_SPECIFIER',
    TypeError,
    (request, why, parent) => `Invalid module "${request}" ${why}${from(parent)}`,
  ),
  ERR_PACKAGE_PATH_NOT_EXPORTED: defineError(
    'ERR_PACKAGE_PATH_NOT_EXPORTED',
    Error,
    (subpath, file) =>
      subpath === '.'
        ? `No "exports" main defined in ${file}`
        : `Package subpath '${subpath}' is not defined by "exports" in ${file}`,
  ),
  ERR_PACKAGE_IMPORT_NOT_DEFINED: defineError(
    'ERR_PACKAGE_IMPORT_NOT_DEFINED',
    TypeError,
    (request, file, parent) =>
      `Package import specifier "${request}" is not defined${file ? ` in package ${file}` : ''}${from(parent)}`,
  ),
  ERR_MODULE_NOT_FOUND: defineError(
    'ERR_MODULE_NOT_FOUND',
    Error,
    (kind, name, parent) => `Cannot find ${kind} '${name}'${from(parent)}`,
  ),
  ERR_UNSUPPORTED_DIR_IMPORT: defineError(
    'ERR_UNSUPPORTED_DIR_IMPORT',
    Error,
    (folder, parent) =>
      `Directory import '${folder}' is not supported resolving ES modules${from(parent)}`,
  ),
  ERR_UNSUPPORTED_ESM_URL_SCHEME: defineError(
    'ERR_UNSUPPORTED_ESM_URL_SCHEME',
    Error,
    (scheme) =>
      `Only URLs with a scheme in: file, data, and node are supported by the default ESM loader. Received protocol '${scheme}'`,
  ),
  ERR_UNKNOWN_FILE_EXTENSION: defineError(
    'ERR_UNKNOWN_FILE_EXTENSION',
    TypeError,
    (extension, file) => `Unknown file extension "${extension}" for ${file}`,
  ),
  ERR_IMPORT_ASSERTION_TYPE_MISSING: defineError(
    'ERR_IMPORT_ASSERTION_TYPE_MISSING',
    TypeError,
    (url) => `Module "${url}" needs an import attribute of type "json"`,
  ),
  ERR_REQUIRE_ASYNC_MODULE: defineError(
    'ERR_REQUIRE_ASYNC_MODULE',
    Error,
    (file) =>
      `require() cannot be used on an ESM graph with top-level await. Use import() instead: ${file}`,
  ),
  ERR_REQUIRE_CYCLE_MODULE: defineError(
    'ERR_REQUIRE_CYCLE_MODULE',
    Error,
    (file) => `Cannot require() ES Module ${file} in a cycle.`,
  ),
};
