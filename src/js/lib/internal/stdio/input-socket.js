'use strict';

const { Socket } = require('node:net');

/** Leaves further input in the kernel, until the socket is read again. @param {any} socket */
function stopReading(socket) {
  socket._readableState.reading = false;
  require('../net/socket').setReading(socket, false);
}

/**
 * Returns a socket on a pipe or terminal that others may read too. It reads only while asked to.
 * @param {number} fd @param {object} [options] @param {Function} [Class] of the result
 */
function openInputSocket(fd, options, Class = Socket) {
  const settings = { ...options, fd, readable: true, writable: false, manualStart: true };
  const socket = Reflect.construct(Socket, [settings], Class);
  // A socket reads ahead while it is paused, which here would keep the process alive. A microtask
  // follows the tick in which the stream asks for more.
  const check = () =>
    socket.readableFlowing === false && !socket.listenerCount('readable') && stopReading(socket);
  return socket.on('pause', () => require('binding:loop').queueMicrotask(check));
}

module.exports = { openInputSocket, stopReading };
