'use strict';

const { Duplex } = require('node:stream');

/** @param {object} [options] @returns {any[]} two streams, each reading what the other writes */
function duplexPair(options) {
  /** @type {((() => void) | undefined)[]} for each side, the write that waits for it to read */
  const waiting = [];
  const sides = [0, 1].map(
    (own) =>
      new Duplex({
        ...options,
        read() {
          const resume = waiting[own];
          waiting[own] = undefined;
          resume?.();
        },
        /** @param {any} chunk @param {string} _encoding @param {() => void} done */
        write(chunk, _encoding, done) {
          if (chunk.length === 0) return process.nextTick(done);
          waiting[1 - own] = done;
          sides[1 - own].push(chunk);
        },
        /** @param {() => void} done */
        final(done) {
          sides[1 - own].on('end', done).push(null);
        },
      }),
  );
  return sides;
}

module.exports = { duplexPair };
