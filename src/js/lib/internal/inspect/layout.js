'use strict';
// Arranges the entries of an object on one line, on one line each, or in columns.

const { displayWidth, stripColors } = require('./text');

/** @typedef {import('./printer').Printer} Printer */

const GAP = ', '.length;
/** A character is about this much taller than wide, so this ratio makes a block look square. */
const CHARACTER_ASPECT = 2.5;
const MOST_COLUMNS = 15;
const LONG_ROW = 1 << 14;

/**
 * @param {Printer} printer
 * @param {string[]} entries
 * @param {number} used columns
 * @param {string} label
 */
function fitsOnLine({ options }, entries, used, label) {
  let total = used + entries.length;
  if (total + entries.length > options.breakLength) return false;
  for (const entry of entries) total += (options.colors ? stripColors(entry) : entry).length;
  return total <= options.breakLength && !label.includes('\n');
}

/**
 * @param {Printer} printer
 * @param {number[]} widths
 * @param {number} entryCount
 * @returns {number}
 */
function countColumns({ options, indent }, widths, entryCount) {
  const total = widths.reduce((sum, width) => sum + width + GAP, 0);
  const widest = widths.reduce((most, width) => Math.max(most, width), 0) + GAP;
  if (widest * 3 + indent >= options.breakLength) return 1;
  if (total / widest <= 5 && widest - GAP > 6) return 1;
  const unevenness = Math.sqrt(widest - total / entryCount);
  const typical = Math.max(widest - 3 - unevenness, 1);
  const square = Math.round(Math.sqrt(CHARACTER_ASPECT * typical * widths.length) / typical);
  const room = Math.floor((options.breakLength - indent) / widest);
  return Math.min(square, room, options.compact * 4, MOST_COLUMNS);
}

/** @param {Printer} printer @param {string[]} entries @param {any} list @returns {string[]} rows */
function inColumns(printer, entries, list) {
  const cells = printer.options.maxArrayLength < entries.length ? entries.slice(0, -1) : entries;
  const widths = cells.map(displayWidth);
  const columns = countColumns(printer, widths, entries.length);
  if (columns <= 1) return entries;
  /** @type {number[]} */
  const columnWidths = new Array(columns).fill(0);
  widths.forEach(
    (width, i) => (columnWidths[i % columns] = Math.max(columnWidths[i % columns], width)),
  );
  const numeric = entries.every(
    (_, i) => typeof list[i] === 'number' || typeof list[i] === 'bigint',
  );
  const rows = [];
  for (let first = 0; first < cells.length; first += columns) {
    const row = cells.slice(first, first + columns).map((cell, column, { length }) => {
      const padding = ' '.repeat(columnWidths[column] - widths[first + column]);
      if (column === length - 1) return numeric ? padding + cell : cell;
      return numeric ? `${padding}${cell}, ` : `${cell}, ${padding}`;
    });
    rows.push(row.join(''));
  }
  return rows.concat(entries.slice(cells.length));
}

/**
 * The engine's join() copies, and its + does not. Copying long text at each level of a deep value
 * would take cubic time.
 * @param {string[]} rows @param {string} separator
 */
function joined(rows, separator) {
  if (!rows.some((row) => row.length > LONG_ROW)) return rows.join(separator);
  return rows.reduce((text, row) => text + separator + row);
}

/**
 * The layout of `compact: true`.
 * @param {Printer} printer
 * @param {string[]} entries
 * @param {Frame} frame
 */
function arrangeTightly(printer, entries, { label, open, close }) {
  const start = label ? `${open} ${label}` : open;
  if (fitsOnLine(printer, entries, 0, label)) return `${start} ${entries.join(', ')} ${close}`;
  const newline = `\n${' '.repeat(printer.indent)}  `;
  return (
    start + (start.length === 1 ? ' ' : newline) + joined(entries, `,${newline}`) + ` ${close}`
  );
}

/**
 * @typedef {object} Frame
 * @property {string} label what stands before the opening, such as "[Function: f]"
 * @property {string} open
 * @property {string} close
 * @property {unknown} [list] the value, if its entries may go in columns
 */

/** @param {Printer} printer @param {string[]} entries @param {Frame} frame @param {number} level */
function arrange(printer, entries, frame, level) {
  const { compact } = printer.options;
  if (compact === true) return arrangeTightly(printer, entries, frame);
  const { label, open, close, list } = frame;
  const start = label ? `${label} ${open}` : open;
  let rows = entries;
  if (typeof compact === 'number' && compact >= 1) {
    if (list && entries.length > 6) rows = inColumns(printer, entries, list);
    const used = rows.length + printer.indent + open.length + label.length + 10;
    const shallow = printer.lastLevel - level < compact;
    if (shallow && rows.length === entries.length && fitsOnLine(printer, rows, used, label)) {
      const line = rows.join(', ');
      if (!line.includes('\n')) return `${start} ${line} ${close}`;
    }
  }
  const newline = `\n${' '.repeat(printer.indent)}`;
  return start + newline + '  ' + joined(rows, `,${newline}  `) + newline + close;
}

module.exports = { arrange, fitsOnLine };
