'use strict';
// Quoting text, and measuring it on a terminal.

/* eslint-disable no-control-regex */
const NEEDS_ESCAPE = /[\0-\x1f'\\\x7f-\x9f\ud800-\udfff]/;
const ESCAPED = /[\0-\x1f'\\\x7f-\x9f\ud800-\udfff]/gu;
const TERMINAL_CODE =
  /[\x1b\x9b][[\]()#;?]*(?![[\]()#;?])(?:[-\w/#&.:=?%@~;]*(?:\x07|\x1b\\|\x9c)|(?:\d{1,4}(?:;\d{0,4})*)?[\dA-PR-TZcf-nq-uy=><~])/g;
const COLOR_CODE = /\x1b\[\d\d?m/g;
const NOT_PLAIN = /[^ -~]/;
const NO_WIDTH = /(?!\xad)[\p{Cc}\p{Cf}\p{Me}\p{Mn}]/u;
const WIDE =
  /[\u1100-\u115f\u2329\u232a\u2e80-\u303e\u3041-\u3247\u3250-\u4dbf\u4e00-\ua4c6\ua960-\ua97c\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6b\uff01-\uff60\uffe0-\uffe6\u{1b000}-\u{1b2ff}\u{1f200}-\u{1f265}\u{20000}-\u{3fffd}\p{Emoji_Presentation}]/u;
/* eslint-enable no-control-regex */

/** @type {Record<string, string>} */
const SHORT_ESCAPES = {
  '\b': '\\b',
  '\t': '\\t',
  '\n': '\\n',
  '\f': '\\f',
  '\r': '\\r',
  '\\': '\\\\',
};

/** @param {string} text @param {string} [mark] the quotation mark that will surround it */
function escape(text, mark = "'") {
  if (!NEEDS_ESCAPE.test(text)) return text;
  return text.replace(ESCAPED, (character) => {
    if (character === "'") return mark === "'" ? "\\'" : character;
    const code = character.charCodeAt(0);
    if (code > 0xff) return `\\u${code.toString(16)}`;
    return SHORT_ESCAPES[character] ?? `\\x${code.toString(16).toUpperCase().padStart(2, '0')}`;
  });
}

/** Uses the quotation mark that needs no escape, if there is one. @param {string} text */
function quote(text) {
  let mark = "'";
  if (text.includes("'")) {
    if (!text.includes('"')) mark = '"';
    else if (!text.includes('`') && !text.includes('${')) mark = '`';
  }
  return mark + escape(text, mark) + mark;
}

/** @param {string} text */
const stripTerminalCodes = (text) => text.replace(TERMINAL_CODE, '');

/** @param {string} text */
const stripColors = (text) => text.replace(COLOR_CODE, '');

/** @param {string} text @returns {number} the columns that it takes on a terminal */
function displayWidth(text) {
  if (!NOT_PLAIN.test(text)) return text.length;
  let width = 0;
  for (const character of stripTerminalCodes(text).normalize()) {
    if (!NO_WIDTH.test(character)) width += WIDE.test(character) ? 2 : 1;
  }
  return width;
}

/** @param {number} count @param {string} noun @returns {string} such as "3 more items" */
const counted = (count, noun) => `${count} ${noun}${count > 1 ? 's' : ''}`;

module.exports = { escape, quote, stripTerminalCodes, stripColors, displayWidth, counted };
