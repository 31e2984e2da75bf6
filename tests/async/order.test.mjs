// The C API runs ticks, microtasks, immediates and promises in the order that Node does.
// order_program.c is the twin of this program.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeSync } from 'node:fs';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';

let state, labels, printed, immediates;

function roll(bound) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return (state >>> 16) % bound;
}

function immediate(fn) {
  immediates++;
  setImmediate(() => {
    immediates--;
    fn();
  });
}

function step(label) {
  printed += `${label} `;
  for (let count = roll(4); count && labels < 300; count--) startSomething();
}

function handler(label) {
  step(label);
  const kind = roll(4);
  if (kind === 0) throw new Error('planted');
  return kind === 1 && labels < 300 ? somePromise(1) : undefined;
}

async function asyncFunction(label) {
  step(label);
  await somePromise(0);
  return handler(label);
}

function combination(depth) {
  const rule = ['all', 'allSettled', 'any', 'race'][roll(4)];
  const length = roll(3) + (rule === 'race' ? 1 : 0);
  return Promise[rule](Array.from({ length }, () => somePromise(depth)));
}

function somePromise(depth) {
  const kind = roll(depth ? 9 : 4);
  if (kind < 2) return kind ? Promise.reject(new Error('planted')) : Promise.resolve();
  if (kind < 4) return new Promise(kind === 2 ? process.nextTick : immediate);
  if (kind === 4) return combination(depth - 1);
  if (kind === 5) return asyncFunction(labels++);
  const source = somePromise(depth - 1);
  const label = labels++;
  if (kind === 6) return source.then(() => handler(label));
  return kind === 7 ? source.catch(() => handler(label)) : source.finally(() => step(label));
}

function startSomething() {
  const kind = roll(6);
  if (kind >= 3) return somePromise(3);
  const label = labels++;
  return [(fn) => process.nextTick(fn), queueMicrotask, immediate][kind](() => step(label));
}

async function printOrders(seeds) {
  process.on('unhandledRejection', () => {});
  for (const seed of seeds) {
    [state, labels, printed, immediates] = [Number(seed), 0, '', 0];
    immediate(() => {
      for (let i = 0; i < 6; i++) startSomething();
    });
    while (immediates) await new Promise((resolve) => setTimeout(resolve));
    writeSync(1, `${printed}\n`);
  }
}

if (process.argv.length > 2) {
  await printOrders(process.argv.slice(2));
} else {
  test('seeded programs run in the same order as on Node', () => {
    const seeds = Array.from({ length: 300 }, (_, index) => String(index + 1));
    const linesOf = (file, ...args) => execFileSync(file, [...args, ...seeds], { encoding: 'utf8' }).split('\n');
    const expected = linesOf(process.execPath, fileURLToPath(import.meta.url));
    const actual = linesOf(`${process.env.EDDY_BUILD}/tests/async-order-program`);
    assert.ok(expected.join(' ').length > 100 * seeds.length);
    seeds.forEach((seed, index) => assert.equal(actual[index], expected[index], `seed ${seed}`));
  });
}
