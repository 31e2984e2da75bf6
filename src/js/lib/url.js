'use strict';

const { defineLazy } = require('./internal/lazy');
const { validateObject, validateString } = require('./internal/validators');
const { requireArguments } = require('./internal/web/interface');

const errors = () => require('./internal/errors');
const legacy = () => require('./internal/url/legacy');
const standard = () => require('./internal/url/url');

/** @param {string} code @param {string} message */
const failure = (code, message) => errors().defineError(code, TypeError, message)();

/** @param {unknown} domain @returns {string} empty if it is not valid */
function domainToASCII(domain) {
  requireArguments(arguments.length, 'domain');
  return require('./internal/url/host').parseHost(`${domain}`.split(/[/?#\\]/, 1)[0], true) ?? '';
}

/** @param {unknown} domain @returns {string} */
function domainToUnicode(domain) {
  requireArguments(arguments.length, 'domain');
  return require('node:punycode').toUnicode(domainToASCII(domain));
}

/** @param {any} url @param {any} [options] @returns {string} */
function format(url, options) {
  if (typeof url === 'string') return legacy().parse(url).format();
  if (typeof url !== 'object' || url === null)
    throw errors().ERR_INVALID_ARG_TYPE('urlObject', ['Object', 'string'], url);
  if (!(url instanceof standard().URL)) return legacy().Url.prototype.format.call(url);
  if (options) validateObject(options, 'options');
  const { parseUrl, serializeUrl } = require('./internal/url/parser');
  const record = /** @type {import('./internal/url/parser').UrlRecord} */ (parseUrl(url.href));
  if (!(options?.fragment ?? true)) record.fragment = null;
  if (!(options?.search ?? true)) record.query = null;
  if (!(options?.auth ?? true)) record.username = record.password = '';
  if (options?.unicode && record.host)
    record.host = require('node:punycode').toUnicode(record.host);
  return serializeUrl(record);
}

/** @param {{hostname: string, pathname: string}} url */
function toWindowsPath({ hostname, pathname }) {
  if (/%(2f|5c)/i.test(pathname))
    throw failure(
      'ERR_INVALID_FILE_URL_PATH',
      'File URL path must not include encoded \\ or / characters',
    );
  const path = decodeURIComponent(pathname.replaceAll('/', '\\'));
  if (hostname) return `\\\\${domainToUnicode(hostname)}${path}`;
  if (!/^\\[a-z]:/i.test(path))
    throw failure('ERR_INVALID_FILE_URL_PATH', 'File URL path must be absolute');
  return path.slice(1);
}

/** @param {any} url @param {{windows?: boolean}} [options] @returns {string} */
function fileURLToPath(url, options) {
  if (typeof url === 'string') url = new (standard().URL)(url);
  else if (!url?.href || !url.protocol || url.path !== undefined)
    throw errors().ERR_INVALID_ARG_TYPE('path', ['string', 'URL'], url);
  if (url.protocol !== 'file:')
    throw failure('ERR_INVALID_URL_SCHEME', 'The URL must be of scheme file');
  if (options?.windows) return toWindowsPath(url);
  if (url.hostname)
    throw failure(
      'ERR_INVALID_FILE_URL_HOST',
      `File URL host must be "localhost" or empty on ${process.platform}`,
    );
  if (/%2f/i.test(url.pathname))
    throw failure(
      'ERR_INVALID_FILE_URL_PATH',
      'File URL path must not include encoded / characters',
    );
  return decodeURIComponent(url.pathname);
}

/** @param {string} path @param {{windows?: boolean}} [options] */
function pathToFileURL(path, options) {
  validateString(path, 'path');
  const windows = !!options?.windows;
  let whole = windows
    ? require('node:path/win32')
        .resolve(path.replace(/^\\\\\?\\UNC/, '\\').replace(/^\\\\\?\\/, ''))
        .replaceAll('\\', '/')
    : require('node:path').resolve(path);
  if ((path.endsWith('/') || (windows && path.endsWith('\\'))) && !whole.endsWith('/'))
    whole += '/';
  const escaped = encodeURI(whole.toWellFormed())
    .replace(/[?#]/g, encodeURIComponent)
    .replaceAll('~', '%7E');
  return new (standard().URL)(`file:${whole.startsWith('//') ? '' : '//'}${escaped}`);
}

/** @param {any} url @returns {Record<string, unknown>} */
function urlToHttpOptions(url) {
  validateObject(url, 'url');
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  const options = {
    __proto__: null,
    ...url,
    protocol,
    hostname: hostname?.replace(/^\[(.*)\]$/, '$1'),
    hash,
    search,
    pathname,
  };
  Object.assign(options, { path: `${pathname || ''}${search || ''}`, href });
  if (port !== '') options.port = Number(port);
  if (username || password)
    options.auth = `${decodeURIComponent(username)}:${decodeURIComponent(password)}`;
  return options;
}

module.exports = {
  /** @param {string} from @param {string} to @returns {string} */
  resolve: (from, to) => legacy().parse(from, false, true).resolve(to),
  /** @param {unknown} from @param {unknown} to */
  resolveObject: (from, to) => (from ? legacy().parse(from, false, true).resolveObject(to) : to),
  format,
  domainToASCII,
  domainToUnicode,
  pathToFileURL,
  fileURLToPath,
  urlToHttpOptions,
};
defineLazy(module.exports, 'Url', () => legacy().Url);
defineLazy(module.exports, 'parse', () => legacy().parse);
defineLazy(module.exports, 'URL', () => standard().URL);
defineLazy(
  module.exports,
  'URLSearchParams',
  () => require('./internal/url/search-params').URLSearchParams,
);
