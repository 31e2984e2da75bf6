'use strict';
// The authorities that a client trusts unless it names its own.

const SYSTEM_BUNDLE = '/etc/ssl/certs/ca-certificates.crt';

/** @param {string} path @returns {string} */
function read(path) {
  try {
    return require('node:fs').readFileSync(path, 'latin1');
  } catch (error) {
    process.emitWarning(`Ignoring certificates: ${/** @type {Error} */ (error).message}`);
    return '';
  }
}

/** @type {string | undefined} */
let configured;

/** @returns {string | undefined} PEM, unless the environment leaves the choice to the system */
function configuredAuthorities() {
  const { SSL_CERT_FILE: bundle, NODE_EXTRA_CA_CERTS: extra } = process.env;
  if (bundle || extra)
    configured ??= `${read(bundle || SYSTEM_BUNDLE)}\n${extra ? read(extra) : ''}`;
  return configured;
}

module.exports = { configuredAuthorities };
