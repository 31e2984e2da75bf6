// node scripts/test-summary.mjs BUILD [--list]: counts what passed and what was skipped in the last
// run of `make test`, and with --list first names what was skipped. CTest sees only whole programs.
import { readFileSync } from 'node:fs';

const [build, option] = process.argv.slice(2);
const log = readFileSync(`${build}/Testing/Temporary/LastTest.log`, 'utf8');
// The log does not tell a program that was skipped from one that failed.
const report = readFileSync(`${build}/tests.xml`, 'utf8');

// Each matches cmocka's line, or that of Node's test runner.
const PASSED = /(?<=^\[ {2}PASSED {2}\] |^# pass )\d+/gm;
const SKIPPED = /(?<=^\[ {2}SKIPPED \] )\w+$|(?<=^ *ok \d+ - ).* # SKIP.*/gm;

/** @type {(status: string) => string[]} */
const programsThat = (status) =>
  report.match(new RegExp(`(?<=<testcase name=")[^"]+(?="[^>]* status="${status}")`, 'g')) ?? [];

const passedCases = [...log.matchAll(PASSED)].reduce((sum, [count]) => sum + Number(count), 0);
const skippedPrograms = programsThat('notrun');
const skippedCases = log.split(/^\d+\/\d+ Test: /m).flatMap((run) => {
  const [program] = run.split('\n', 1);
  // cmocka names a skipped case again at the end.
  return [...new Set(run.match(SKIPPED))].map((name) => `${program}: ${name}`);
});

if (option === '--list') {
  for (const name of [...skippedPrograms, ...skippedCases].sort()) console.log(`skipped: ${name}`);
}
console.log(
  `${passedCases} cases passed in ${programsThat('run').length} runs of a test program; ` +
    `skipped: ${skippedCases.length} cases and ${skippedPrograms.length} whole programs`,
);
