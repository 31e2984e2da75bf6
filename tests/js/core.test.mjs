import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compareScripts, eddy, run } from './harness.mjs';

compareScripts('core');

test('vm contexts are collected', async () => {
  const code = `const heap = () => (gc(), process.memoryUsage().heapUsed);
    const use = () => require('vm').runInNewContext('var self = this; function f() {}');
    use();
    const before = heap();
    for (let i = 0; i < 100; i++) use();
    console.log((heap() - before) / 100);`;
  const { stdout } = await run(eddy, ['--expose-gc', '-e', code]);
  assert.ok(parseFloat(stdout) < 2000, `each kept ${stdout} bytes`);
});
