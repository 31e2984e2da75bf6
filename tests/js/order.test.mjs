import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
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

// Both runtimes get the clock of preload/clock.c, which spin() moves on.
const CLOCK = path.join(temporaryFolder(), 'clock.so');
const source = path.join(import.meta.dirname, 'preload/clock.c');
execFileSync('cc', ['-D_GNU_SOURCE', '-shared', '-fPIC', '-o', CLOCK, source]);
const SPIN = "spin = () => fs.appendFileSync(process.env.CLOCK_FILE, '.');\n";
const IMPORTS = { cjs: "const fs = require('fs');", mjs: "import fs from 'fs';" };

const STARTS = [
  ['cjs', (main) => `(${main})();`],
  ['cjs', (main) => `setTimeout(${main}); spin();`],
  ['cjs', (main) => `fs.readFile(__filename, ${main});`],
  ['mjs', (main) => `await new Promise((resolve) => setImmediate(resolve));\n(${main})();`],
];

function runOnOwnClock(runtime, args, name, script) {
  const cwd = temporaryFolder({ [name]: script, clock: '' });
  const ASAN_OPTIONS = `${process.env.ASAN_OPTIONS ?? ''}:verify_asan_link_order=0`;
  const env = { LD_PRELOAD: CLOCK, CLOCK_FILE: path.join(cwd, 'clock'), ASAN_OPTIONS };
  return run(runtime, [...args, name], { cwd, env });
}

async function compareOrder(seed, [extension, start], forms, oracle, flags) {
  const name = `order-${seed}.${extension}`;
  const script = IMPORTS[extension] + PRELUDE + SPIN + REPORT + start(program(seed, forms));
  const [expected, actual] = await Promise.all([
    runOnOwnClock(oracle, [], name, script),
    runOnOwnClock(eddy, ['run', ...flags], name, script),
  ]);
  assert.match(expected.stdout, /^0\b/, expected.stderr);
  assert.equal(actual.stdout, expected.stdout, `seed ${seed}\n${actual.stderr}`);
}

test("the runtimes' clocks move only as the script says", async () => {
  const script = `${IMPORTS.cjs}${PRELUDE}${SPIN}const start = process.hrtime();
    for (const end = Date.now() + 5; Date.now() < end; ); spin();
    console.log(process.hrtime(start).join());`;
  for (const runtime of [NODE_10, NODE_20, eddy])
    assert.equal((await runOnOwnClock(runtime, [], 'clock.cjs', script)).stdout, '0,3000000\n', runtime);
});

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
