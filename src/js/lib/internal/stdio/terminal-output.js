'use strict';

const { OutputStream } = require('./output-stream');
const { getColorDepth, hasColors } = require('./colors');
const { openTerminal } = require('./terminal');

const TERMINAL = Symbol('terminal');

/** @this {any} @param {number} fd @returns {any} */
function WriteStream(fd) {
  if (!(this instanceof WriteStream)) return Reflect.construct(WriteStream, [fd]);
  const terminal = openTerminal(fd);
  OutputStream.call(this, fd);
  const [columns, rows] = terminal.size() ?? [];
  Object.assign(this, { [TERMINAL]: terminal, columns, rows });
}
Object.setPrototypeOf(WriteStream, OutputStream);
Object.setPrototypeOf(WriteStream.prototype, OutputStream.prototype);

/** @type {Record<string, any> & ThisType<any>} */
const METHODS = {
  isTTY: true,
  getColorDepth,
  hasColors,
  getWindowSize() {
    return [this.columns, this.rows];
  },
  _refreshSize() {
    const [columns, rows] = this[TERMINAL].size() ?? this.getWindowSize();
    if (columns !== this.columns || rows !== this.rows)
      Object.assign(this, { columns, rows }).emit('resize');
  },
};
for (const name of ['cursorTo', 'moveCursor', 'clearLine', 'clearScreenDown']) {
  METHODS[name] = function (/** @type {unknown[]} */ ...args) {
    return require('node:readline')[name](this, ...args);
  };
}
Object.assign(WriteStream.prototype, METHODS);

module.exports = { WriteStream };
