'use strict';

const binding = require('binding:tty');
const { defineLazy } = require('./internal/lazy');

/** @param {any} fd */
exports.isatty = (fd) => Number.isInteger(fd) && fd >= 0 && fd < 2 ** 31 && binding.isatty(fd);

// Most packages only ask isatty(), which must not load streams and sockets.
defineLazy(exports, 'ReadStream', () => require('./internal/stdio/terminal-input').ReadStream);
defineLazy(exports, 'WriteStream', () => require('./internal/stdio/terminal-output').WriteStream);
