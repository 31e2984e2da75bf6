'use strict';

const { Socket } = require('node:net');

/**
 * Returns a socket on a pipe or terminal that others may read too. It reads only while asked to.
 * @param {number} fd @param {object} [options] @param {Function} [Class] of the result
 */
function openInputSocket(fd, options, Class = Socket) {
  return Reflect.construct(Socket, [{ ...options, fd, readable: true, writable: false, manualStart: true }], Class);
}

module.exports = { openInputSocket };
