'use strict';
// The URL Standard's parser. It cuts the text into parts and treats each whole, because a loop over
// characters is slow on this engine.

const { parseHost } = require('./host');
const percent = require('./percent');

/**
 * @typedef {object} UrlRecord
 * @property {string} scheme
 * @property {string} username
 * @property {string} password
 * @property {string | null} host
 * @property {string} port
 * @property {string} path
 * @property {boolean} opaque whether the path is one string, as in mailto:
 * @property {string | null} query
 * @property {string | null} fragment
 */

/** @type {Record<string, string | undefined>} the special schemes, and their ports */
const SPECIAL = Object.assign(Object.create(null), {
  http: '80',
  https: '443',
  ws: '80',
  wss: '443',
  ftp: '21',
  file: '',
});
const SCHEME = /^[a-z][a-z\d+.-]*(?=:)/i;
const DRIVE = /^[a-z][:|](?=\/|$)/i;
const PATH_DRIVE = /^\/[a-z]:(?=\/|$)/i;
const DOT_SEGMENT = /^(\.|%2e)(\.|%2e)?$/i;

/** @param {UrlRecord} url */
const isSpecial = (url) => SPECIAL[url.scheme] !== undefined;

/** @param {string} text */
const removeBreaks = (text) => text.replace(/[\t\n\r]/g, '');

/** @param {UrlRecord} url @param {string} text */
const withSlashes = (url, text) => (isSpecial(url) ? text.replaceAll('\\', '/') : text);

/**
 * @param {UrlRecord} url
 * @param {string[]} segments loses its last, unless that is a file's drive
 */
function shorten(url, segments) {
  if (!(url.scheme === 'file' && segments.length === 1 && PATH_DRIVE.test(`/${segments[0]}`)))
    segments.pop();
  return segments;
}

/**
 * @param {UrlRecord} url
 * @param {string} text without its first slash
 * @param {string[]} [segments] to start from
 */
function setPath(url, text, segments = []) {
  const encoded = percent.encodePath(text);
  if (segments.length === 0 && url.scheme !== 'file' && !/(^|\/)[.%]/.test(encoded)) {
    url.path = `/${encoded}`;
    return;
  }
  encoded.split('/').forEach((segment, i, { length }) => {
    const dots = DOT_SEGMENT.exec(segment);
    if (dots?.[2]) shorten(url, segments);
    if (dots) {
      if (i === length - 1) segments.push('');
    } else {
      const drive = url.scheme === 'file' && segments.length === 0 && DRIVE.test(segment);
      segments.push(drive ? `${segment[0]}:` : segment);
    }
  });
  url.path = `/${segments.join('/')}`;
}

/** @param {UrlRecord} url @param {string} text empty, or starting with a slash */
function setAbsolutePath(url, text) {
  if (text === '' && !isSpecial(url)) url.path = '';
  else setPath(url, text.slice(1));
}

/** @param {UrlRecord} url @param {string} digits @returns {boolean} whether it is a port */
function setPort(url, digits) {
  if (!/^\d*$/.test(digits) || Number(digits) > 65535) return false;
  const port = digits && `${Number(digits)}`;
  url.port = port === SPECIAL[url.scheme] ? '' : port;
  return true;
}

/** @param {UrlRecord} url @param {string} text @returns {boolean} whether it is a host */
function setHost(url, text) {
  const file = url.scheme === 'file';
  const host = file && text === '' ? '' : parseHost(text, isSpecial(url));
  if (host !== undefined) url.host = file && host === 'localhost' ? '' : host;
  return host !== undefined;
}

/**
 * @param {string} text
 * @param {string} mark
 * @returns {[string, string | null]} before and after it
 */
function cut(text, mark, from = 0) {
  const at = text.indexOf(mark, from);
  return at < 0 ? [text, null] : [text.slice(0, at), text.slice(at + 1)];
}

/** @param {string} text */
const cutPort = (text) => cut(text, ':', text[0] === '[' ? text.indexOf(']') : 0);

/** @param {UrlRecord} url @param {string} text the authority and the path */
function parseAuthority(url, text) {
  const [authority] = cut(text, '/');
  const at = authority.lastIndexOf('@');
  if (at >= 0) {
    const [username, password] = cut(authority.slice(0, at), ':');
    url.username = percent.encodeUser(username);
    url.password = percent.encodeUser(password ?? '');
  }
  const [host, port] = cutPort(authority.slice(at + 1));
  if (host === '' && authority !== '') return false;
  setAbsolutePath(url, text.slice(authority.length));
  return setHost(url, host) && (port === null || setPort(url, port));
}

