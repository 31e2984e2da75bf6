// Writes a run's figures into docs/performance.md, and draws the chart from that page's table.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { benchFolder } from './programs.mjs';

const page = join(benchFolder, '../docs/performance.md');
const chart = join(benchFolder, '../docs/performance.svg');
const HEAD = '| Row | Work | eddy | Best peer | Ratio | Target |\n|---|---|--:|---|--:|---|\n';

/** Ratios lie on a logarithmic axis, so that twice and half are equally far from level. */
const xOf = (/** @type {number} */ ratio) => Math.round(330 + 55 * Math.log2(ratio));

/** @param {string[][]} table */
function draw(table) {
  const height = 18 * table.length + 40;
  const grid = [0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32].map(
    (ratio) =>
      `<path d="M${xOf(ratio)} 22V${height - 8}" stroke="${ratio === 1 ? '#444' : '#ddd'}"/>` +
      `<text x="${xOf(ratio)}" y="16" text-anchor="middle">${ratio}×</text>`,
  );
  const bars = table.map(([name, , , , text], index) => {
    const [ratio, y] = [Number(text), 30 + 18 * index];
    const end = xOf(Math.min(Math.max(ratio, 0.1), 45));
    const [left, right] = [Math.min(end, xOf(1)), Math.max(end, xOf(1))];
    const colour = ratio < 1 ? '#c2571a' : '#1f6fb2';
    return (
      `<text x="8" y="${y + 10}">${name}</text>` +
      `<rect x="${left}" y="${y}" width="${right - left}" height="12" fill="${colour}"/>` +
      `<text x="${right + 4}" y="${y + 10}">${text}</text>`
    );
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="690" height="${height}" font-family="sans-serif" font-size="12">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...grid,
    ...bars,
    '</svg>\n',
  ].join('\n');
}

/**
 * Replaces one row of the table, and leaves the others as they are.
 * @param {string[]} cells
 * @param {string[]} order the names of all rows
 */
export function publish(cells, order) {
  const [before, rest] = readFileSync(page, 'utf8').split(HEAD);
  const [lines] = /** @type {RegExpMatchArray} */ (rest.match(/^(\|.*\n)*/));
  const table = lines
    .split('\n')
    .map((line) => line.slice(2, -2).split(' | '))
    .filter(([name]) => name !== cells[0] && order.includes(name))
    .concat([cells])
    .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
  const written = table.map((row) => `| ${row.join(' | ')} |\n`).join('');
  writeFileSync(page, before + HEAD + written + rest.slice(lines.length));
  writeFileSync(chart, draw(table));
}
