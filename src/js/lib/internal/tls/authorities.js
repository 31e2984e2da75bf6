'use strict';
// Whom the environment tells clients to trust.

/** @param {string} path @returns {string} PEM, or '' after a warning */
function read(path) {
  try {
    const text = require('node:fs').readFileSync(path, 'latin1');
    if (text.includes('CERTIFICATE-----')) return text;
    process.emitWarning(`Ignoring certificates: ${path} holds none`);
  } catch (error) {
    process.emitWarning(`Ignoring certificates: ${/** @type {Error} */ (error).message}`);
  }
  return '';
}

/** @type {string | undefined} */
let extra;

/** @returns {string | undefined} PEM of those to trust besides the system's, if there are any */
function extraAuthorities() {
  const path = process.env.NODE_EXTRA_CA_CERTS;
  if (path) extra ??= read(path);
  return extra || undefined;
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

module.exports = { checksAreOff, extraAuthorities, trustsAnyone };
