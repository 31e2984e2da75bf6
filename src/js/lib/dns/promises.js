'use strict';

const dns = require('../dns');

const { lookup, lookupService } = dns;

/**
 * A bad argument throws, as on Node, instead of rejecting.
 * @param {Function} start @param {unknown[]} args @param {(...results: any[]) => unknown} convert
 */
function promised(start, args, convert) {
  const { promise, resolve, reject } = Promise.withResolvers();
  start(...args, (/** @type {Error} */ error, /** @type {unknown[]} */ ...results) =>
    error ? reject(error) : resolve(convert(...results)),
  );
  return promise;
}

const names = Object.keys(dns).filter((name) => name !== 'promises');

module.exports = {
  ...Object.fromEntries(names.map((name) => [name, Reflect.get(dns, name)])),
  /** @param {string} hostname @param {unknown} [options] */
  lookup: (hostname, options) =>
    promised(lookup, [hostname, options], (address, family) =>
      family ? { address, family } : address,
    ),
  /** @param {string} address @param {number} port */
  lookupService: (address, port) =>
    promised(lookupService, [address, port], (hostname, service) => ({ hostname, service })),
};
