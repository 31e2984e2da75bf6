'use strict';
// Atomics.waitAsync(), which the engine lacks. A waiter subscribes to its word's address, and
// Atomics.notify() publishes there once it has woken the threads that block.

const binding = require('binding:worker');

/** @param {Int32Array} array @param {unknown} index */
const topicOf = (array, index) =>
  `word ${binding.addressOf(array) + (Math.trunc(Number(index)) || 0) * array.BYTES_PER_ELEMENT}`;

/** @type {Set<object>} the ports of waiters, which nothing else keeps from being collected */
const waiting = new Set();

/** @param {any} array @param {number} index @param {any} expected @param {unknown} [timeout] */
function waitAsync(array, index, expected, timeout) {
  Atomics.wait(array, index, expected, 0); // checks the arguments
  // Subscribing comes before the comparison, so that no notification can fall between them.
  const [own, other] = binding.channel();
  const subscription = binding.subscribe(topicOf(array, index), other, true);
  const close = () => [subscription, own].forEach((handle) => handle.close());
  const outcome = Atomics.wait(array, index, expected, 0);
  const delay = Number(timeout);
  if (outcome !== 'timed-out' || delay <= 0) {
    const value = outcome === 'timed-out' && own.receive(true) ? 'ok' : outcome;
    close();
    return { async: false, value };
  }
  const { setTimeout, clearTimeout } = require('node:timers');
  const value = new Promise((resolve) => {
    const settle = () => {
      subscription.close();
      resolve(own.receive(true) ? 'ok' : 'timed-out');
      clearTimeout(timer);
      waiting.delete(own);
      close();
    };
    // As on Node, a waiter does not keep the script running.
    const timer = delay < 2 ** 31 ? setTimeout(settle, delay).unref() : undefined;
    waiting.add(Object.assign(own, { onready: settle, array }));
    own.setStarted(true);
  });
  return { async: true, value };
}

/** @param {Atomics} atomics the engine's */
function complete(atomics) {
  const wakeBlocked = atomics.notify;
  Object.defineProperty(atomics, 'waitAsync', {
    value: waitAsync,
    writable: true,
    configurable: true,
  });
  return Object.assign(atomics, {
    /** @param {Int32Array} array @param {number} index */
    notify(array, index, count = Infinity) {
      const woken = wakeBlocked(array, index, count);
      return woken + binding.publish(topicOf(array, index), [], '', Math.trunc(count) - woken);
    },
  });
}

module.exports = { complete };
