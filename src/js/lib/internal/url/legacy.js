'use strict';
// url.parse(), url.format() and url.resolve(), which are older than the URL Standard.

const { validateString } = require('../validators');

const errors = () => require('../errors');
const FIELDS =
  'protocol slashes auth host port hostname hash search query pathname path href'.split(' ');
/** Schemes that always have "//". */
const SLASHED = /^(https?|ftp|gopher|file|wss?):?$/;
const NOT_IN_HOST = /[ "%';<>\\^`{|}]/;

/** @param {string} character */
const escapeOne = (character) =>
  `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;

/** @param {string} input */
const invalid = (input) =>
  Object.assign(errors().defineError('ERR_INVALID_URL', TypeError, 'Invalid URL')(), { input });

/** @this {any} */
function Url() {
  for (const field of FIELDS) this[field] = null;
}

/** @returns {any} */
const blank = () => Reflect.construct(Url, []);

/** @param {string} hostname @param {string} input */
function cleanHostname(hostname, input) {
  if (hostname === '' || hostname.length > 255) return '';
  if (/^\[.*\]$/.test(hostname)) {
    if (/[\0\t\n\r #%/<>?@\\^|]/.test(hostname)) throw invalid(input);
    return hostname.toLowerCase();
  }
  const ascii = /[\x80-\uffff]|xn--/i.test(hostname)
    ? require('./host').toAscii(hostname.toLowerCase())
    : hostname.toLowerCase();
  if (!ascii || /[\0\t\n\r #%/:<>?@[\\\]^|]/.test(ascii)) throw invalid(input);
  return ascii;
}

/**
 * @param {any} url
 * @param {string} text
 * @param {string} input
 * @returns {string} what follows the host
 */
function takeAuthority(url, text, input) {
  const [written] = text.split(/[#/?]/, 1);
  const authority = written.replace(/[\t\n\r]/g, '');
  const at = authority.lastIndexOf('@');
  if (at >= 0) url.auth = decodeURIComponent(authority.slice(0, at));
  const [host] = authority.slice(at + 1).split(NOT_IN_HOST, 1);
  let rest = authority.slice(at + 1 + host.length) + text.slice(written.length);
  const port = /:\d*$/.exec(host)?.[0] ?? '';
  url.port = port.slice(1) || null;
  let hostname = host.slice(0, host.length - port.length);
  const colon = /^\[.*\]$/.test(hostname) ? -1 : hostname.indexOf(':');
  if (colon >= 0) [hostname, rest] = [hostname.slice(0, colon), `/${hostname.slice(colon)}${rest}`];
  hostname = cleanHostname(hostname, input);
  url.host = hostname + (url.port ? `:${url.port}` : '');
  url.hostname = hostname.replace(/^\[(.*)\]$/, '$1');
  return url.hostname !== hostname && rest[0] !== '/' ? `/${rest}` : rest;
}

/** @param {any} url @param {string} text @param {boolean} [parseQuery] */
function takePath(url, text, parseQuery) {
  const [, pathname, search, hash] = /^([^?#]*)(\?[^#]*)?(#.*)?$/s.exec(text) ?? [];
  url.hash = hash ?? null;
  url.search = search ?? null;
  url.query = search?.slice(1) ?? null;
  if (parseQuery) url.query = require('node:querystring').parse(url.query);
  url.pathname = pathname || (url.hostname && SLASHED.test(url.protocol) ? '/' : null);
  url.path = (url.pathname ?? '') + (url.search ?? '') || null;
}

/**
 * @this {any}
 * @param {string} input
 * @param {boolean} [parseQuery]
 * @param {boolean} [slashesDenoteHost]
 */
Url.prototype.parse = function parse(input, parseQuery, slashesDenoteHost) {
  validateString(input, 'url');
  let rest = input.replace(/^[\0- \xa0\ufeff]+|(?<![\0- \xa0\ufeff])[\0- \xa0\ufeff]+$/g, '');
  if (rest.includes('\\')) rest = rest.replace(/^[^?#]*/, (start) => start.replaceAll('\\', '/'));
  if (!slashesDenoteHost && /^\/\/?(?!\/)[^?#@\s]*(\?[^#\s]*)?$/.test(rest)) {
    takePath(this, rest, parseQuery);
    this.href = rest;
    return this;
  }
  const written = /^[a-z\d.+-]+:/i.exec(rest)?.[0];
  const protocol = (this.protocol = written?.toLowerCase() ?? null);
  rest = rest.slice(protocol?.length);
  if (protocol !== 'javascript:') {
    if (
      rest.startsWith('//') &&
      (protocol || slashesDenoteHost || /^\/\/[^@/]+@[^@/]/.test(rest))
    ) {
      this.slashes = true;
      rest = rest.slice(2);
    }
    if (this.slashes || (written && !SLASHED.test(written)))
      rest = takeAuthority(this, rest, input);
    rest = rest.replace(/[\t\n\r "'<>\\^`{|}]/g, escapeOne);
  }
  takePath(this, rest, parseQuery);
  this.href = this.format();
  return this;
};

