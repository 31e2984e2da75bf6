// A few rounds of the soak. They end within the warm-up, so memory gets plenty of slack.
import assert from 'node:assert/strict';
import path from 'node:path';
import { describe, test } from 'node:test';
import { run } from '../js/harness.mjs';
import { Gauge, MIB } from './gauge.mjs';

const soak = (...args) =>
  run(process.execPath, [path.join(import.meta.dirname, 'run.mjs'), '--seconds=0', ...args]);

describe('the soak', { concurrency: true }, () => {
  test('passes', async () => {
    const { status, stdout, stderr } = await soak('--slack=1000');
    assert.equal(status, 0, stdout + stderr);
    assert.match(stdout, /Redis: 180 jobs checked.* 1 servers killed/);
  });

  test('fails on a planted leak', { skip: process.env.EDDY_BACKEND === 'epoll' }, async () => {
    const { status, stdout } = await soak('--slack=1000', '--plant-leak');
    assert.equal(status, 1);
    assert.match(stdout, /^script server .* descriptors grow$/m);
  });

  test('tells a slow leak of memory from a warm-up and from a new peak', async () => {
    async function faultsOf(mebibytesAt) {
      let time = 0;
      const gauge = new Gauge('', () => ({ bytes: mebibytesAt(time) * MIB }));
      for (; time < 90; time++) gauge.sample();
      await gauge.rest();
      return gauge.verdict(MIB).faults;
    }
    assert.deepEqual(await faultsOf((time) => Math.min(time, 25) + (time % 3)), []);
    assert.deepEqual(await faultsOf((time) => (time < 64 ? 18 : 22)), []);
    assert.deepEqual(await faultsOf((time) => (time < 64 ? 18 : 30)), ['memory grows']);
    assert.deepEqual(await faultsOf((time) => 10 + time / 20), ['memory grows']);
  });
});
