'use strict';
// A worker's standard streams, which travel over its control port.

const { Readable, Writable } = require('node:stream');

/** @param {any} control @param {number} fd */
function writableTo(control, fd) {
  return new Writable({
    decodeStrings: false,
    /** @param {any} data @param {string} encoding @param {() => void} done */
    write(data, encoding, done) {
      const isText = typeof data === 'string' && encoding === 'utf8';
      // A copy, as a Buffer would take all the memory that it shares along.
      const chunk = isText
        ? data
        : new Uint8Array(require('node:buffer').Buffer.from(data, encoding));
      control.postMessage({ type: 'data', fd, chunk });
      done();
    },
    /** @param {() => void} done */
    final(done) {
      if (fd === 0) control.postMessage({ type: 'data', fd, chunk: null });
      done();
    },
  });
}

/** Keeps the worker alive only once it is read. @param {any} control @param {boolean} connected */
function readableFrom(control, connected) {
  const stream = new Readable({ read: () => (connected ? control.ref() : stream.push(null)) });
  control.on('message', (/** @type {any} */ { chunk }) => stream.push(chunk) || control.unref());
  control.unref();
  return stream;
}

module.exports = { writableTo, readableFrom };
