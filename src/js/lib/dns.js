'use strict';
// Names, as far as the system's resolver gives them. Queries for records need a DNS client.

const binding = require('binding:dns');
const errors = require('./internal/errors');
const { defineLazy } = require('./internal/lazy');
const { missingFunctions } = require('./internal/missing');
const { isIP, validatePort } = require('./internal/net/common');
const validators = require('./internal/validators');

const { validateBoolean, validateFunction, validateNumber, validateOneOf, validateString } =
  validators;

const HINTS = { ADDRCONFIG: 32, ALL: 16, V4MAPPED: 8 };
const ORDERS = ['verbatim', 'ipv4first', 'ipv6first'];
const CODES = `NODATA FORMERR SERVFAIL NOTFOUND NOTIMP REFUSED BADQUERY BADNAME BADFAMILY BADRESP
  CONNREFUSED TIMEOUT FILE NOMEM DESTRUCTION BADSTR BADFLAGS NONAME BADHINTS NOTINITIALIZED
  LOADIPHLPAPI ADDRGETNETWORKPARAMS CANCELLED`.split(/\s+/);
const QUERIES = `resolve resolve4 resolve6 resolveAny resolveCaa resolveCname resolveMx resolveNaptr
  resolveNs resolvePtr resolveSoa resolveSrv resolveTxt reverse getServers setServers
  Resolver`;

/** @type {Record<string, [number, string]>} Node's errno and code for each of the resolver's */
const FAILURES = {
  ENOENT: [-3008, 'ENOTFOUND'],
  ENODATA: [-3007, 'ENOTFOUND'],
  EAGAIN: [-3001, 'EAI_AGAIN'],
  EIO: [-3004, 'EAI_FAIL'],
};

let defaultOrder = require('./internal/options').flagValues('--dns-result-order').at(-1) ?? 'verbatim';

/** @param {any} failure @param {string} hostname */
function lookupError({ syscall, ...failure }, hostname) {
  const [errno, code] = FAILURES[failure.code] ?? [failure.errno, failure.code];
  return Object.assign(new Error(`${syscall} ${code} ${hostname}`), {
    errno,
    code,
    syscall,
    hostname,
  });
}

/** @param {any} options @returns {{family: number, hints: number, all: boolean, order: string}} */
function readOptions(options) {
  if (typeof options === 'number') {
    validateOneOf(options, 'family', [0, 4, 6]);
    options = { family: options };
  } else if (options !== undefined && typeof options !== 'object') {
    throw errors.ERR_INVALID_ARG_TYPE('options', ['integer', 'object'], options);
  }
  const hints = options?.hints ?? 0;
  validateNumber(hints, 'options.hints');
  if (hints & ~(HINTS.ADDRCONFIG | HINTS.ALL | HINTS.V4MAPPED)) {
    throw errors.ERR_INVALID_ARG_VALUE('hints', hints);
  }
  let family = options?.family ?? 0;
  if (family === 'IPv4' || family === 'IPv6') family = Number(family[3]);
  validateOneOf(family, 'options.family', [0, 4, 6]);
  const all = options?.all ?? false;
  validateBoolean(all, 'options.all');
  const verbatim = options?.verbatim ?? undefined;
  if (verbatim !== undefined) validateBoolean(verbatim, 'options.verbatim');
  const implied = verbatim === undefined ? defaultOrder : verbatim ? 'verbatim' : 'ipv4first';
  const order = options?.order ?? implied;
  validateOneOf(order, 'options.order', ORDERS);
  return { family, hints, all, order };
}

/** Gives IPv4 addresses in IPv6's form, as V4MAPPED and ALL ask. @param {string[]} found @param {number} hints */
function mapToIPv6(found, hints) {
  const native = found.filter((address) => isIP(address) === 6);
  if (native.length > 0 && !(hints & HINTS.ALL)) return native;
  return found.map((address) => (native.includes(address) ? address : `::ffff:${address}`));
}

/**
 * ADDRCONFIG: a machine with addresses of only one family, loopback aside, wants none of the other.
 * @returns {number} that family, or 0
 */
function onlyFamily() {
  const own = Object.values(require('node:os').networkInterfaces()).flat();
  const has = (/** @type {string} */ family) =>
    own.some((/** @type {any} */ each) => each.family === family && !/^(127\.0\.0\.1|::1)$/.test(each.address));
  return has('IPv4') === has('IPv6') ? 0 : has('IPv4') ? 4 : 6;
}

/** @param {any} hostname @param {any} options @param {any} [callback] */
function lookup(hostname, options, callback) {
  if (hostname) validateString(hostname, 'hostname');
  if (typeof options === 'function') [options, callback] = [undefined, options];
  const { family, hints, all, order } = readOptions(options);
  validateFunction(callback, 'callback');
  if (!hostname)
    return void process.nextTick(callback, null, ...(all ? [[]] : [null, family || 4]));
  if (hostname.includes('\0')) {
    throw errors.ERR_INVALID_ARG_VALUE('hostname', hostname, 'must be a string without null bytes');
  }

  /** @param {string[]} addresses */
  const answer = (addresses) => {
    const found = addresses.map((address) => ({ address, family: isIP(address) }));
    if (order !== 'verbatim')
      found.sort((a, b) => (a.family - b.family) * (order === 'ipv4first' ? 1 : -1));
    if (all) callback(null, found);
    else callback(null, found[0].address, found[0].family);
  };
  if (isIP(hostname)) return void process.nextTick(answer, [hostname]);
  const mapped = family === 6 && hints & HINTS.V4MAPPED;
  const ascii = /^[ -~]*$/.test(hostname) ? hostname : require('node:url').domainToASCII(hostname);
  const only = hints & HINTS.ADDRCONFIG ? onlyFamily() : 0;
  if (only && family && family !== only) {
    const failure = { syscall: 'getaddrinfo', code: 'ENOENT' };
    return void process.nextTick(callback, lookupError(failure, hostname));
  }
  binding.lookup(
    ascii,
    mapped ? 0 : family || only,
    (/** @type {any} */ error, /** @type {string[]} */ found) => {
      if (error) callback(lookupError(error, hostname));
      else answer(mapped ? mapToIPv6(found, hints) : found);
    },
  );
}

/** @param {string} address @param {number} port @param {Function} callback */
function lookupService(address, port, callback) {
  if (arguments.length !== 3) throw errors.ERR_MISSING_ARGS('address', 'port', 'callback');
  if (!isIP(address)) throw errors.ERR_INVALID_ARG_VALUE('address', address);
  port = validatePort(port);
  validateFunction(callback, 'callback');
  binding.lookupName(address, port, (/** @type {any} */ error, /** @type {any} */ name) => {
    if (error) callback(lookupError(error, address));
    else callback(null, name.hostname, name.service);
  });
}

module.exports = {
  ...HINTS,
  ...Object.fromEntries(CODES.map((code) => [code, `E${code}`])),
  EOF: 'EOF',
  ...missingFunctions('dns', QUERIES),
  lookup,
  lookupService,
  getDefaultResultOrder: () => defaultOrder,
  /** @param {string} order */
  setDefaultResultOrder(order) {
    validateOneOf(order, 'dnsOrder', ORDERS);
    defaultOrder = order;
  },
};

const promises = () => require('./dns/promises');
const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom');
defineLazy(lookup, PROMISIFIED, () => promises().lookup, false);
defineLazy(lookupService, PROMISIFIED, () => promises().lookupService, false);
defineLazy(module.exports, 'promises', promises);
