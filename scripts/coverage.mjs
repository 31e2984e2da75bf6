// coverage.mjs BUILD [--clear | --list]: tells how many lines of src/ have run in a build with
// EDDY_COVERAGE, and fails if a part has too few. --list also names the lines that have not run,
// and --clear only forgets what has.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';

const LEAST_PERCENT = 90;

/** @type {[string, RegExp][]} */
const PARTS = [
  ['libeddy', /^src\/(loop|async|io|inspect)\//],
  ['libeddy-web', /^src\/web\//],
  ['libeddy-fetch', /^src\/fetch\//],
  ['libeddy-jobs', /^src\/jobs\//],
  ['libeddy-js, C', /^src\/js\/(?!tools\/).*\.[ch]$/],
  ['libeddy-js, JavaScript', /^src\/js\/(lib|engine)\/.*\.js$/],
  ['the command', /^src\/cli\//],
];

const [build, option] = process.argv.slice(2);
const marksFile = join(build, 'src/js/marks');

/** @type {(ending: string) => string[]} */
const built = (ending) =>
  readdirSync(join(build, 'src'), { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(build, 'src', name));

/** @returns {Generator<[file: string, line: number, ran: boolean]>} a line may come many times */
function* observations() {
  const reports = execFileSync('gcov', ['--json-format', '--stdout', ...built('.gcno')], {
    encoding: 'utf8',
    maxBuffer: Infinity,
    stdio: 'pipe',
  });
  for (const report of reports.trim().split('\n'))
    for (const { file, lines } of JSON.parse(report).files)
      for (const line of lines) yield [file, line.line_number, line.count > 0];

  const marks = readFileSync(marksFile);
  const places = JSON.parse(readFileSync(join(build, 'src/js/places.json'), 'utf8'));
  for (const [index, [file, line]] of places.entries()) yield [file, line, marks[index] > 0];
}

function report() {
  /** @type {Map<string, Map<number, boolean>>} */
  const files = new Map();
  for (const [file, line, ran] of observations()) {
    const lines = files.get(file) ?? new Map();
    files.set(file, lines.set(line, ran || lines.get(line)));
  }

  for (const [part, pattern] of PARTS) {
    let [total, missed] = [0, 0];
    for (const [file, lines] of files) {
      const name = relative(join(import.meta.dirname, '..'), file);
      if (!pattern.test(name)) continue;
      const unrun = [...lines.keys()].filter((line) => !lines.get(line)).sort((a, b) => a - b);
      total += lines.size;
      missed += unrun.length;
      if (option === '--list' && unrun.length > 0) console.log(`  ${name}: ${unrun.join(' ')}`);
    }
    const percent = (100 * (total - missed)) / total;
    const enough = percent >= LEAST_PERCENT;
    const verdict = enough ? '' : `, which is less than ${LEAST_PERCENT}%`;
    console.log(`${part}: ${percent.toFixed(1)}% of ${total} lines${verdict}`);
    if (!enough) process.exitCode = 1;
  }
}

if (option === '--clear') {
  for (const file of built('.gcda')) rmSync(file);
  writeFileSync(marksFile, readFileSync(marksFile).fill(0));
} else {
  report();
}
