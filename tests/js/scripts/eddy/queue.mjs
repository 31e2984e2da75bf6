import assert from 'node:assert/strict';
import { AsyncLocalStorage } from 'node:async_hooks';
import { setImmediate as turn } from 'node:timers/promises';
import { Queue } from 'eddy:queue';

const never = () => new Promise(() => {});

const cases = {
  async 'each key runs once, in order of priority, within the limit'() {
    const order = [];
    const queue = new Queue(async (key, item) => {
      order.push(key);
      assert.ok(queue.counts().running <= 2);
      await turn();
      return { item };
    }, { limit: 2 });
    const all = [queue.add('a', 1), queue.add('b'), queue.add('a', 2), queue.add('c', 3, { priority: 1 })];
    const [a, , again] = await Promise.all(all);
    assert.ok(a === again && a === (await queue.wait('a')) && a.item === 1);
    assert.deepEqual(order, ['c', 'a', 'b']);
    assert.equal(queue.state('a'), 'finished');
    assert.ok(queue.invalidate('a'));
    assert.deepEqual(await queue.add('a', 4), { item: 4 });
    await assert.rejects(queue.wait('absent'), { code: 'ENOENT' });
  },

  async 'the last error is the one that was thrown, and is remembered'() {
    const errors = [];
    const queue = new Queue((key, item, { attempt }) => {
      throw (errors[attempt] = new Error(key));
    }, { retries: 2 });
    for (const wait of [queue.add('a'), queue.add('a')]) await assert.rejects(wait, (error) => error === errors[3]);
    await assert.rejects(queue.add('a'), (error) => error === errors[3]);
    assert.equal(errors.length, 4);
    const { signal } = new AbortController();
    const empty = new Queue((key) => (key === 'throw' ? Promise.reject(0) : undefined));
    await assert.rejects(empty.add('throw', 0, { signal }), (thrown) => thrown === 0);
    assert.equal(await empty.add('return', 0, { signal }), undefined);
  },

  async 'an entry that waits for another gives up its slot, and a cycle fails'() {
    const fibonacci = new Queue(async (key) => {
      await turn();
      return key < 2 ? Number(key) : (await fibonacci.add(`${key - 1}`)) + (await fibonacci.add(`${key - 2}`));
    });
    assert.equal(await fibonacci.add('50'), 12586269025);
    const cycle = new Queue((key) => cycle.add(key === 'a' ? 'b' : 'a'));
    await assert.rejects(cycle.add('a'), { code: 'EDEADLK' });
  },

  async 'timeouts and cancelling abort the signal'() {
    const signals = [];
    const hang = (key, item, entry) => never(signals.push(entry.signal));
    await assert.rejects(new Queue(hang, { timeout: 5, retries: 1 }).add('a'), { code: 'ETIMEDOUT' });
    const queue = new Queue(hang);
    const waiting = queue.add('a');
    const impatient = new AbortController();
    setTimeout(() => impatient.abort('enough'), 5);
    await assert.rejects(queue.add('a', 0, { signal: impatient.signal }), (reason) => reason === 'enough');
    assert.ok(queue.cancel('a'));
    await assert.rejects(waiting, { code: 'ECANCELED' });
    assert.deepEqual(signals.map((signal) => signal.aborted), [true, true, true]);
  },

  async 'pushing waits for room, and reports failures'() {
    const failures = [];
    const onError = (error, key) => failures.push(`${key} ${error.code}`);
    const work = (key) => (key === 'slow' ? never() : Promise.reject({ code: 'BAD' }));
    const queue = new Queue(work, { capacity: 1, timeout: 20, onError });
    for (const key of ['slow', 'b', 'c']) {
      await queue.push(key);
      assert.ok(queue.counts().waiting <= 1);
    }
    await queue.idle();
    assert.deepEqual(failures, ['slow ETIMEDOUT', 'b BAD', 'c BAD']);

    const unhandled = new Promise((resolve) => process.once('unhandledRejection', resolve));
    await new Queue(work).push('b');
    assert.equal((await unhandled).code, 'BAD');
  },

  async 'a shared limit, pausing, stopping and closing'() {
    const parent = new Queue(never);
    const child = new Queue((key) => key, { parent });
    parent.setLimit(0);
    const held = child.add('a');
    await turn();
    assert.equal(child.state('a'), 'waiting');
    parent.setLimit(1);
    assert.equal(await held, 'a');
    child.stop();
    await assert.rejects(child.add('b'), { code: 'ESHUTDOWN' });
    const running = parent.add('a');
    await turn();
    parent.close();
    await assert.rejects(running, { code: 'ECANCELED' });
    assert.throws(() => new Queue(never, { concurrency: 2 }), /options\.concurrency.*limit/);
  },

  async 'a busy queue outlives its last reference, and a waiter keeps its stores'() {
    const storage = new AsyncLocalStorage();
    await storage.run('mine', async () => {
      const result = new Queue(() => turn('done')).add('a');
      globalThis.gc();
      assert.equal(await result, 'done');
      assert.equal(storage.getStore(), 'mine');
    });
  },
};

for (const check of Object.values(cases)) await check();
console.log('ok');
