// What a script no longer holds is collected, does not count against a limit, and goes back.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { compare, eddy, run } from './harness.mjs';

// A sanitizer holds freed memory back.
const measured = { skip: Boolean(process.env.EDDY_SANITIZE) };

async function assertPrints(flags, source, expected) {
  const { stdout, stderr, status } = await run(eddy, [...flags, '-e', source]);
  assert.deepEqual({ stdout, status }, { stdout: `${expected}\n`, status: 0 }, stderr);
}

const LARGE = {
  Buffers: 'Buffer.alloc(1 << 19)',
  strings: '"x".repeat(1 << 19)',
  arrays: 'numbers.slice()',
  'growing arrays': '[...numbers]',
  Maps: 'new Map(numbers.slice(0, 9000).entries())',
  'bound functions': 'Object.bind(...numbers)',
  'shared memory': 'new SharedArrayBuffer(1 << 19)',
  'adopted memory': 'require("fs").readFileSync("large")',
};

/** With 11 MiB alive, the engine would not collect by itself below a limit of 16. */
const churn = (large) => `
  require('fs').writeFileSync('large', Buffer.alloc(1 << 19));
  const [alive, numbers] = [Buffer.alloc(11 << 20), Array(1 << 15).fill(0)];
  for (let i = 0; i < 24; i++) {
    const cycle = { large: ${large} };
    cycle.self = cycle;
  }
  try { Buffer.alloc(8 << 20) } catch (error) { console.log(alive.length, error.message) }`;
const SURVIVED = `${11 << 20} out of memory`;

/** Defines fill(), which leaves room for no large block until its result is emptied. */
const FILL = `const fill = (buffers = []) => {
  try { for (;;) buffers.push(Buffer.alloc(1 << 16)) } catch { return buffers }
};`;

describe('garbage does not count against a limit', { concurrency: 2 }, () => {
  for (const [kind, large] of Object.entries(LARGE))
    test(kind, () => assertPrints(['--memory-limit', '16'], churn(large), SURVIVED));

  // At this count of keys, the engine enlarges an object.
  test('a table with the keys of one that is growing', () => {
    const source = `${FILL}
      const table = (count) => Object.fromEntries(keys.slice(0, count).map((key) => [key, 0]));
      const keys = Array.from({ length: 12139 }, (_, i) => 'k' + i);
      let [dead, growing] = [table(12139), table(12138)];
      dead.k0 = dead;
      const filling = fill();
      dead = null;
      growing.k12138 = 1;
      filling.length = 0;
      console.log(Object.keys(growing).length)`;
    return assertPrints(['--memory-limit', '16'], source, 12139);
  });

  test('in a worker', () => {
    const options = '{ eval: true, resourceLimits: { maxOldGenerationSizeMb: 16 } }';
    const source = JSON.stringify(churn(LARGE.Buffers));
    return assertPrints([], `new (require('worker_threads').Worker)(${source}, ${options})`, SURVIVED);
  });
});

// The engine ignores a refusal of these, and would ask again, and so collect, for each further key.
describe('a table of the engine that does not fit ends the script', { concurrency: 2 }, () => {
  /** The tables double at 2^17 entries. From just before that, the room is kept too small. */
  const growing = (item) => `
    const items = Array(1 << 18).fill();
    for (let i = 0, filling = []; ; i++) {
      if (i > 120_000 && i % 1000 === 0) fill(filling).length -= 6;
      items[i] = ${item};
    }`;
  for (const [kind, source] of Object.entries({
    names: growing('Symbol.for(i)'),
    shapes: growing('Object.create({})'),
    'the keys that remain': `
      const keys = Array.from({ length: 100_000 }, (_, i) => 'k' + i);
      const table = Object.fromEntries(keys.map((key) => [key, 0]));
      const filling = fill();
      filling.length -= 2;
      for (const key of keys) delete table[key];`,
  })) {
    test(kind, async () => {
      const { status, stderr } = await run(eddy, ['--memory-limit', '64', '-e', FILL + source]);
      assert.equal(status, 1, stderr);
      assert.match(stderr, /heap out of memory/);
    });
  }
});

