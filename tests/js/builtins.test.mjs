// Compares the language's built-ins with Node's, on random and boundary values.
//
// The default export of each module in builtins/ generates expressions, with the seeded choices of
// builtins/support/random.mjs. Node and eddy evaluate them in order, and must give the same value or
// the same kind of error. A module that allows for a difference exports agree(), and gives its reason.
//
//   EDDY_SEED=7 EDDY_SEEDS=100 node --test-name-pattern=bigint tests/js/builtins.test.mjs
//
// runs a hundred seeds from 7 on, where CI runs only seed 0. EDDY_NODE names another Node to ask.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { setSeed } from './builtins/support/random.mjs';
import { eddy, run, temporaryFolder } from './harness.mjs';
import { seeds } from './programs.mjs';

const MOST_SHOWN = 40;
const generators = path.join(import.meta.dirname, 'builtins');
const evaluator = path.join(generators, 'support/evaluate.cjs');
const cwd = temporaryFolder();

/** Gives a line of text for the outcome of each expression. */
async function evaluate(command, expressions) {
  const outcomes = path.join(cwd, path.basename(command));
  const input = expressions.join('\n');
  const { status, signal, stderr } = await run(command, [evaluator, outcomes], { input, cwd });
  const lines = fs.readFileSync(outcomes, 'utf8').split('\n').slice(0, -1);
  assert.equal(signal ?? status, 0, `${command} ended at ${expressions[lines.length]}\n${stderr}`);
  assert.doesNotMatch(stderr, /Sanitizer|runtime error:/);
  assert.equal(lines.length, expressions.length, 'an expression must be one line');
  return lines;
}

for (const file of fs.readdirSync(generators).filter((name) => name.endsWith('.mjs'))) {
  const { default: generate, agree = () => false } = await import(path.join(generators, file));

  test(`${file} generates nothing on which eddy and Node differ`, async (context) => {
    const differences = [];
    let count = 0;
    for (const seed of seeds(1)) {
      setSeed(seed);
      const expressions = [...generate()];
      const [expected, actual] = await Promise.all([
        evaluate(process.env.EDDY_NODE ?? process.execPath, expressions),
        evaluate(eddy, expressions),
      ]);
      count += expressions.length;
      expressions.forEach((expression, i) => {
        if (actual[i] === expected[i] || agree(expected[i], actual[i], expression)) return;
        differences.push(`${expression}\n  // node: ${expected[i]}\n  // eddy: ${actual[i]}`);
      });
    }
    context.diagnostic(`${file}: ${count} cases, ${differences.length} differ`);
    const shortest = differences.sort((a, b) => a.length - b.length).slice(0, MOST_SHOWN);
    assert.ok(differences.length === 0, `\n${shortest.join('\n')}`);
  });
}
