'use strict';
// Packages fall back on this polyfill where the globals are missing.

module.exports = globalThis;
