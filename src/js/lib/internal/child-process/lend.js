'use strict';
// Sockets, and other children's outputs, that are given to a child as its standard streams.
// libeddy sees to what a socket's handle holds. This adds what its streams hold.

const { OUTPUT, PIPE } = require('binding:child_process');

/** @param {any} given @returns {boolean} */
const isSocket = (given) => typeof given?._handle?.pushBack === 'function';

/** Moves what has been read ahead to the handle, from where the child gets it. @param {any} given */
function returnReadAhead(given) {
  const state = isSocket(given) && given.readable && given._readableState;
  if (!state || state.length === 0) return;
  const { Buffer } = require('node:buffer');
  const { buffer, decoder, encoding } = state;
  const chunks = [...buffer].map((chunk) => Buffer.from(chunk, encoding));
  if (decoder) {
    chunks.push(Buffer.from(decoder.lastChar.subarray(0, decoder.lastTotal - decoder.lastNeed)));
    decoder.end();
  }
  const status = given._handle.pushBack(Buffer.concat(chunks));
  if (status < 0) throw require('../system-errors').errnoError(status, 'spawn');
  buffer.clear();
  state.length = 0;
  // The handle will tell of the end again.
  state.ended = false;
}

/**
 * A two-way socket beyond the standard streams is left out: libeddy cannot feed the child with it.
 * @param {any[]} stdio @returns {any[]} the sockets that the child is to read
 */
const inputsAmong = (stdio) =>
  stdio.filter((given, i) => given._handle && given.readable && (i === 0 || (i > 2 && given.writableFinished)));

/** @param {any[]} stdio */
function prepareInputs(stdio) {
  for (const input of inputsAmong(stdio)) {
    returnReadAhead(input);
    // The output of a child is a socket pair, which libeddy takes for two-way until it is shut.
    if (input !== stdio[0] && isSocket(input)) input._final(() => {});
  }
}

/** @param {any[]} stdio @returns {boolean} whether an output's own buffer holds writes */
const hasWaitingWrites = (stdio) =>
  stdio.slice(1, 3).some((given) => isSocket(given) && given.writableLength > 0);

/**
 * A child that wrote to a socket with unsent writes would cut into them. It gets a pipe instead.
 * @param {any[]} stdio as given @param {number[]} descriptors
 */
function withPipesForSockets(stdio, descriptors) {
  return descriptors.map((fd, i) => {
    if ((i !== 1 && i !== 2) || !isSocket(stdio[i])) return fd;
    return i === 2 && stdio[2] === stdio[1] ? OUTPUT : PIPE;
  });
}

/** @param {any} output of the child @param {any} socket @returns {Promise<void>} for the end */
function relay(output, socket) {
  const stop = () => output.destroy();
  socket.once('close', stop);
  output.on('error', stop).pipe(socket, { end: false });
  return new Promise((resolve) =>
    output.once('close', () => {
      socket.off('close', stop);
      resolve();
    }),
  );
}

module.exports = { inputsAmong, prepareInputs, hasWaitingWrites, withPipesForSockets, relay };
