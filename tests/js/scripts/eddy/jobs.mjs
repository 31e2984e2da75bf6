import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { open } from 'eddy:jobs';

const store = await open();
const aborted = (signal) => new Promise((resolve) => signal.addEventListener('abort', resolve));

async function collect(queue, options) {
  const jobs = [];
  for await (const job of queue.jobs(options)) jobs.push(job);
  return jobs;
}

const cases = {
  async 'items and outputs'(queue) {
    assert.equal(await queue.add('text'), 1);
    const added = await queue.addAll([Uint8Array.of(255, 0), '', { item: 'json', id: 'j' }, 'none']);
    assert.deepEqual(added, { added: 4, numbers: [2, 3, 4, 5] });
    assert.equal(await queue.add('ignored', { id: 'j' }), 4);
    const outputs = { text: 'é', json: { a: 1 }, none: undefined };
    await queue.work((item, job) => (item in outputs ? outputs[item] : job.bytes), { drain: true });
    const expected = ['é', [255, 0], '', '{"a":1}\n', ''].map((each) => Buffer.from(each));
    assert.deepEqual((await collect(queue)).map((job) => job.output), expected);
    assert.equal((await queue.get('j')).state, 'done');
    assert.equal(await queue.get(99), undefined);
    assert.deepEqual(await store.queues(), [queue.name]);
  },

  async 'an ArrayBuffer is bytes, and broken UTF-8 reads as it does in a Buffer'(queue) {
    const broken = Buffer.from([0xe9, 0x41, 0xed, 0xa0, 0x80, 0xff, 0x80, 0x42]);
    await queue.add(broken);
    await queue.work((item) => new TextEncoder().encode(item).slice().buffer, { drain: true });
    assert.equal(`${(await queue.get(1)).output}`, `${broken}`);
  },

  async 'concurrency and pages'(queue) {
    await queue.addAll(Array.from({ length: 3000 }, (_, i) => `${i}`));
    const { promise, resolve } = Promise.withResolvers();
    let running = 0;
    const handler = async (item) => {
      if (++running === 500) resolve();
      assert.ok(running <= 500);
      await promise;
      running--;
      return item;
    };
    const following = collect(queue, { follow: true });
    await Promise.all([queue.work(handler, { concurrency: 500, drain: true }), queue.wait()]);
    assert.equal((await following).filter((job, i) => `${job.output}` === `${i}`).length, 3000);
  },

  async 'priorities, retries and failures'(queue) {
    await queue.addAll(['flaky', { item: 'once', retries: 0, priority: 1 }, 'fatal']);
    const seen = [];
    const handler = (item, { attempt }) => {
      seen.push(item);
      if (attempt < 3) throw Object.assign(new Error(`no ${item}`), { retry: item !== 'fatal' });
    };
    await queue.work(handler, { drain: true, retries: 5, backoff: 0 });
    assert.equal(seen[0], 'once');
    assert.deepEqual((await collect(queue)).map((job) => job.attempts), [3, 1, 1]);
    const [failed] = await collect(queue, { state: 'failed' });
    assert.equal(failed.error, 'no once');
    assert.match(`${failed.log}`, /at handler .*jobs\.mjs/);
    assert.equal(await queue.retry({ number: 2 }), 1);
    assert.equal(await queue.clean({ state: ['done', 'failed'] }), 2);
    assert.equal(await queue.cancel(), 1);
  },

  async 'timeouts, whether or not the handler listens'(queue) {
    await queue.addAll(['listens', 'deaf', 'large']);
    let reason;
    const handler = async (item, { signal }) => {
      if (item === 'large') return 'x'.repeat(11);
      await aborted(item === 'listens' ? signal : new AbortController().signal);
      reason = signal.reason;
    };
    await queue.work(handler, { drain: true, timeout: 200, maxOutput: 10 });
    assert.match(reason.message, /timed out/);
    assert.match((await collect(queue)).map((job) => job.error).join(), /timed out.*timed out.*limit/);
  },

  async 'stopping hands jobs back'(queue) {
    await queue.add('a');
    const stop = new AbortController();
    const handler = (item, { signal }) => {
      stop.abort();
      return aborted(signal);
    };
    await queue.work(handler, { signal: stop.signal, grace: 10 });
    await queue.work(assert.fail, { signal: stop.signal });
    const { state, attempts } = await queue.get(1);
    assert.deepEqual([state, attempts], ['waiting', 0]);
    await assert.rejects(queue.wait({ signal: AbortSignal.timeout(10) }), { name: 'TimeoutError' });
  },

  async 'pausing and limits'(queue) {
    await queue.pause();
    await queue.setLimits({ concurrency: 2, rate: 5, period: 10 });
    await queue.add('a');
    const working = queue.work(() => {}, { drain: true });
    await sleep(30);
    const { paused, waiting, limits } = await queue.status();
    assert.deepEqual([paused, waiting, limits], [true, 1, { concurrency: 2, rate: 5, period: 10, keep: 0 }]);
    await queue.setKeepFailed(3);
    assert.equal((await queue.status()).keepFailed, 3);
    await queue.resume();
    await working;
  },

  async mistakes(queue) {
    await assert.rejects(queue.add(5), TypeError);
    await assert.rejects(queue.addAll('abc'), TypeError);
    for (const filter of [{ status: 'done' }, { state: [] }, { id: undefined }]) {
      await assert.rejects(queue.clean(filter), TypeError);
    }
    await assert.rejects(queue.add('x'.repeat(2 ** 20 + 1)), { code: 'E2BIG' });
    await assert.rejects(queue.work(() => {}, { lease: 1 }), { code: 'EINVAL', message: /lease/ });
    await assert.rejects(open('absent.db', { mustExist: true }), { code: 'ENOENT', message: /absent/ });
    store.close();
    await assert.rejects(queue.status(), { code: 'EBADF' });
  },
};

for (const [name, check] of Object.entries(cases)) await check(store.queue(name));
console.log('ok');
