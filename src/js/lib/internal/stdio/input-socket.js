'use strict';

const { Socket } = require('node:net');

/**
 * Returns a socket on a pipe or terminal that others may read too. It reads only while asked to.
 * @param {number} fd @param {object} [options] @param {Function} [Class] of the result
 */
function openInputSocket(fd, options, Class = Socket) {
  const settings = { ...options, fd, readable: true, writable: false, manualStart: true };
  const socket = Reflect.construct(Socket, [settings], Class);
  // A socket reads ahead while it is paused, which here would keep the process alive.
  const stopReading = () => {
    if (socket.readableFlowing !== false || !socket._handle) return;
    socket._readableState.reading = false;
    socket._handle.setReading(false);
  };
  return socket.on('pause', () => process.nextTick(stopReading));
}

module.exports = { openInputSocket };
