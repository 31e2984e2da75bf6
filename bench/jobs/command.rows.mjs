import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { command, eddy } from '../harness/programs.mjs';

/** @import { Program } from '../harness/programs.mjs' */
/** @import { Trial } from '../harness/trial.mjs' */

const COMMANDS = 5000;
const SMALL_RUNS = 8;

// All run one command a core, which is the default but for xargs, and are timed from start to exit.
const run = (/** @type {string} */ program) => eddy(['jobs', 'run', 'items', '--', program]);
const status = eddy(['jobs', 'status', '--json']);
const parallel = (/** @type {string[]} */ ...args) =>
  command(['parallel', '--arg-file', 'items', ...args], {
    env: { PARALLEL_SHELL: '/bin/sh' }, // it starts one for each command, and bash is slower
    needs: ['apt:parallel'],
  });

// xargs would search PATH anew for each command. It exits with 0 only if all of them did.
const xargs = command(['xargs', `-P${availableParallelism()}`, '-n1', '-a', 'items', '/bin/true']);

/** @type {(trial: Trial, count: number) => string} Writes the list, and returns its text. */
function writeItems(trial, count) {
  const text = Array.from({ length: count }, (_, i) => `item-${i}\n`).join('');
  writeFileSync(join(trial.folder, 'items'), text);
  return text;
}

/** @type {(trial: Trial, program: Program, context: { name: string }) => Promise<number>} */
async function measureCommands(trial, program, { name }) {
  writeItems(trial, COMMANDS);
  const { wall, output } = await trial.run(program);
  assert.equal(output, '');
  if (name === 'eddy') assert.equal(JSON.parse((await trial.run(status)).output).done, COMMANDS);
  if (name === 'GNU parallel') {
    const log = readFileSync(join(trial.folder, 'log'), 'utf8');
    assert.equal(log.match(/\t0\t0\ttrue item-/g)?.length, COMMANDS);
  }
  return COMMANDS / (wall / 1e9);
}

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'jobs-command',
    work: '5,000 `true` commands, results stored',
    unit: 'jobs/s',
    higherIsBetter: true,
    target: 6,
    eddy: run('true'),
    peers: { 'GNU parallel': parallel('--joblog', 'log', 'true') },
    measure: measureCommands,
  },
  {
    name: 'jobs-xargs',
    work: 'the same, beside a peer that stores nothing',
    unit: 'jobs/s',
    higherIsBetter: true,
    target: 1,
    eddy: run('/bin/true'),
    peers: { xargs },
    measure: measureCommands,
  },
  {
    name: 'jobs-small-run',
    work: 'three `echo` commands, from start to exit',
    unit: 'ms',
    target: 10,
    eddy: run('echo'),
    peers: { 'GNU parallel': parallel('--keep-order', 'echo') },
    // The figure is the mean of several runs in one folder, of which the first makes eddy's store.
    async measure(trial, program) {
      const items = writeItems(trial, 3);
      let total = 0;
      for (let i = 0; i < SMALL_RUNS; i++) {
        const { wall, output } = await trial.run(program);
        assert.equal(output, items);
        total += wall;
      }
      return total / SMALL_RUNS / 1e6;
    },
  },
];
