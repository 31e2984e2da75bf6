'use strict';

const { defineLazy } = require('./internal/lazy');
const { clearLine, clearScreenDown, cursorTo, moveCursor } = require('./internal/readline/cursor');
const { Interface: Base, ask } = require('./internal/readline/interface');

/** @this {any} @param {any[]} args @returns {any} */
function Interface(...args) {
  if (!(this instanceof Interface)) return Reflect.construct(Interface, args);
  Reflect.apply(Base, this, args);
}
Object.setPrototypeOf(Interface, Base);
Object.setPrototypeOf(Interface.prototype, Base.prototype);

/** @this {any} @param {string} query @param {any} options @param {any} [callback] */
function question(query, options, callback) {
  if (typeof options === 'function') [options, callback] = [undefined, options];
  if (typeof callback === 'function') ask(this, query, options?.signal, callback, () => {});
}

/** @this {any} @param {string} query @param {any} [options] */
function promisedQuestion(query, options) {
  return new Promise((resolve, reject) => ask(this, query, options?.signal, resolve, reject));
}

Object.assign(Interface.prototype, {
  question: Object.assign(question, {
    [Symbol.for('nodejs.util.promisify.custom')]: promisedQuestion,
  }),
  /** @this {any} @param {string} line @param {Function} done */
  _askCompleter(line, done) {
    if (this.completer.length === 2) this.completer(line, done);
    else done(null, this.completer(line));
  },
});

/** @param {unknown[]} args */
function createInterface(...args) {
  return Reflect.construct(Interface, args);
}

module.exports = {
  Interface,
  clearLine,
  clearScreenDown,
  createInterface,
  cursorTo,
  emitKeypressEvents: (/** @type {unknown} */ stream, /** @type {unknown} */ owner) =>
    require('./internal/readline/keys').emitKeypressEvents(stream, owner),
  moveCursor,
};
defineLazy(module.exports, 'promises', () => require('./readline/promises'));
