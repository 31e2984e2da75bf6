'use strict';
// V8's words for what is wrong with JSON text. Unlike the engine's they say where, and packages
// read that from them.

const SPACE = /[ \t\r\n]*/y;
// eslint-disable-next-line no-control-regex
const PLAIN_TEXT = /[^"\\\0-\x1f]*/y;
const ESCAPE = /["\\/bfnrt]|u[\da-fA-F]{4}/y;
const PART_OF_ESCAPE = /u[\da-fA-F]*/y;
const DIGITS = /\d*/y;
const STRINGIFIED = ['undefined', 'NaN', 'Infinity', '[object Object]'];
/** How much text is quoted on each side of a stray character. */
const CONTEXT = 10;

/** Each method moves past something, or throws a SyntaxError. */
class Scanner {
  at = 0;

  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }

  /** @param {RegExp} pattern @returns {boolean} whether that moved on */
  skip(pattern) {
    const start = (pattern.lastIndex = this.at);
    if (pattern.test(this.text)) this.at = pattern.lastIndex;
    return this.at > start;
  }

  /** @param {string} choices @returns {boolean} whether one of the characters was next */
  take(choices) {
    const found = this.at < this.text.length && choices.includes(this.text[this.at]);
    if (found) this.at++;
    return found;
  }

  /** @param {string} mark */
  takeAfterSpace(mark) {
    this.skip(SPACE);
    return this.take(mark);
  }

  /** @param {string} problem */
  failure(problem) {
    return new SyntaxError(`${problem} in JSON at position ${this.at}`);
  }

  unexpected() {
    const { text, at } = this;
    if (at >= text.length) return new SyntaxError('Unexpected end of JSON input');
    if (/[-\d]/.test(text[at])) return this.failure('Unexpected number');
    if (text[at] === '"') return this.failure('Unexpected string');
    if (STRINGIFIED.includes(text)) return new SyntaxError(`"${text}" is not valid JSON`);
    const long = text.length > 2 * CONTEXT;
    const before = long && at >= CONTEXT ? '...' : '';
    const after = long && at < text.length - CONTEXT ? '...' : '';
    const part = text.slice(before ? at - CONTEXT : 0, after ? at + CONTEXT : undefined);
    const quoted = `${before}"${part}"${after}`;
    return new SyntaxError(`Unexpected token '${text[at]}', ${quoted} is not valid JSON`);
  }

  restOfString() {
    for (this.skip(PLAIN_TEXT); !this.take('"'); this.skip(PLAIN_TEXT)) {
      if (this.at >= this.text.length) throw this.failure('Unterminated string');
      if (!this.take('\\')) throw this.failure('Bad control character in string literal');
      if (this.skip(ESCAPE)) continue;
      if (this.skip(PART_OF_ESCAPE)) throw this.failure('Bad Unicode escape');
      throw this.text[this.at] <= '\xff'
        ? this.failure('Bad escaped character')
        : this.unexpected();
    }
  }

  number() {
    this.take('-');
    if (this.take('0')) {
      if (/\d/.test(this.text.charAt(this.at))) throw this.unexpected();
    } else if (!this.skip(DIGITS)) {
      throw this.failure('No number after minus sign');
    }
    if (this.take('.') && !this.skip(DIGITS)) throw this.failure('Unterminated fractional number');
    if (!this.take('eE')) return;
    this.take('+-');
    if (!this.skip(DIGITS)) throw this.failure('Exponent part is missing a number');
  }

  /** @param {boolean} first */
  key(first) {
    if (!this.takeAfterSpace('"'))
      throw this.failure(
        first ? "Expected property name or '}'" : 'Expected double-quoted property name',
      );
    this.restOfString();
    if (!this.takeAfterSpace(':'))
      throw first ? this.failure("Expected ':' after property name") : this.unexpected();
  }

  /** @param {']' | '}'} close */
  members(close) {
    if (this.takeAfterSpace(close)) return;
    for (let first = true; first || this.takeAfterSpace(','); first = false) {
      if (close === '}') this.key(first);
      this.value();
    }
    const member = close === '}' ? 'property value' : 'array element';
    if (!this.take(close)) throw this.failure(`Expected ',' or '${close}' after ${member}`);
  }

  /** @returns {void} */
  value() {
    if (this.takeAfterSpace('"')) return this.restOfString();
    if (this.take('{')) return this.members('}');
    if (this.take('[')) return this.members(']');
    const next = this.text.charAt(this.at);
    if (/[-\d]/.test(next)) return this.number();
    const word = ['true', 'false', 'null'].find((each) => each[0] === next);
    if (!word || ![...word].every((letter) => this.take(letter))) throw this.unexpected();
  }
}

/** @param {string} text @returns {unknown} a SyntaxError, unless the text is sound */
function findJsonError(text) {
  const scanner = new Scanner(text);
  try {
    scanner.value();
  } catch (error) {
    return error instanceof SyntaxError ? error : undefined;
  }
  scanner.skip(SPACE);
  if (scanner.at === text.length) return undefined;
  return new SyntaxError(
    `Unexpected non-whitespace character after JSON at position ${scanner.at}`,
  );
}

module.exports = { findJsonError };
