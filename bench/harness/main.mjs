// The command line of bench/run.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { measure } from './measure.mjs';
import { benchFolder, build } from './programs.mjs';
import { publish } from './publish.mjs';

/** @import { Row } from './measure.mjs' */
/** @typedef {Awaited<ReturnType<typeof measure>>[number]} Result */

const USAGE = `Usage: bench/run [OPTION...] [ROW...]
Measures the rows, or all of them, beside their peers. A ratio above 1 means that eddy is better.

  --json        print one object a row
  --list        name the rows
  --verbose     also print every contestant's figures, to standard error
  --repeats N   take the median of N runs (default: 5)
  --quick       run once, for a rough figure
  --publish     also write the figures into docs/performance.md, and redraw its chart
  --build-only  install and build, but time nothing
  --no-build    time what is already built`;

/** Returns the rows of every bench/GROUP/rows.mjs and bench/GROUP/NAME.rows.mjs. */
async function loadRows() {
  /** @type {Row[]} */
  const rows = [];
  for (const group of readdirSync(benchFolder, { withFileTypes: true })) {
    const folder = join(benchFolder, group.name);
    if (!group.isDirectory()) continue;
    for (const file of readdirSync(folder).filter((name) => /(^|\.)rows\.mjs$/.test(name)))
      rows.push(...(await import(pathToFileURL(join(folder, file)).href)).default);
  }
  return rows;
}

/** @param {Row[]} rows Returns those that are measured together, in the order of their first. */
function inGroups(rows) {
  const keyOf = (/** @type {Row} */ row) => row.group ?? row;
  return [...new Set(rows.map(keyOf))].map((key) => rows.filter((row) => keyOf(row) === key));
}

/** @param {number} number */
const rounded = (number) => Number(number.toPrecision(4));

/** @type {(...cells: string[]) => void} */
function printTableLine(row, eddy, peer, peerName, ratio, target) {
  const figures = [eddy.padStart(16), peer.padStart(16), ` ${peerName}`.padEnd(14)];
  console.log(row.padEnd(16), ...figures, ratio.padStart(7), ` ${target}`);
}

/** @type {(target: number | undefined, ratio: number) => string} */
const verdict = (target, ratio) => (target ? `${target}${ratio < target ? ' (missed)' : ''}` : 'none');

/** @type {(row: Row, result: Result) => string[]} */
function publishedCells({ name, work, unit, target }, { eddy, best, ratio }) {
  const [ours, theirs] = [eddy, best].map(
    ({ median }) => `${median.toLocaleString('en', { maximumSignificantDigits: 3 })} ${unit}`,
  );
  return [name, work, ours, `${best.name}, ${theirs}`, ratio.toFixed(2), verdict(target, ratio)];
}

/** @type {(row: Row, result: Result, json?: boolean) => void} */
function report({ name, unit, target }, { eddy, best, ratio }, json) {
  const [ours, theirs] = [rounded(eddy.median), rounded(best.median)];
  if (json) {
    const line = { row: name, unit, eddy: ours, peer: theirs, peer_name: best.name };
    console.log(JSON.stringify({ ...line, ratio: rounded(ratio) }));
  } else {
    const figures = [ours, theirs].map((figure) => `${figure} ${unit}`);
    printTableLine(name, ...figures, best.name, ratio.toFixed(2), verdict(target, ratio));
  }
}

async function main() {
  const flag = /** @type {const} */ ({ type: 'boolean' });
  const { values: options, positionals: names } = parseArgs({
    allowPositionals: true,
    options: {
      help: flag,
      json: flag,
      list: flag,
      verbose: flag,
      quick: flag,
      publish: flag,
      'build-only': flag,
      'no-build': flag,
      repeats: { type: 'string', default: '5' },
    },
  });
  if (options.help) return console.log(USAGE);
  const repeats = options.quick ? 1 : Number(options.repeats);
  if (!Number.isInteger(repeats) || repeats < 1) throw new Error('--repeats needs a count');

  const known = await loadRows();
  const named = names.map((name) => {
    const row = known.find((candidate) => candidate.name === name);
    if (!row) throw new Error(`there is no row "${name}"; --list names them`);
    return row;
  });
  const rows = named.length > 0 ? named : known;
  if (options.list) return rows.forEach((row) => console.log(row.name.padEnd(16), row.work));

  if (!options['no-build'])
    build(rows.flatMap((row) => [row.eddy, ...Object.values(row.peers), ...(row.uses ?? [])]));
  if (options['build-only']) return;

  if (!options.json) printTableLine('row', 'eddy', 'best peer', '', 'ratio', 'target');
  const order = known.map(({ name }) => name);
  for (const group of inGroups(rows)) {
    try {
      for (const result of await measure(group, repeats)) {
        report(result.row, result, options.json);
        if (options.publish) publish(publishedCells(result.row, result), order);
        for (const { name, figures } of options.verbose ? result.all : [])
          console.error(`  ${name}: ${figures.map(rounded).join(' ')}`);
      }
    } catch (error) {
      fail(error, `${group.map(({ name }) => name).join(', ')}: `);
    }
  }
}

/** @type {(error: unknown, prefix?: string) => void} */
function fail(error, prefix = '') {
  console.error(`bench/run: ${prefix}${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}

// Exiting kills the trials' processes, which a terminal's signal does not reach.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));
await main().catch(fail);
