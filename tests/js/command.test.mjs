import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { compare, eddy, run, temporaryFolder } from './harness.mjs';

const ARGUMENTS = 'console.log(JSON.stringify(process.argv.slice(1)))';

/** Runs `source` as a file, and expects status 1 and the pattern on standard error. */
async function assertFails(name, source, pattern, flags = []) {
  const cwd = temporaryFolder({ [name]: source });
  const { status, stderr } = await run(eddy, ['run', ...flags, name], { cwd });
  assert.match(stderr, pattern);
  assert.equal(status, 1, stderr);
  return stderr;
}

test('a program comes from a file, the command line or standard input', async () => {
  const cwd = temporaryFolder({ 'app.js': ARGUMENTS });
  await compare(['app.js', '--flag', 'é'], { cwd });
  await compare(['app', '-e'], { cwd });
  await compare(['-e', ARGUMENTS, 'a']);
  await compare(['-p', '"value"']);
  await compare(['-pe', '"value"']);
  await compare(['-', 'a'], { input: ARGUMENTS });
  await compare([], { input: 'import path from "path"; console.log(path.basename("a/b"))' });
  await compare(['--input-type=module', '-e', 'console.log(await typeof module)']);
  assert.equal((await run(eddy, ['run', 'app.js'], { cwd })).stdout, `["${cwd}/app.js"]\n`);
});

test('a script with a shebang line runs as a command', async () => {
  const cwd = temporaryFolder({ tool: `#!/usr/bin/env eddy\n${ARGUMENTS}` });
  fs.chmodSync(`${cwd}/tool`, 0o755);
  const env = { PATH: `${path.dirname(eddy)}:${process.env.PATH}` };
  assert.equal((await run(`${cwd}/tool`, ['a'], { env })).stdout, `["${cwd}/tool","a"]\n`);
});

test('signals that a launcher left ignored or blocked work as on Node', async () => {
  const script = `console.log(require('child_process').spawnSync('sh', ['-c', 'exit 3']).status);
    require('child_process').spawn('sh', ['-c', 'exit 4']).on('exit', (status) => {
      console.log(status);
      process.on('SIGUSR2', () => process.kill(process.pid, 'SIGTERM'));
      process.kill(process.pid, 'SIGUSR2');
      setTimeout(() => {}, 20_000);
    });`;
  for (const launcher of ['--ignore-signal', '--block-signal']) {
    for (const runtime of [process.execPath, eddy]) {
      const { stdout, signal } = await run('env', [launcher, runtime, '-e', script]);
      assert.deepEqual([stdout, signal], ['3\n4\n', 'SIGTERM']);
    }
  }
});

test("the terminal's signals stay ignored under nohup or a script's &", async () => {
  const script = `for (const name of ['SIGHUP', 'SIGINT']) process.kill(process.pid, name); console.log('alive')`;
  assert.equal((await run('env', ['--ignore-signal=HUP,INT', eddy, '-e', script])).stdout, 'alive\n');
});

test('--version and --help answer, and a wrong option is named', async () => {
  assert.match((await run(eddy, ['--version'])).stdout, /^eddy \d+\.\d+\.\d+\n$/);
  assert.match((await run(eddy, ['--help'])).stdout, /^Usage: eddy COMMAND/);
  assert.match((await run(eddy, ['run', '--help'])).stdout, /--memory-limit/);
  const wrong = [
    '--inspect',
    '--no-warn',
    '--profile=deno',
    '--memory-limit=lots',
    '--unhandled-rejections=maybe',
    '-e',
  ];
  for (const flag of wrong) {
    const { status, stderr } = await run(eddy, ['run', flag]);
    assert.ok(stderr.includes(flag.split('=').at(-1)), stderr);
    assert.equal(status, 9);
  }
});

test('a mistyped command or option gets a short answer', async () => {
  const answers = {
    jbos: /^eddy: no command or file 'jbos'\nTry `eddy --help`.\n$/,
    'help app.js': /^eddy: no command 'app.js'/,
    '--verison': /did you mean --version\?/,
    'run --stal 100 app.js': /did you mean --stall\?/,
    'run --explain=1 app.js': /--explain takes no value/,
    'run --profile deno app.js': /--profile takes node\|node10\|browser, not 'deno'/,
  };
  for (const [line, answer] of Object.entries(answers)) {
    const { status, stderr } = await run(eddy, line.split(' '));
    assert.match(stderr, answer);
    assert.notEqual(status, 0);
  }
  const cwd = temporaryFolder({ 'app.js': 'console.log("ran")' });
  assert.equal((await run(eddy, ['app'], { cwd })).stdout, 'ran\n');
});

test('help is a command too', async () => {
  for (const words of [[], ['run'], ['jobs'], ['jobs', 'add']]) {
    const help = await run(eddy, ['help', ...words]);
    assert.deepEqual(help, await run(eddy, [...words, '--help']));
    assert.match(help.stdout, new RegExp(`^${['Usage: eddy', ...words].join(' ')} [^]*Examples:`));
  }
});

