'use strict';
// Where text ends up on a terminal.

const ZERO_WIDTH = /[\p{Cc}\p{Cf}\p{Me}\p{Mn}]/u;
const WIDE =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\u303e\u3041-\u3247\u3250-\u4dbf\u4e00-\ua4c6\ua960-\ua97c\uac00-\ud7a3\uf900-\ufaff\ufe10-\ufe19\ufe30-\ufe6b\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}]/u;

/** @param {string} character */
function widthOfCharacter(character) {
  if (character >= ' ' && character < '\x7f') return 1;
  return ZERO_WIDTH.test(character) ? 0 : WIDE.test(character) ? 2 : 1;
}

/**
 * @param {string} text
 * @param {number} columns
 * @param {number} tabSize
 * @returns {{cols: number, rows: number}}
 */
function positionAfter(text, columns = Infinity, tabSize = 8) {
  let offset = 0;
  let rows = 0;
  for (const character of text.includes('\x1b')
    ? require('node:util').stripVTControlCharacters(text)
    : text) {
    if (character === '\n') {
      rows += Math.ceil(offset / columns) || 1;
      offset = 0;
    } else if (character === '\t') {
      offset += tabSize - (offset % tabSize);
    } else {
      const width = widthOfCharacter(character);
      // A wide character does not start in the last column.
      offset += width + Number(width === 2 && (offset + 1) % columns === 0);
    }
  }
  return { cols: offset % columns, rows: rows + Math.floor(offset / columns) };
}

/**
 * Lays completions out in columns. An empty one separates groups.
 * @param {string[]} items
 * @param {number} columns
 */
function tabulate(items, columns) {
  const widths = items.map((item) => positionAfter(item).cols);
  const cell = widths.reduce((a, b) => Math.max(a, b)) + 2;
  const perRow = (columns !== Infinity && Math.floor(columns / cell)) || 1;
  let text = '\r\n';
  let used = 0;
  items.forEach((item, i) => {
    if (item === '' || used === perRow) [text, used] = [`${text}\r\n`, 0];
    if (item === '') return void (text += '\r\n');
    text += (used++ > 0 ? ' '.repeat(cell - widths[i - 1]) : '') + item;
  });
  return used > 0 ? `${text}\r\n\r\n` : text;
}

module.exports = { positionAfter, tabulate };
