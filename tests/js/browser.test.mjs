import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { CHROMIUM, chromiumFlags } from './chromium.mjs';
import { eddy, run } from './harness.mjs';
import { BROWSER_FRAMES, BROWSER_TIMERS, ITERATION, MICROTASKS, PRELUDE } from './programs.mjs';
import { BROWSER_MESSAGES, PROMISES, program, seeds } from './programs.mjs';

/** Lets a script call back once it has nothing left to wait for, without changing the order. */
const WHEN_IDLE = `
const pending = new Set();
const counted = (kind, start, cancel) => [
  (callback, delay) => {
    const id = start(() => { pending.delete(kind + id); callback(); }, delay);
    pending.add(kind + id);
    return id;
  },
  (id) => { pending.delete(kind + id); cancel(id); },
];
const [setTimeout, clearTimeout] = counted('timer', window.setTimeout, window.clearTimeout);
const [requestAnimationFrame, cancelAnimationFrame] =
  counted('frame', window.requestAnimationFrame, window.cancelAnimationFrame);
const channel = new MessageChannel(), posted = [];
channel.port1.onmessage = ({ data }) => { pending.delete(data); posted[data](); };
const post = (callback) => { pending.add(posted.length); channel.port2.postMessage(posted.push(callback) - 1); };
const whenIdle = (done) => window.setTimeout(() => (pending.size ? whenIdle(done) : done()), 20);`;

/** Runs each script as a page of its own, and returns the orders that they record. */
async function inChromium(t, mains) {
  const orders = [];
  const server = http.createServer(async (request, response) => {
    if (request.method === 'POST' && orders.push(await text(request)) === mains.length) {
      server.emit('finished');
    }
    const report =
      "fetch('/', { method: 'POST', body: order.join(' ') }).then(() => location.reload())";
    const script = `{${PRELUDE}${WHEN_IDLE}(${mains[orders.length]})(); whenIdle(() => ${report});}`;
    response.setHeader('content-type', 'text/html');
    response.end(orders.length < mains.length ? `<!doctype html><script>${script}</script>` : '');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}/`;
  const browser = spawn(CHROMIUM, [...chromiumFlags(), url], {
    stdio: 'ignore',
    detached: true,
  });
  const exited = once(browser, 'exit');
  t.after(async () => {
    server.close().closeAllConnections();
    process.kill(-browser.pid, 'SIGKILL');
    await exited;
  });
  await Promise.race([once(server, 'finished'), exited.then(() => assert.fail('Chromium ended'))]);
  return orders;
}

const inProfile = (script) => run(eddy, ['run', '--profile', 'browser', '-e', script]);

/** At each depth, the longer timer comes first only once both are clamped to 4 ms. */
const NESTED_TIMERS = `() => {
  const nest = (depth) => {
    setTimeout(() => log('long' + depth), 3);
    setTimeout(() => { log('short' + depth); if (depth < 9) setTimeout(() => nest(depth + 2), 10); }, 0);
  };
  nest(1);
}`;

test('seeded programs run in the same order as in Chromium', async (t) => {
  const mains = seeds(20).map((seed) => {
    const tasks = [BROWSER_FRAMES, BROWSER_MESSAGES][seed % 4] ?? BROWSER_TIMERS;
    return program(seed, [...PROMISES, ...ITERATION, ...MICROTASKS, ...tasks, ...tasks, ...tasks]);
  });
  mains.push(NESTED_TIMERS, NESTED_TIMERS.replace('nest(1)', 'setTimeout(() => nest(2))'));
  const expected = await inChromium(t, mains);
  for (const [i, main] of mains.entries()) {
    const report = "whenIdle(() => console.log(order.join(' ')))";
    const { stdout, stderr } = await inProfile(`{${PRELUDE}${WHEN_IDLE}(${main})(); ${report};}`);
    assert.equal(stdout.trim(), expected[i], `program ${i}\n${stderr}`);
  }
});

test("a page has a window, and none of Node's globals", async () => {
  const names = [
    'window',
    'self',
    'process',
    'setImmediate',
    'require',
    'Buffer',
    'setTimeout(() => {})',
  ];
  const { stdout } = await inProfile(
    `console.log([${names.map((name) => `typeof ${name}`)}].join())`,
  );
  assert.equal(stdout, 'object,object,undefined,undefined,undefined,undefined,number\n');
});

test('a page carries on after an error, and its exit status tells of it', async () => {
  const { stdout, stderr, status } = await inProfile(`
    setTimeout(() => { throw new Error('from a timer'); });
    Promise.reject(new Error('from a promise'));
    setTimeout(() => console.log('still running'), 5);`);
  assert.equal(stdout, 'still running\n');
  assert.match(stderr, /from a timer[^]*from a promise/);
  assert.equal(status, 1);
});
