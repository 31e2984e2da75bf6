// NODE_OPTIONS, and options that must have their effect or else be warned of.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compare, eddy, run, temporaryFolder } from './harness.mjs';

const cwd = temporaryFolder({
  'first "one".js': 'console.log("required", require("worker_threads").isMainThread)',
  'second.js': 'console.log("second")',
  'early.mjs': 'console.log("imported")',
  'broken.js': 'require("node:absent")',
  'node_modules/two/package.json': { exports: { special: './special.js', default: './none.js' } },
  'node_modules/two/special.js': 'module.exports = "special"',
  'main.js': 'console.log("main")',
});

const given = (NODE_OPTIONS) => ({ cwd, env: { NODE_OPTIONS } });
const warnings = (stderr) => stderr.match(/(?<=UnsupportedWarning: eddy ignores ).*/g) ?? [];

test('NODE_OPTIONS has the effect that it has on Node', async () => {
  const options = `--require "./first \\"one\\".js"  --import=./early.mjs -C special --expose_gc
    --max-http-header-size=32768 --dns-result-order ipv4first --stack-trace-limit=3 --title=worker-1
    --no-deprecation --disable-warning=MINE --unhandled-rejections=warn --use-openssl-ca`;
  const code = `console.log(require("two"), typeof gc, http.maxHeaderSize, dns.getDefaultResultOrder());
    console.log(Error.stackTraceLimit, process.title, process.noDeprecation, process.execArgv.length);
    process.emitWarning("unseen", { code: "MINE" })`;
  const args = ['-r', './second.js', '--unhandled-rejections=none', '-e', `${code}; Promise.reject()`];
  const { stderr } = await compare(args, given(options.replace(/\s+/g, ' ')));
  assert.equal(stderr, '');
  const worker = 'new worker_threads.Worker("./main.js")';
  await compare(['-e', worker], given('-r "./first \\"one\\".js"'));
});

test('what cannot be honoured in NODE_OPTIONS is named, and stops nothing', async () => {
  const cases = {
    '--enable-source-maps --loader ./x.mjs --stack-trace-limit=many': [
      /^--enable-source-maps --loader=.\/x.mjs --stack-trace-limit=many in NODE_OPTIONS$/,
    ],
    '--require ./broken.js --import absent': [/^.\/broken.js .*failed to load/, /^absent .*failed/],
    '--require "./second.js': [/unclosed quote/],
    '--enable-source-maps --no-warnings': [],
  };
  for (const [options, expected] of Object.entries(cases)) {
    const { stdout, stderr, status } = await run(eddy, ['main.js'], given(options));
    assert.deepEqual([stdout, status, warnings(stderr).length], ['main\n', 0, expected.length]);
    expected.forEach((pattern, i) => assert.match(warnings(stderr)[i], pattern));
  }
});

test("NODE_OPTIONS's heap size limits objects and, as on Node, not buffers", async () => {
  const buffers = `const kept = [];
    for (let i = 0; i < 60; i++) { kept.push(Buffer.alloc(2 ** 20)); for (let j = 0; j < 2e4; j++); }
    console.log(Math.round(process.memoryUsage().arrayBuffers / 2 ** 20));`;
  const objects = 'for (let i = 0; i < 3e6; i++) kept.push({ i })';
  const outcome = await run(eddy, ['-e', buffers + objects], given('--max-old-space-size=16'));
  assert.deepEqual([outcome.stdout, outcome.status], ['60\n', 1]);
  assert.match(outcome.stderr, /out of memory: the limit is 16 MiB/);
});

test('process.title renames the process', () =>
  compare([
    '-e',
    `process.title = "a long name for a process";
    console.log(fs.readFileSync("/proc/self/comm", "utf8"), fs.readFileSync("/proc/self/cmdline", "utf8").split("\\0")[0])`,
  ]));

test("spawnSync's maxBuffer counts both outputs together", () =>
  compare([
    '-e',
    `const command = "head -c 600 /dev/zero; head -c 600 /dev/zero >&2; exec sleep 100";
    const { error, signal, stdout, stderr } = child_process.spawnSync("sh", ["-c", command], { maxBuffer: 1000 });
    console.log(error.code, signal, stdout.length, stderr.length)`,
  ]));

test('a corked response waits, and fetch tells caches of its mode', () =>
  compare([
    '-e',
    `const server = http.createServer((request, response) => {
      console.log(request.headers.pragma, request.headers["cache-control"]);
      response.cork();
      response.write("corked");
      setTimeout(() => (console.log("uncorking"), response.uncork()), 50);
      server.once("seen", () => response.end());
    }).listen(0, "127.0.0.1", async () => {
      const response = await fetch("http://127.0.0.1:" + server.address().port, { cache: "no-store" });
      server.emit("seen");
      console.log("answered");
      console.log(await response.text());
      process.exit();
    })`,
  ]));

test("a Dir reads as far ahead as it is asked to", () =>
  compare([
    '-e',
    `fs.mkdirSync("many");
    for (let i = 0; i < 600; i++) fs.writeFileSync("many/" + String(i).padEnd(200, "x"), "");
    const dir = fs.opendirSync("many", { bufferSize: 1000 });
    let count = dir.readSync() ? 1 : 0;
    fs.rmSync("many", { recursive: true });
    while (count < 600 && dir.readSync()) count++;
    console.log(count);
    dir.closeSync()`,
  ]));

test('ADDRCONFIG leaves out a family that the machine does not have', async () => {
  const code = `os.networkInterfaces = () => ({ eth0: [{ family: "IPv6", address: "fd00::2" }] });
    const show = (error, address) => console.log(error?.code ?? address);
    dns.lookup("localhost", { family: 4, hints: dns.ADDRCONFIG }, show);
    dns.lookup("localhost", { family: 4 }, show)`;
  assert.equal((await run(eddy, ['-e', code])).stdout, 'ENOTFOUND\n127.0.0.1\n');
});

test('an option without effect is warned of, once', async () => {
  const code = `for (let i = 0; i < 2; i++) tls.createSecureContext({ minDHSize: 2048 });
    vm.runInThisContext("1", { columnOffset: 4 });
    const server = net.createServer((peer) => {
      server.close();
      setTimeout(() => peer.destroy(), 1200);
    }).listen(0, "127.0.0.1", () => {
      tls.connect(server.address().port, "127.0.0.1").on("error", () => {}).unref();
    })`;
  assert.deepEqual(warnings((await run(eddy, ['-e', code])).stderr), [
    'the TLS option minDHSize',
    'the vm option columnOffset',
    'unref() until a TLS handshake has ended',
  ]);
  const { stderr } = await run(eddy, ['--input-type=module', 'main.js'], { cwd });
  assert.deepEqual(warnings(stderr), ['--input-type for a file']);
});
