'use strict';

const { Socket } = require('node:net');
const { openTerminal } = require('./terminal');

const TERMINAL = Symbol('terminal');

/** @this {any} @param {number} fd @param {object} [options] @returns {any} */
function ReadStream(fd, options) {
  if (!new.target) return Reflect.construct(ReadStream, [fd, options]);
  const terminal = openTerminal(fd);
  const stream = require('./input-socket').openInputSocket(fd, options, new.target);
  const restore = () => terminal.close();
  // The process may end without closing its handles, which would leave the terminal raw.
  process.on('exit', restore);
  stream.on('close', () => process.off('exit', restore) && restore());
  return Object.assign(stream, { [TERMINAL]: terminal, isRaw: false, isTTY: true });
}
Object.setPrototypeOf(ReadStream, Socket);
Object.setPrototypeOf(ReadStream.prototype, Socket.prototype);

/** @this {any} @param {unknown} raw */
ReadStream.prototype.setRawMode = function (raw) {
  const status = this.destroyed || process._exiting ? 0 : this[TERMINAL].setRaw(raw);
  if (status < 0) this.emit('error', require('../system-errors').errnoError(status, 'setRawMode'));
  else this.isRaw = !!raw;
  return this;
};

module.exports = { ReadStream };
