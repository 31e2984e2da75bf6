import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';

const [count, atOnce] = process.argv.slice(2).map(Number);
let started = 0;

async function runCommands() {
  while (started++ < count) {
    const [code] = await once(spawn('/bin/true', { stdio: 'inherit' }), 'exit');
    assert.equal(code, 0);
  }
}

const start = performance.now();
await Promise.all(Array.from({ length: atOnce }, runCommands));
console.log(((performance.now() - start) * 1e6) / count);
