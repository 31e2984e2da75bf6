import assert from 'node:assert/strict';
import path from 'node:path';
import { test } from 'node:test';
import { eddy, run, temporaryFolder } from './harness.mjs';
import { ITERATION, MICROTASKS, NODE_TASKS, PRELUDE, PROMISES } from './programs.mjs';
import { program, seeds } from './programs.mjs';

const NODE_10 =
  process.env.EDDY_NODE10 ?? path.join(import.meta.dirname, '../../.deps/node10/bin/node');
// See need_order_oracles in scripts/setup.
const NODE_20 = process.versions.uv.startsWith('1.46.')
  ? process.execPath
  : path.join(import.meta.dirname, '../../.deps/node20/bin/node');
const REPORT = "process.on('exit', () => console.log(order.join(' ')));";

const STARTS = [
  ['cjs', (main) => `(${main})();`],
  ['cjs', (main) => `setTimeout(${main});`],
  ['cjs', (main) => `require('fs').readFile(__filename, ${main});`],
  ['mjs', (main) => `await new Promise((resolve) => setImmediate(resolve));\n(${main})();`],
];

async function compareOrder(seed, [extension, start], forms, oracle, flags) {
  const name = `order-${seed}.${extension}`;
  const cwd = temporaryFolder({ [name]: PRELUDE + REPORT + start(program(seed, forms)) });
  const runBoth = () =>
    Promise.all([run(oracle, [name], { cwd }), run(eddy, ['run', ...flags, name], { cwd })]);
  let [expected, actual] = await runBoth();
  // Losing the CPU for a millisecond at the wrong moment changes the order, on Node as well.
  if (actual.stdout !== expected.stdout) [expected, actual] = await runBoth();
  assert.match(expected.stdout, /^0\b/, expected.stderr);
  assert.equal(actual.stdout, expected.stdout, `seed ${seed}\n${actual.stderr}`);
}

test('seeded programs run in the same order as on Node', async () => {
  const forms = [...PROMISES, ...ITERATION, ...MICROTASKS, ...NODE_TASKS, ...NODE_TASKS];
  for (const seed of seeds(24)) {
    await compareOrder(seed, STARTS[seed % STARTS.length], forms, NODE_20, []);
  }
});

test('under the node10 profile, they run in the same order as on Node 10', async () => {
  const forms = [...PROMISES, ...ITERATION, ...NODE_TASKS, ...NODE_TASKS];
  for (const seed of seeds(18)) {
    await compareOrder(seed, STARTS[seed % 3], forms, NODE_10, ['--profile', 'node10']);
  }
});

test('the profiles differ on whether promises run between timers', async () => {
  const script = `for (const n of [1, 2]) setTimeout(() => {
    console.log('timer' + n); Promise.resolve().then(() => console.log('promise' + n)); });
    for (const end = Date.now() + 3; Date.now() < end; );`;
  const order = async (profile) =>
    (await run(eddy, ['--profile', profile, '-e', script])).stdout.trim().split('\n').join(' ');
  assert.equal(await order('node'), 'timer1 promise1 timer2 promise2');
  assert.equal(await order('browser'), 'timer1 promise1 timer2 promise2');
  assert.equal(await order('node10'), 'timer1 timer2 promise1 promise2');
});