/** @param {UrlRecord} url @param {string} text @param {UrlRecord} base */
function parseRelative(url, text, base) {
  const { username, password, host, port, path } = base;
  Object.assign(url, { username, password, host, port, path });
  if (text === '') url.query ??= base.query;
  else if (text[0] === '/') setPath(url, text.slice(1));
  else setPath(url, text, shorten(url, path.split('/').slice(1)));
  return true;
}

/** @param {UrlRecord} url @param {string} text @param {UrlRecord} [base] */
function parseFile(url, text, base) {
  url.host = '';
  if (text.startsWith('//')) {
    const [host] = cut(text.slice(2), '/');
    setPath(url, text.slice(DRIVE.test(host) ? 2 : host.length + 3));
    return DRIVE.test(host) || setHost(url, host);
  }
  const rest = text.replace(/^\//, '');
  const fresh = !base || DRIVE.test(rest);
  if (!fresh && rest === text) return parseRelative(url, text, base);
  url.host = base?.host ?? '';
  const drive = fresh ? null : PATH_DRIVE.exec(base.path);
  setPath(url, rest, drive ? [drive[0].slice(1)] : []);
  return true;
}

/**
 * @param {UrlRecord} url
 * @param {string} text between the scheme and the query
 * @param {UrlRecord} [base] of the same scheme
 */
function parseBody(url, text, base) {
  if (url.scheme === 'file') return parseFile(url, text, base);
  if (base && !text.startsWith('//')) return parseRelative(url, text, base);
  if (isSpecial(url)) return parseAuthority(url, text.replace(/^\/+/, ''));
  if (text.startsWith('//')) return parseAuthority(url, text.slice(2));
  url.opaque = text[0] !== '/';
  if (url.opaque) url.path = percent.encodeControls(text);
  else setPath(url, text.slice(1));
  return true;
}

/** @param {UrlRecord} url @param {string} text */
const encodeQuery = (url, text) =>
  isSpecial(url) ? percent.encodeSpecialQuery(text) : percent.encodeQuery(text);

/** @param {string} input @param {UrlRecord} [base] @returns {UrlRecord | undefined} */
function parseUrl(input, base) {
  if (/[\0- ]/.test(input))
    input = removeBreaks(input.replace(/^[\0- ]+|(?<![\0- ])[\0- ]+$/g, ''));
  const [located, fragment] = cut(input, '#');
  const [text, query] = cut(located, '?');
  const written = SCHEME.exec(text)?.[0];
  const scheme = written?.toLowerCase() ?? base?.scheme;
  if (scheme === undefined) return undefined;
  /** @type {UrlRecord} */
  const url = {
    scheme,
    username: '',
    password: '',
    host: null,
    port: '',
    path: '',
    opaque: false,
    query,
    fragment,
  };
  if (query !== null) url.query = encodeQuery(url, query);
  if (fragment !== null) url.fragment = percent.encodeFragment(fragment);
  if (!written && base?.opaque)
    return input[0] === '#' ? { ...base, fragment: url.fragment } : undefined;
  const relative = !written || (isSpecial(url) && scheme === base?.scheme);
  const body = withSlashes(url, written ? text.slice(written.length + 1) : text);
  return parseBody(url, body, relative ? base : undefined) ? url : undefined;
}

/** @param {UrlRecord} url */
function serializeUrl({ scheme, username, password, host, port, path, query, fragment }) {
  const user = username || password ? `${username}${password && `:${password}`}@` : '';
  let authority = `//${user}${host}${port && `:${port}`}`;
  if (host === null) authority = path.startsWith('//') ? '/.' : '';
  return `${scheme}:${authority}${path}${query === null ? '' : `?${query}`}${fragment === null ? '' : `#${fragment}`}`;
}

module.exports = {
  SCHEME,
  SPECIAL,
  cutPort,
  encodeQuery,
  isSpecial,
  parseUrl,
  removeBreaks,
  serializeUrl,
  setAbsolutePath,
  setHost,
  setPort,
  withSlashes,
};
