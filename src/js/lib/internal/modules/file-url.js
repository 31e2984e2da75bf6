'use strict';
// Just enough of file: URLs to name ES modules, so that loading one does not load a URL parser.

/** @param {string} path an absolute one */
const toUrl = (path) => `file://${encodeURI(path).replace(/[?#]/g, encodeURIComponent)}`;

/** @param {string} url */
const toPath = (url) => decodeURIComponent(url.replace(/^file:(\/\/[^/]*)?|[?#].*$/gs, ''));

/** @param {string} url @returns {string} its query and fragment */
const suffixOf = (url) => /[?#].*$/s.exec(url)?.[0] ?? '';

module.exports = { toUrl, toPath, suffixOf };