describe('memory goes back to the system', { ...measured, concurrency: 3 }, () => {
  const GROWTH = `const start = process.memoryUsage.rss();
    const growth = () => (process.memoryUsage.rss() - start) / 2 ** 20;`;

  test('between batches of different sizes, in one callback', () => {
    const source = `${GROWTH}
      let most = 0;
      const pins = [];
      for (const size of [200, 300, 4000, 400, 4000]) {
        const batch = Array.from({ length: 40e6 / size }, () => 'x'.repeat(size));
        pins.push('x'.repeat(size));
        most = Math.max(most, growth());
      }
      console.log(most < 75 || most)`;
    return assertPrints(['--memory-limit', '64'], source, true);
  });

  for (const [kind, item] of Object.entries({
    'plain values': '["x".repeat(i % 2000)]',
    cycles: '{ all, text: "x".repeat(i % 2000) }',
  })) {
    test(`after a burst of ${kind}, while the loop rests`, () => {
      const source = `${GROWTH}
        let all = [];
        for (let i = 0; i < 40_000; i++) all.push(${item});
        const [peak, pin] = [growth(), 'x'.repeat(2000)];
        setTimeout(() => (all = null), 10);
        const watch = setInterval(() => {
          if (growth() > 8) return;
          clearInterval(watch);
          console.log(peak > 32, pin.length);
        }, 200)`;
      return assertPrints([], source, 'true 2000');
    });
  }
});

test('nothing keeps what only listens', async () => {
  const source = `
    const { Readable, finished } = require('stream');
    const lasting = new AbortController().signal;
    require('events').setMaxListeners(0, lasting);
    const listening = (signal) => Object.assign(signal, { onabort: () => signal });
    const makers = {
      onabort: () => listening(new AbortController().signal),
      onmessage() {
        const { port1 } = new MessageChannel();
        port1.onmessage = () => port1;
        port1.close();
        return port1;
      },
      timeout: () => AbortSignal.timeout(1e7),
      any: () => AbortSignal.any([lasting]),
      'any, of a lost source': () => listening(AbortSignal.any([new AbortController().signal])),
      'a timeout under any'() {
        const source = AbortSignal.timeout(1e7);
        return AbortSignal.any([lasting, source]) && source;
      },
      'a listener with a signal'() {
        const target = new EventTarget();
        target.addEventListener('x', () => target, { signal: lasting });
        return target;
      },
      'util.aborted': () => require('util').aborted(lasting, {}),
      reduce: () => Readable.from([1]).reduce(() => ({}), 0, { signal: lasting }),
      'a web stream'() {
        const stream = new ReadableStream();
        finished(stream, () => stream);
        return stream;
      },
    };
    const refs = Object.entries(makers).map(([name, make]) => [name, new WeakRef(make())]);
    const kept = () => [
      ...refs.filter(([, ref]) => ref.deref()).map(([name]) => name),
      ...require('events').getEventListeners(lasting, 'abort'),
    ];
    let rounds = 0;
    const check = () => {
      gc();
      if (kept().length > 0 && ++rounds < 50) setTimeout(check, 10);
      else console.log(kept());
    };
    setTimeout(check, 1);`;
  await assertPrints(['--expose-gc'], source, '[]');
});

test('a signal does not keep a response that was dropped unread', async () => {
  const source = `const { signal } = new AbortController(), listeners = () => events.getEventListeners(signal, 'abort').length;
    const server = http.createServer((request, response) => response.end('unread'));
    server.listen(0, '127.0.0.1', async () => {
      for (let i = 0; i < 3; i++) await fetch('http://127.0.0.1:' + server.address().port, { signal });
      let rounds = 0;
      setInterval(() => {
        gc();
        if (listeners() > 0 && ++rounds < 50) return;
        console.log(listeners());
        process.exit();
      }, 10);
    })`;
  await assertPrints(['--expose-gc'], source, 0);
});

test('a signal that someone would hear survives collections', async () => {
  const source = `
    const heard = [];
    const hear = (name, signal) => void signal.addEventListener('abort', () => heard.push(name));
    const controller = new AbortController();
    const [target, resource] = [new EventTarget(), {}];
    hear('timeout', AbortSignal.timeout(60));
    hear('any', AbortSignal.any([AbortSignal.any([controller.signal])]));
    target.addEventListener('x', () => heard.push('not removed'), { signal: controller.signal });
    require('util').aborted(controller.signal, resource).then(() => heard.push('aborted'));
    setTimeout(gc, 1);
    setTimeout(() => (gc(), controller.abort(), target.dispatchEvent(new Event('x'))), 10);
    setTimeout(() => console.log(heard.sort(), resource), 100);`;
  await compare(['--expose-gc', '-e', source]);

  // Node loses this timeout.
  const followed = `
    AbortSignal.any([AbortSignal.timeout(30)]).onabort = (event) => console.log(event.target.reason.name);
    setTimeout(gc, 1);
    setTimeout(gc, 60);`;
  await assertPrints(['--expose-gc'], followed, 'TimeoutError');
});
