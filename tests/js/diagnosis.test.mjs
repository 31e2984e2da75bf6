import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { readTrace, watch } from '../inspect/support.mjs';
import { compare, eddy, run, temporaryFolder } from './harness.mjs';

const folderWith = (source, name = 'app.js') => temporaryFolder({ [name]: source });
const start = (context, source, ...flags) =>
  watch(context, eddy, ['run', ...flags, 'app.js'], { cwd: folderWith(source) });

test('SIGUSR1 gives the line of each leak, and the script carries on', async (context) => {
  const { child, until, dump, ended } = start(
    context,
    `const net = require('net'), ready = () => ++ready.count === 2 && console.error('ready');
    ready.count = 0;
    setInterval(() => {}, 1e6);
    new Promise((resolve) => setTimeout(resolve, 1e6));
    const server = net.createServer((peer) => peer.once('data', ready)).listen(0, '127.0.0.1', () => {
      net.connect(server.address().port, '127.0.0.1', ready).write('x');
      fetch('http://127.0.0.1:' + server.address().port);
      ready.count--;
    });
    require('dgram').createSocket('udp4').bind(0, '127.0.0.1');
    require('fs').watch('.');
    require('timers/promises').setInterval(1e6).next();
    process.stdin.on('end', () => process.exit(3)).resume();`,
  );
  await until(/ready/);
  await dump();
  const text = await dump();
  const lines = { setInterval: [3, 12], setTimeout: [4], listener: [5], accept: [5], socket: [6], read: [6, 13], fetch: [7], 'udp socket': [10], 'file watcher': [11] };
  for (const [what, numbers] of Object.entries(lines))
    for (const line of numbers) assert.match(text, new RegExp(` ${what} at app.js:${line}\\b`));
  assert.match(text, /setInterval at app.js:3, due in 1\d min/);
  child.stdin.end();
  assert.equal((await ended).status, 3);
});

test('a file request that waits has its line', async (context) => {
  const { child, until, dump, ended } = start(
    context,
    `require('child_process').execSync('mkfifo pipe');
    require('fs').promises.readFile('pipe');
    process.stdin.on('end', () => require('fs').writeFileSync('pipe', '')).resume();
    console.error('ready');`,
  );
  await until(/ready/);
  assert.match(await dump(), / at app.js:2, for /);
  child.stdin.end();
  assert.equal((await ended).status, 0);
});

const STUCK = {
  spins: `while (!require('fs').existsSync('go')) Array.from({ length: 99 }, (_, i) => ({ i }));`,
  'waits for a child': `require('child_process').execSync('until [ -e go ]; do sleep 0.05; done');`,
  'reads its input': `require('fs').readFileSync(0);`,
};

for (const [how, statement] of Object.entries(STUCK)) {
  test(`a script that ${how} is reported and dumped meanwhile`, async (context) => {
    const cwd = folderWith(`setTimeout(() => {}, 1e6).unref();
      function stuck() { ${statement} }
      setImmediate(function outer() { stuck(); console.log('carried on'); });`);
    const { child, until, dump, ended } = watch(context, eddy, ['--stall', '50', 'app.js'], { cwd });
    context.after(() => fs.writeFileSync(path.join(cwd, 'go'), ''));
    await until(/eddy: stall: setImmediate has run for .*\n/);
    for (let i = 0; i < 5; i++) {
      const text = await dump();
      assert.match(text, /at stuck \(\S*app.js:2:\d+\)\n +at outer \(\S*app.js:3:\d+\)/);
      assert.match(text, /setTimeout at app.js:1, .*unreferenced/);
    }
    fs.writeFileSync(path.join(cwd, 'go'), '');
    child.stdin.end();
    const { status, stdout } = await ended;
    assert.deepEqual([status, stdout], [0, 'carried on\n']);
  });
}

