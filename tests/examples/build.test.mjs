import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import test from 'node:test';

const build = (...args) =>
  spawnSync(`${process.env.EDDY_BUILD}/examples/build`, args, { encoding: 'utf8' });

test('builds each target once, after what it needs', () => {
  const { status, stdout, stderr } = build();
  assert.equal(status, 0, stderr);
  const order = stdout.trim().replaceAll('built ', '').split('\n');
  const needs = {
    all: ['server', 'client'],
    server: ['net.o', 'store.o'],
    client: ['net.o', 'screen.o'],
    'net.o': ['config.h'],
    'store.o': ['config.h'],
    'screen.o': ['config.h'],
    'config.h': [],
  };
  assert.deepEqual(order.toSorted(), Object.keys(needs).sort());
  for (const [target, list] of Object.entries(needs))
    for (const need of list) assert.ok(order.indexOf(need) < order.indexOf(target), stdout);
});

test('names a target that has no rule', () => {
  const { status, stderr } = build('manual');
  assert.equal(status, 1);
  assert.match(stderr, /no rule to build manual/);
});
