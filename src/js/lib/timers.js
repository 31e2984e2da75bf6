'use strict';
// expose: globalThis.setTimeout globalThis.setInterval globalThis.setImmediate
// expose: globalThis.clearTimeout globalThis.clearInterval globalThis.clearImmediate

const binding = require('binding:timers');
const { defineLazy } = require('./internal/lazy');

const { setTimeout, setInterval, setImmediate, clearTimeout, clearInterval, clearImmediate } =
  binding;

/** @param {object} prototype @param {Function} constructor @param {Function} clear */
function finishClass(prototype, constructor, clear) {
  constructor.prototype = prototype;
  const hidden = { writable: true, configurable: true };
  Object.defineProperty(prototype, 'constructor', { ...hidden, value: constructor });
  Object.defineProperty(prototype, Symbol.dispose, {
    ...hidden,
    value() {
      clear(this);
    },
  });
}

finishClass(binding.Timeout, function Timeout() {}, clearTimeout);
finishClass(binding.Immediate, function Immediate() {}, clearImmediate);

const promises = () => require('./timers/promises');
const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom');
defineLazy(setTimeout, PROMISIFIED, () => promises().setTimeout);
defineLazy(setImmediate, PROMISIFIED, () => promises().setImmediate);

module.exports = {
  setTimeout,
  clearTimeout,
  setImmediate,
  clearImmediate,
  setInterval,
  clearInterval,
};
defineLazy(module.exports, 'promises', promises);
for (const name of ['enroll', 'unenroll', 'active', '_unrefActive']) {
  defineLazy(module.exports, name, () => Reflect.get(require('./internal/enrolled-timers'), name));
}
