'use strict';
// console.table()

const types = require('../../util/types');
const { previewIterator } = require('../inspect/entries');
const { displayWidth } = require('../inspect/text');

/** @typedef {[string, string[]][]} Columns each with its heading */

/** @param {Columns} columns @returns {string} */
function draw(columns) {
  const widths = columns.map(([head, cells]) =>
    cells.reduce((most, cell) => Math.max(most, displayWidth(cell)), displayWidth(head)),
  );
  /** @param {string} corners the left, inner and right one */
  const rule = (corners) =>
    corners[0] + widths.map((width) => '─'.repeat(width + 2)).join(corners[1]) + corners[2];
  /** @param {string[]} cells */
  const row = (cells) =>
    `│ ${cells.map((cell, i) => cell + ' '.repeat(widths[i] - displayWidth(cell))).join(' │ ')} │`;
  const body = columns[0][1].map((_, i) => row(columns.map(([, cells]) => cells[i] ?? '')));
  return [rule('┌┬┐'), row(columns.map(([head]) => head)), rule('├┼┤'), ...body, rule('└┴┘')].join(
    '\n',
  );
}

/** @param {any} data @param {(value: unknown) => string} show @returns {Columns | undefined} */
function collectionColumns(data, show) {
  let listed;
  if (types.isMapIterator(data) || types.isSetIterator(data)) listed = previewIterator(data);
  else if (types.isMap(data) || types.isSet(data))
    listed = { items: [...data], pairs: types.isMap(data) };
  else return undefined;
  const { items, pairs } = listed;
  /** @type {Columns} */
  const index = [['(iteration index)', items.map((_, i) => show(i))]];
  if (!pairs) return [...index, ['Values', items.map(show)]];
  return [
    ...index,
    ['Key', items.map(([key]) => show(key))],
    ['Values', items.map(([, value]) => show(value))],
  ];
}

/**
 * @param {any} data
 * @param {string[] | undefined} wanted
 * @param {(value: unknown) => string} show
 * @returns {Columns}
 */
function objectColumns(data, wanted, show) {
  const index = Object.keys(data);
  /** @type {Record<string, string[]>} */
  const columns = Object.create(null);
  /** @type {string[]} */
  const values = [];
  index.forEach((name, row) => {
    const item = data[name];
    const primitive = Object(item) !== item;
    if (primitive && !wanted) values[row] = show(item);
    for (const key of wanted ?? (primitive ? [] : Object.keys(item))) {
      (columns[key] ??= [])[row] = !primitive && Object.hasOwn(item, key) ? show(item[key]) : '';
    }
  });
  /** @type {Columns} */
  const all = [['(index)', index], ...Object.entries(columns)];
  return values.length > 0 ? [...all, ['Values', values]] : all;
}

/**
 * @param {object} data
 * @param {string[] | undefined} wanted
 * @param {Record<string, any>} options
 */
function renderTable(data, wanted, options) {
  /** @param {any} value */
  function show(value) {
    const large =
      typeof value === 'object' &&
      value &&
      !Array.isArray(value) &&
      !ArrayBuffer.isView(value) &&
      Object.keys(value).length > 2;
    return require('../inspect/inspect').inspect(value, {
      depth: large ? -1 : 0,
      maxArrayLength: 3,
      breakLength: Infinity,
      ...options,
    });
  }
  return draw(collectionColumns(data, show) ?? objectColumns(data, wanted, show));
}

module.exports = { renderTable };
