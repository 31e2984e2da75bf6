'use strict';
// A peer's certificate in Node's form, and the check of its names.

const { parseIp } = require('binding:net');
const { defineError } = require('../errors');
const { defineLazy } = require('../lazy');
const { isIP } = require('../net/common');

const ERR_TLS_CERT_ALTNAME_INVALID = defineError(
  'ERR_TLS_CERT_ALTNAME_INVALID',
  Error,
  (reason) => `Hostname/IP does not match certificate's altnames: ${reason}`,
);

/** @param {string} [text] */
const linesOf = (text = '') => text.split('\n').filter(Boolean);

/** @param {string} text lines such as "CN=example.com" */
function distinguishedName(text) {
  const parts = Object.create(null);
  for (const line of linesOf(text)) {
    const [key, value] = line.split(/=(.*)/s);
    parts[key] = key in parts ? [parts[key], value].flat() : value;
  }
  return parts;
}

/** A name with a comma in it is quoted, so that it cannot pass for two. @param {string} line */
const quoteName = (line) =>
  /[,"\\]/.test(line)
    ? line.replace(/:(.*)/s, (_, name) => `:${JSON.stringify(name).replaceAll(',', '\\u002c')}`)
    : line;

/** Such as "Jan  2 03:04:05 2027 GMT". @param {number} seconds */
function formatTime(seconds) {
  const [, day, month, year, time] = new Date(seconds * 1000).toUTCString().split(' ');
  return `${month} ${day.replace(/^0/, ' ')} ${time} ${year} GMT`;
}

/** @param {any} found as the binding gives it @returns {Record<string, any>} */
function toCertificate({ subject, issuer, altNames, serial, notBefore, notAfter, raw }) {
  const certificate = {
    subject: distinguishedName(subject),
    issuer: distinguishedName(issuer),
    ...(altNames && { subjectaltname: linesOf(altNames).map(quoteName).join(', ') }),
    valid_from: formatTime(notBefore),
    valid_to: formatTime(notAfter),
    serialNumber: serial,
    raw,
  };
  const digests = { fingerprint: 'sha1', fingerprint256: 'sha256', fingerprint512: 'sha512' };
  for (const [name, algorithm] of Object.entries(digests)) {
    defineLazy(certificate, name, () => {
      const digits = require('node:crypto').createHash(algorithm).update(raw).digest('hex');
      return digits.toUpperCase().match(/../g).join(':');
    });
  }
  return certificate;
}

/** A star stands for the whole first label, and only above at least two more. @param {string} host @param {string} pattern */
function matchesName(host, pattern) {
  if (!/^[!-~]+$/.test(host + pattern)) return false;
  const [wanted, offered] = [host, pattern].map((name) =>
    name.replace(/\.$/, '').toLowerCase().split('.'),
  );
  if (wanted.length !== offered.length || wanted.includes('')) return false;
  return offered.every(
    (label, i) => label === wanted[i] || (i === 0 && label === '*' && offered.length > 2),
  );
}

/** @param {string} host @param {Record<string, any>} certificate @returns {string | false} why not */
function mismatch(host, { subject, subjectaltname = '' }) {
  /** @param {string} prefix @returns {string[]} */
  const named = (prefix) =>
    subjectaltname
      .split(', ')
      .flatMap((/** @type {string} */ each) =>
        each.startsWith(prefix) ? each.slice(prefix.length) : [],
      );
  if (isIP(host)) {
    const [wanted, ...listed] = [host.split('%')[0], ...named('IP Address:')].map(
      (ip) => parseIp(ip)?.[0],
    );
    return (
      !listed.includes(wanted) && `IP: ${host} is not in the cert's list: ${listed.join(', ')}`
    );
  }
  const names = named('DNS:');
  const candidates = names.length > 0 ? names : [subject?.CN ?? []].flat();
  if (candidates.some((pattern) => matchesName(host, pattern))) return false;
  if (names.length > 0) return `Host: ${host}. is not in the cert's altnames: ${subjectaltname}`;
  return subject?.CN
    ? `Host: ${host}. is not cert's CN: ${subject.CN}`
    : 'Cert does not contain a DNS name';
}

/** @param {string} host @param {Record<string, any>} cert @returns {Error | undefined} */
function checkServerIdentity(host, cert) {
  const reason = mismatch(`${host}`, cert);
  return reason
    ? Object.assign(ERR_TLS_CERT_ALTNAME_INVALID(reason), { reason, host, cert })
    : undefined;
}

module.exports = { checkServerIdentity, toCertificate };