/** @param {any} url @returns {string} */
function authorityOf({ auth, host, hostname, port }) {
  if (!host && !hostname) return '';
  const user = auth ? `${encodeURIComponent(auth).replaceAll('%3A', ':')}@` : '';
  if (host) return user + host;
  const name = hostname.includes(':') && !/^\[.*\]$/.test(hostname) ? `[${hostname}]` : hostname;
  return user + name + (port ? `:${port}` : '');
}

/** @param {string} mark @param {string | null | undefined} text */
const marked = (mark, text) => (!text ? '' : text[0] === mark ? text : mark + text);

/** @this {any} @returns {string} */
Url.prototype.format = function format() {
  const protocol = this.protocol ? this.protocol.replace(/:?$/, ':') : '';
  let authority = authorityOf(this);
  let pathname = (this.pathname || '').replace(/[#?]/g, escapeOne);
  if (this.slashes || (authority && SLASHED.test(protocol)))
    [authority, pathname] = [`//${authority}`, marked('/', pathname)];
  else if (protocol === 'file:') authority = '//';
  const query =
    typeof this.query === 'object' ? require('node:querystring').stringify(this.query) : '';
  const search = marked('?', this.search || (query && `?${query}`)).replaceAll('#', '%23');
  return protocol + authority + pathname + search + marked('#', this.hash);
};

/**
 * @param {any} input
 * @param {boolean} [parseQuery]
 * @param {boolean} [slashesDenoteHost]
 * @returns {any}
 */
const parse = (input, parseQuery, slashesDenoteHost) =>
  input instanceof Url ? input : blank().parse(input, parseQuery, slashesDenoteHost);

/** @param {string} path @param {boolean} rooted whether ".." can go no higher than the start */
function removeDots(path, rooted) {
  const segments = path.split('/').slice(path[0] === '/' ? 1 : 0);
  const kept = [];
  for (const segment of segments) {
    if (segment === '..' && kept.length > 0 && kept.at(-1) !== '..') kept.pop();
    else if (segment === '..' ? !rooted : segment !== '.') kept.push(segment);
  }
  if (/^\.\.?$/.test(segments.at(-1) ?? '')) kept.push('');
  return (rooted ? '/' : '') + kept.join('/');
}

/**
 * In a scheme such as mailto:, what parses as the host is the start of the path.
 * @param {any} url
 */
function wholePath(url) {
  const inPath = url.protocol && !url.slashes && !SLASHED.test(url.protocol);
  return (inPath ? authorityOf(url) : '') + (url.pathname ?? '');
}

/** @this {any} @param {any} reference @returns {any} */
Url.prototype.resolveObject = function resolveObject(reference) {
  const target = parse(reference, false, true);
  const protocol = target.protocol ?? this.protocol;
  const elsewhere = protocol !== this.protocol;
  const suffix = (target.search ?? '') + (target.hash ?? '');
  const path = wholePath(target);
  if (elsewhere && SLASHED.test(protocol) && protocol !== 'file:' && !target.host) {
    return parse(`${protocol}//${path.replace(/^\/+/, '') || '/'}${suffix}`);
  }
  if (elsewhere) return parse(target.href);
  if (target.slashes) {
    const auth = target.auth ?? (target.protocol && target.host === this.host ? this.auth : null);
    const pathname = target.protocol && path ? removeDots(path, true) : path;
    return parse(Url.prototype.format.call({ ...target, protocol, auth, pathname }), false, true);
  }
  const start =
    (protocol ?? '') + (this.slashes || protocol === 'file:' ? `//${authorityOf(this)}` : '');
  const own = wholePath(this);
  if (path === '')
    return parse(
      start + own + (target.search === null ? (this.search ?? '') : '') + suffix,
      false,
      true,
    );
  const joined = path[0] === '/' ? path : own.slice(0, own.lastIndexOf('/') + 1) + path;
  return parse(
    start + removeDots(joined, joined[0] === '/' || !!this.slashes) + suffix,
    false,
    true,
  );
};

/** @this {any} @param {any} reference @returns {string} */
Url.prototype.resolve = function resolve(reference) {
  return this.resolveObject(reference).format();
};

module.exports = { Url, parse };
