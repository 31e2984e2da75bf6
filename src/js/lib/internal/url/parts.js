'use strict';
// Reading and changing each property of a URL. A value that is not valid is ignored.

const parser = require('./parser');
const percent = require('./percent');

const { isSpecial, removeBreaks, setHost, setPort, withSlashes } = parser;

/** @typedef {import('./parser').UrlRecord} UrlRecord */

/** @param {UrlRecord} url */
const hasServer = (url) => !!url.host && url.scheme !== 'file';

/** @param {UrlRecord} url @returns {string} */
const hostOf = ({ host, port }) => (host ?? '') + (port && `:${port}`);

/** @param {UrlRecord} url @returns {string} */
function originOf(url) {
  const inner = url.scheme === 'blob' ? parser.parseUrl(url.path) : undefined;
  if (inner && /^https?$/.test(inner.scheme)) return originOf(inner);
  return isSpecial(url) && url.scheme !== 'file' ? `${url.scheme}://${hostOf(url)}` : 'null';
}

/** @param {UrlRecord} url @param {string} value */
function changeScheme(url, value) {
  const scheme = parser.SCHEME.exec(`${removeBreaks(value)}:`)?.[0].toLowerCase();
  if (!scheme || isSpecial(url) !== scheme in parser.SPECIAL) return;
  if (
    scheme === 'file'
      ? url.username || url.password || url.port
      : url.scheme === 'file' && !url.host
  )
    return;
  url.scheme = scheme;
  setPort(url, url.port);
}

/** @param {UrlRecord} url @param {string} value @param {boolean} withPort */
function changeHost(url, value, withPort) {
  if (url.opaque) return;
  const text = withSlashes(url, removeBreaks(value)).split(/[/?#]/, 1)[0];
  const [host, port] = url.scheme === 'file' ? [text, null] : parser.cutPort(text);
  if (port !== null && !withPort) return;
  if (host === '' && (port !== null || url.username || url.password || url.port)) return;
  if (setHost(url, host) && port) changePort(url, port);
}

/** @param {UrlRecord} url @param {string} value */
function changePort(url, value) {
  const digits = /^\d+/.exec(removeBreaks(value))?.[0];
  if (hasServer(url) && (digits || value === '')) setPort(url, digits ?? '');
}

/** @param {UrlRecord} url @param {string} value */
function changePath(url, value) {
  const text = withSlashes(url, removeBreaks(value));
  if (url.opaque) return;
  parser.setAbsolutePath(
    url,
    text[0] === '/' || (text === '' && url.host !== null) ? text : `/${text}`,
  );
}

/** @param {UrlRecord} url @param {'query' | 'fragment'} part @param {string | null} text */
function changeSuffix(url, part, text) {
  url[part] = text;
  // Spaces at the very end would be lost when the URL is next parsed.
  if (url.opaque && url.query === null && url.fragment === null) url.path = url.path.trimEnd();
}

/** @param {'username' | 'password'} part @returns {Part} */
const credential = (part) => ({
  read: (url) => url[part],
  write: (url, value) => hasServer(url) && (url[part] = percent.encodeUser(value)),
});

/**
 * @typedef {{read(url: UrlRecord): string, write?(url: UrlRecord, value: string): unknown}} Part
 */

/** @type {Record<string, Part>} */
const PARTS = {
  origin: { read: originOf },
  protocol: { read: (url) => `${url.scheme}:`, write: changeScheme },
  username: credential('username'),
  password: credential('password'),
  host: { read: hostOf, write: (url, value) => changeHost(url, value, true) },
  hostname: { read: (url) => url.host ?? '', write: (url, value) => changeHost(url, value, false) },
  port: { read: (url) => url.port, write: changePort },
  pathname: { read: (url) => url.path, write: changePath },
  search: {
    read: (url) => (url.query ? `?${url.query}` : ''),
    write: (url, value) =>
      changeSuffix(
        url,
        'query',
        value ? parser.encodeQuery(url, removeBreaks(value.replace(/^\?/, ''))) : null,
      ),
  },
  hash: {
    read: (url) => (url.fragment ? `#${url.fragment}` : ''),
    write: (url, value) =>
      changeSuffix(
        url,
        'fragment',
        value ? percent.encodeFragment(removeBreaks(value.replace(/^#/, ''))) : null,
      ),
  },
};

module.exports = { PARTS };
