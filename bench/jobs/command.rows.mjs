import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { command, eddy } from '../harness/programs.mjs';

const COMMANDS = 5000;

// Both run one command a core, which is their default, and are timed from start to exit.
const run = eddy(['jobs', 'run', 'items', '--', 'true']);
const status = eddy(['jobs', 'status', '--json']);
const parallel = command(['parallel', '--joblog', 'log', '--arg-file', 'items', 'true'], {
  needs: ['apt:parallel'],
});

/** @type {import('../harness/measure.mjs').Row[]} */
export default [
  {
    name: 'jobs-command',
    work: '5,000 `true` commands, results stored',
    unit: 'jobs/s',
    higherIsBetter: true,
    target: 6,
    eddy: run,
    peers: { 'GNU parallel': parallel },
    async measure(trial, program) {
      const items = Array.from({ length: COMMANDS }, (_, i) => `item-${i}\n`);
      writeFileSync(join(trial.folder, 'items'), items.join(''));
      const { wall } = await trial.run(program);
      const recorded =
        program === run
          ? JSON.parse((await trial.run(status)).output).done
          : readFileSync(join(trial.folder, 'log'), 'utf8').match(/\ttrue item-/g)?.length;
      assert.equal(recorded, COMMANDS);
      return COMMANDS / (wall / 1e9);
    },
  },
];