test('a failure shows its message, file, line and stack', async () => {
  const thrower = '\nfunction fail() { throw new Error("boom"); }\n';
  const shown = /app\.m?js:2\nfunction fail.*\n *\^\n\nError: boom\n {4}at fail \(.*app\.m?js:2:/;
  await assertFails('app.js', `${thrower}setTimeout(fail)`, shown);
  await assertFails('app.js', `${thrower}Promise.resolve().then(fail)`, shown);
  await assertFails('app.mjs', `${thrower}await 0; fail()`, shown);
  const once = await assertFails('app.mjs', `${thrower}fail()`, shown);
  assert.equal(once.match(/Error: boom/g).length, 1);
  for (const name of ['app.js', 'app.mjs']) {
    await assertFails(name, '\n\nlet = = 1;', /app\.m?js:3\nlet = = 1;\n[^]*SyntaxError/);
  }
  await assertFails('app.js', 'throw "text"', /Uncaught text/);
  await assertFails('app.js', 'Promise.reject(7)', /rejected with the reason "7"/);
  const utf16 = await run(eddy, [], { input: Buffer.from('\ufeffconsole.log(1)', 'utf16le') });
  assert.match(utf16.stderr, /in UTF-16/);
  for (const name of ['wide.js', 'wide.mjs'])
    await assertFails(name, Buffer.from('\ufeffconsole.log(1)', 'utf16le'), /wide\.m?js is in UTF-16/);
  const missing = await run(eddy, ['run', 'absent.js']);
  assert.match(missing.stderr, /Cannot find module '.*absent\.js'/);
  assert.equal(missing.status, 1);
});

test('exit statuses are those of Node', async () => {
  for (const code of [
    'process.exitCode = 3',
    '(async () => { try { process.exit(4); } finally { console.log("finally"); } })(); console.log("after")',
    'process.on("exit", () => { process.exitCode = 5; })',
    'process.on("uncaughtException", () => { throw 1; }); throw 0',
    'process.on("exit", (status) => console.log(String(status))); throw 0',
    'await new Promise(() => {})',
    'process.on("exit", () => { throw 1; })',
    'process.on("uncaughtException", console.log).on("beforeExit", console.log).on("exit", () => { throw 1; })',
    'process.kill(process.pid, "SIGTERM"); setTimeout(() => {}, 100_000)',
  ]) {
    await compare(['--input-type=module', '-e', `console.log("start"); ${code}`]);
  }
});

test('output is whole at exit, however slow the reader', async () => {
  const script = 'console.log("x".repeat(1_000_000)); process.exit()';
  const { stdout } = await run('sh', ['-c', '"$0" -e "$1" | (sleep 0.2; wc -c)', eddy, script]);
  assert.equal(Number(stdout), 1_000_001);
});

test('endless recursion is an error', async () => {
  for (const source of [
    'const f = () => 1 + f(); f()',
    'const f = () => [0].map(f); f()',
    'const f = async () => f(); f()',
    'const p = new Proxy({}, { get: () => p.x }); p.x',
    'let a = []; for (let i = 0; i < 1e6; i++) a = [a]; a.flat(Infinity)',
  ]) {
    await assertFails('app.js', source, /RangeError: Maximum call stack size exceeded/);
  }
});

test('passing the memory limit is an error, but garbage does not count', async () => {
  const flags = ['--memory-limit', '16'];
  for (const source of [
    'for (let list; ; ) list = { list }',
    'for (const all = []; ; ) all.push("x".repeat(1000) + all.length)',
    'for (let list; ; ) try { list = { list, bytes: new Uint8Array(1000) }; } catch {}',
    'new Uint8Array(100_000_000)',
    'new SharedArrayBuffer(100_000_000)',
    `const fs = require('fs'); fs.writeFileSync('big', Buffer.alloc(1 << 20));
    Array.from({ length: 50 }, () => fs.readFileSync('big'))`,
    'const grow = (list) => setImmediate(grow, { list, text: "x".repeat(1000) }); grow()',
  ]) {
    await assertFails('app.js', source, /out of memory/, flags);
  }
  const cycles = `const kept = Array.from({ length: 90_000 }, () => ({}));
    for (let i = 0; i < 500_000; i++) { const a = { kept }; a.self = a; }`;
  assert.equal((await run(eddy, [...flags, '-e', cycles])).status, 0);
});

test('small cycles that hold large buffers are collected', async () => {
  for (const large of ['fs.readFileSync("big")', 'new SharedArrayBuffer(1 << 20)']) {
    const source = `fs.writeFileSync('big', Buffer.alloc(1 << 20));
      const cycle = (self = { large: ${large} }) => (self.self = self);
      const first = new WeakRef(cycle());
      setImmediate(() => {
        for (let i = 0; i < 30; i++) cycle();
        console.log(typeof first.deref());
      })`;
    const { stdout, stderr } = await run(eddy, ['-e', source]);
    assert.equal(stdout, 'undefined\n', stderr);
  }
});
