'use strict';
// RegExp.$1 and the like, which the engine lacks. Remembering each match slows every regular
// expression, so this loads only once a file mentions one of them.

const { exec } = RegExp.prototype;
/** @type {string[] & {index: number, input: string}} */
let last = Object.assign([''], { index: 0, input: '' });

// The engine's test(), match(), replace() and split() all call this.
Object.assign(RegExp.prototype, {
  /** @param {string} text */
  exec(text) {
    const match = exec.call(this, text);
    if (match) last = Object.assign(match.slice(), { index: match.index, input: match.input });
    return match;
  },
});

/** @param {string[]} names @param {() => string | undefined} read */
function define(names, read) {
  for (const name of names)
    Object.defineProperty(RegExp, name, { get: () => read() ?? '', set() {}, configurable: true });
}

for (let n = 1; n <= 9; n++) define([`$${n}`], () => last[n]);
define(['input', '$_'], () => last.input);
define(['lastMatch', '$&'], () => last[0]);
define(['lastParen', '$+'], () => last.slice(1).at(-1));
define(['leftContext', '$`'], () => last.input.slice(0, last.index));
define(['rightContext', "$'"], () => last.input.slice(last.index + last[0].length));