test('a stall in the main script has its stack, and an idle loop is no stall', async (context) => {
  const stalled = start(context, 'function forever() { for (;;); }\nforever();', '--stall', '1000');
  await stalled.until(/eddy: stall: script has run for .*\n +at forever \(\S*app.js:1/);
  const idle = await run(eddy, ['--stall', '400', '-e', 'setTimeout(() => console.error("end"), 900)']);
  assert.doesNotMatch(idle.stderr, /stall: (?!script)/);
});

test("a script's own listener takes SIGUSR1", async () => {
  const { stderr } = await compare(['-e', `const timer = setTimeout(() => {}, 1e6);
    process.on('SIGUSR1', () => console.log('heard', clearTimeout(timer)));
    process.kill(process.pid, 'SIGUSR1');`]);
  assert.equal(stderr, '');
});

test('unsettled promises are no deadlock', () =>
  compare(['-e', 'new Promise(() => {}).then(() => {}); console.log("end")']));

async function explain(source, ...flags) {
  const { stderr, stdout } = await run(eddy, ['--explain', ...flags, 'app.js'], { cwd: folderWith(source) });
  return { stdout, lines: stderr.trimEnd().split('\n').map((line) => line.replace(/^eddy: turn \d+ +/, '').replace(/ +/, ' ')) };
}

test('--explain gives the queue and the scheduling line of each callback', async () => {
  const { lines } = await explain(`const nothing = () => {}, later = Promise.withResolvers();
    later.promise.then(nothing);
    (async () => { await Promise.resolve(); })();
    queueMicrotask(nothing);
    process.nextTick(nothing);
    require('fs').stat('.', () => {
      setTimeout(later.resolve, 1);
      setImmediate(nothing);
    });`);
  assert.deepEqual(lines, [
    'main script',
    'ticks nextTick at app.js:5',
    'microtasks promise at app.js:3',
    'microtasks queueMicrotask at app.js:4',
    'poll file system at app.js:6',
    'check setImmediate at app.js:8',
    'timers setTimeout at app.js:7',
    'microtasks promise at app.js:2',
    'main beforeExit',
    'main exit',
  ]);
});

test('--explain gives the line of each await, not of the call', async () => {
  const { lines } = await explain(`async function inner() {
      await require('timers/promises').setTimeout(1);
      await Promise.resolve();
    }
    async function outer() {
      await inner();
    }
    outer();`);
  assert.deepEqual(lines.slice(2, -2), [2, 3, 6].map((line) => `microtasks promise at app.js:${line}`));
});

test('--trace replaces a trace, but not a script', async () => {
  const cwd = folderWith('console.log(1);');
  const { status, stderr } = await run(eddy, ['--trace', 'app.js'], { cwd });
  assert.deepEqual([status, stderr], [1, 'eddy: --trace will not replace app.js, which is not a trace\n']);
  for (let round = 0; round < 2; round++)
    assert.equal((await run(eddy, ['--trace', 'out.json', 'app.js'], { cwd })).stdout, '1\n');
});

test('--explain shows how the profiles differ', async () => {
  const source = `setImmediate(() => process.nextTick(() => {}));
    setImmediate(() => {});`;
  const [first, second, tick] = ['check setImmediate at app.js:1', 'check setImmediate at app.js:2', 'ticks nextTick at app.js:1'];
  assert.deepEqual((await explain(source)).lines.slice(1, -2), [first, tick, second]);
  assert.deepEqual((await explain(source, '--profile', 'node10')).lines.slice(1, -2), [first, second, tick]);
  const { lines } = await explain('setTimeout(() => {});\nPromise.resolve().then(() => {});', '--profile', 'browser');
  assert.deepEqual(lines.slice(1, -2), ['microtasks promise at app.js:2', 'timers setTimeout at app.js:1']);
});

test('--explain changes nothing that a script can see', async () => {
  const source = `const store = new (require('async_hooks').AsyncLocalStorage)();
    process.on('uncaughtException', (error) => console.log('caught', error.message));
    process.on('unhandledRejection', (error) => console.log('rejected', error));
    store.run(1, async () => { await null; console.log(store.getStore()); await { then: (go) => go() }; throw 2; });
    queueMicrotask(() => { throw new Error('3'); });
    new Promise((resolve) => console.log(Reflect.ownKeys(resolve)));
    import('node:os').then(() => console.log('imported'));
    setTimeout(() => { queueMicrotask(() => console.log('never')); process.exit(); }, 100);`;
  const plain = await run(eddy, ['app.js'], { cwd: folderWith(source) });
  assert.match(plain.stdout, /caught 3[^]*rejected 2/);
  assert.equal((await explain(source)).stdout, plain.stdout);
});

const ENDINGS = { 'by itself': ['', 0], 'by process.exit': ['process.exit(4)', 4], 'with an error': ['throw new Error()', 1] };

for (const [how, [statement, wanted]] of Object.entries(ENDINGS)) {
  test(`the trace of a script that ends ${how} is whole`, async () => {
    const name = 'a "quoted" (näme) 100%.mjs';
    const cwd = folderWith(`import { pbkdf2 } from 'node:crypto';
      setTimeout(() => pbkdf2('a', 'b', 1, 8, 'sha1', () => setImmediate(() => { ${statement} })));`, name);
    assert.equal((await run(eddy, ['--trace', 'out.json', name], { cwd })).status, wanted);
    const { slices, arrows } = readTrace(path.join(cwd, 'out.json'));
    assert.deepEqual(arrows.slice(-3), ['setTimeout -> pool work', 'pool work -> pool work', 'pool work -> setImmediate']);
    const last = slices.find((slice) => slice.name === 'setImmediate');
    assert.equal(last.parent.name, 'check');
    assert.equal(last.args.site, `${name}:2`);
  });
}

test('a trace survives a kill, and a forked child leaves it alone', async (context) => {
  const cwd = folderWith(`if (!process.send) require('child_process').fork(__filename).on('exit', () => {
      setInterval(() => console.error('tick'), 50);
    });`);
  const { child, until, ended } = watch(context, eddy, ['--trace', 'out.json', 'app.js'], { cwd });
  await until(/(tick\n){3}/);
  child.kill('SIGKILL');
  await ended;
  const { slices, arrows } = readTrace(path.join(cwd, 'out.json'));
  assert.ok(slices.every(({ pid }) => pid === child.pid));
  assert.ok(arrows.includes('setInterval -> setInterval'));
});

test('bad values are refused before the script runs', async () => {
  for (const [flags, status, message] of [
    [['--stall', '0'], 9, /--stall needs/],
    [['--stall', '1s'], 9, /--stall needs/],
    [['--trace', 'missing/out.json'], 1, /missing\/out.json: No such file/],
    [['--trace', '/dev/full'], 1, /No space left/],
  ]) {
    const outcome = await run(eddy, [...flags, '-p', '1']);
    assert.deepEqual([outcome.status, outcome.stdout], [status, '']);
    assert.match(outcome.stderr, message);
  }
});

test('scripts and --metrics see the delay, the busy share and the depths', async () => {
  const { stdout, stderr } = await run(eddy, ['--metrics', '-e', `const { metrics, sampleDelay, dump } = require('eddy:inspect');
    sampleDelay();
    setTimeout(() => {
      for (const end = Date.now() + 61; Date.now() < end; );
      setTimeout(() => {
        setImmediate(() => {});
        console.log(JSON.stringify({ ...metrics(), dump: dump() }));
      }, 30);
    });`]);
  const { delay, busy, busyShare, ready, dump } = JSON.parse(stdout);
  assert.ok(delay.max >= 50 && delay.p50 <= delay.p99 && busy >= 60 && busyShare > 0, stdout);
  assert.equal(ready.check, 1);
  assert.match(dump, /setImmediate at \[eval\]:6/);
  assert.match(stderr, /busy: [\d.]+% of .*\n {2}delay: p50 .* p99 /);
});

test('eventLoopUtilization behaves as on Node', () =>
  compare(['-e', `const { eventLoopUtilization: use } = require('perf_hooks').performance;
    console.log(use());
    setTimeout(() => {
      const first = use();
      for (const end = Date.now() + 21; Date.now() < end; );
      const second = use(), between = use(second, first);
      console.log(between.idle, between.active >= 20, between.utilization, use(first).utilization);
    }, 20);`]));
