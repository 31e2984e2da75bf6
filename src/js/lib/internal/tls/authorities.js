'use strict';
// Whom the environment tells clients to trust.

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

let warned = false;

/** @returns {boolean} true if the environment turns the check of servers off */
const checksAreOff = () => process.env.NODE_TLS_REJECT_UNAUTHORIZED === '0';

/** @returns {boolean} the same, with a warning the first time that it is true */
function trustsAnyone() {
  if (!checksAreOff()) return false;
  if (!warned) {
    process.emitWarning(
      "Setting the NODE_TLS_REJECT_UNAUTHORIZED environment variable to '0' makes TLS " +
        'connections and HTTPS requests insecure by disabling certificate verification.',
    );
  }
  return (warned = true);
}

module.exports = { checksAreOff, configuredAuthorities, trustsAnyone };
