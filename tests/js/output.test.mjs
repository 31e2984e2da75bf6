// Standard output and error when the reader is slow or gone, or the disk is full.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compareShell, eddy, shell } from './harness.mjs';

/** A reader that starts only once the script has called `ready()`, so a write that blocks hangs. */
const late = (reader) => `(until [ -e ready ]; do sleep 0.01; done; ${reader})`;
const HELPERS = `const ready = () => fs.writeFileSync("ready", ""), big = "x".repeat(1e6);`;

async function output(command, code) {
  const { stdout, stderr } = await shell(eddy, command, HELPERS + code);
  assert.doesNotMatch(stderr, /Sanitizer|runtime error:/);
  return stdout;
}

test('a full pipe leaves the loop running, and tells of its state', async () => {
  const code = `const { stdout } = process, note = (...all) => console.error(...all);
    stdout.write("a", () => note("early"));
    note(stdout.write(big, () => note("written")), stdout.write(Buffer.from("b")));
    note(stdout.writableNeedDrain, stdout.writableLength > 5e5);
    stdout.on("drain", () => note("drain", stdout.writableLength, stdout.writableNeedDrain));
    setTimeout(() => (note("timer"), ready()), 20)`;
  // The large write calls back before the drain if the last byte has to wait for room, and else after.
  const lines = await compareShell(`js 2>log | ${late('wc -c')}; head -4 log; tail -n +5 log | sort`, HELPERS + code);
  assert.match(lines, /^1000002\nfalse false\ntrue true\nearly\ntimer\ndrain 0 false\nwritten\n$/);
});

test('a pipeline into a full pipe waits', async () => {
  const code = `let made = 0;
    const chunks = function* () { for (; made < 300; made++) yield Buffer.alloc(65536) };
    stream.Readable.from(chunks()).pipe(process.stdout);
    setTimeout(() => (console.error(made < 30), ready()), 50)`;
  assert.equal(await output(`js 2>log | ${late('wc -c')}; cat log`, code), '19660800\ntrue\n');
});

test('a socket or a named pipe is queued for too, and stays blocking for others', async () => {
  const flags = `/flags:\\s*(\\d+)/.exec(fs.readFileSync("/proc/self/fdinfo/1", "utf8"))[1]`;
  const code = `console.log(big); console.error(parseInt(${flags}, 8) & fs.constants.O_NONBLOCK); ready()`;
  const named = `mkfifo fifo; js 2>log >fifo & ${late('wc -c')} <fifo; cat log`;
  assert.equal(await output(named, code), '1000001\n0\n');
  const parent = `const child = child_process.spawn(process.execPath, ["-e", ${JSON.stringify(HELPERS + code)}]);
    child.stdout.pause();
    child.stderr.once("data", async (flag) => console.log(+flag, (await child.stdout.toArray()).join("").length))`;
  assert.equal(await output('js', parent), '0 1000001\n');
});

test('the queue has a bound', async () => {
  const code = `let most = 0;
    for (let i = 0; i < 30; i++) {
      if (i === 8) ready();
      process.stdout.write(big);
      most = Math.max(most, process.stdout.writableLength);
    }
    console.error(most > 7e6 && most <= 8 * 2 ** 20)`;
  const reader = late('sleep 0.1; wc -c');
  assert.equal(await output(`js 2>log | ${reader}; cat log`, code), '30000000\ntrue\n');
});

test('queued output goes out while the script blocks', async () => {
  const code = `console.log(big); ready(); while (!fs.existsSync("read"));`;
  assert.equal(await output(`js | ${late('head -1 | wc -c; touch read')}`, code), '1000001\n');
});

const ENDINGS = {
  'process.exit()': 'process.exit(3)',
  'process.abort()': 'process.abort()',
  'an uncaught error': 'throw new Error("failed")',
  'the memory limit': 'for (const kept = []; ; ) kept.push({ kept, list: [1, 2, 3] })',
  'a signal to itself': 'process.kill(process.pid, "SIGKILL")',
};
for (const [name, ending] of Object.entries(ENDINGS)) {
  test(`${name} does not cut output short`, async () => {
    const command = `"$RUNTIME" --memory-limit 16 -e "$CODE" | ${late('sleep 0.1; wc -c')}`;
    assert.equal(await output(command, `console.log(big); ready(); ${ending}`), '1000001\n');
  });
}

const signalSoon = (name) =>
  `child_process.spawn("sh", ["-c", "kill -${name} $PPID; touch ready"], { stdio: "ignore" });`;

for (const [name, status] of Object.entries({ HUP: 129, INT: 130, TERM: 143 })) {
  test(`SIG${name} from elsewhere does not cut output short`, async () => {
    const command = `(js; echo $? >status) | ${late('wc -c')}; cat status`;
    const code = `console.log(big); ${signalSoon(name)} for (;;);`;
    assert.equal(await output(command, code), `1000001\n${status}\n`);
  });
}

test('a signal that finds the script waiting for room loses no line before it', async () => {
  const code = `for (let i = 0; i < 9; i++) {
      if (i === 8) child_process.exec("sleep 0.1; kill " + process.pid + "; touch ready");
      console.log(big);
    }
    for (;;);`;
  assert.ok(Number(await output(`js | ${late('wc -l')}`, code)) >= 8);
});

test('a reader that never reads does not keep a signal from killing', async () => {
  const command = `(js; echo $? >status) | until [ -s status ]; do sleep 0.01; done; cat status`;
  const code = `console.log(big); ${signalSoon('TERM')} for (;;) console.log(big)`;
  assert.equal(await output(command, code), '143\n');
});

test("an exit does not cut a worker's output short", async () => {
  const code = `const flag = new Int32Array(new SharedArrayBuffer(4));
    new worker_threads.Worker(\`console.log("\${big}");
      const flag = require("worker_threads").workerData;
      Atomics.store(flag, 0, 1); Atomics.notify(flag, 0); setInterval(() => {}, 1000)\`, { eval: true, workerData: flag });
    Atomics.wait(flag, 0, 0); ready(); process.exit()`;
  assert.equal(await output(`js | ${late('wc -c')}`, code), '1000001\n');
});

const FOLLOWERS = {
  'standard error': 'console.error("then")',
  'fs.writeSync()': 'fs.writeSync(1, "then\\n")',
  'a write to /dev/stdout': 'fs.appendFileSync("/dev/stdout", "then\\n")',
  'a child': 'child_process.execSync("echo then", { stdio: "inherit" })',
  'closing the descriptor': 'console.log("then"); fs.closeSync(1)',
};
for (const [name, follower] of Object.entries(FOLLOWERS)) {
  test(`${name} does not overtake queued output`, async () => {
    const code = `console.log(big); console.log("last"); ready(); ${follower}`;
    const reader = late('sleep 0.05; tr -s x');
    assert.equal(await output(`js 2>&1 | ${reader}`, code), 'x\nlast\nthen\n');
  });
}

test('the lines of two processes that share a full pipe stay whole', async () => {
  const code = `for (let i = 0; i < 5000; i++) console.log(String(process.pid).padEnd(99, ".")); ready()`;
  const reader = late('sort | uniq -c | awk "{print \\$1}"');
  assert.equal(await output(`(js & js; wait) | ${reader}`, code), '5000\n5000\n');
});

test('the console fails as on Node once the reader has gone', async () => {
  const command = `(while (echo) 2>/dev/null; do sleep 0.01; done; js 2>log; echo $? >status) | true
    cat status; grep -o -e 'heard.*' -e '^Error: write EPIPE' log`;
  const again = 'setInterval(() => console.log("line"), 1)';
  const listen = 'process.stdout.on("error", (error) => console.error("heard", error.code));';
  assert.equal(await compareShell(command, 'console.log(1); console.log(2)'), '0\n');
  assert.equal(await compareShell(command, again), '1\nError: write EPIPE\n');
  assert.equal(await compareShell(command, `${listen} console.log(1)`), '0\nheard EPIPE\n');
  const inWorker = `new worker_threads.Worker('${again}', { eval: true })`;
  assert.equal(await compareShell(command, inWorker), '1\nError: write EPIPE\n');
});

test('a reader that leaves fails what is queued', async () => {
  const code = `process.stdout.on("error", (error) => console.error("event", error.code));
    process.stdout.write(big, (error) => console.error("callback", error.code)); ready()`;
  const heard = await output(`js 2>log | ${late('true')}; sort log`, code);
  assert.equal(heard, 'callback EPIPE\nevent EPIPE\n');
});

test('output that a full disk loses is a failure, unless the script listens', async () => {
  const command = 'js 2>log >/dev/full; echo $?; grep -c ENOSPC log';
  assert.equal(await output(command, 'console.log(1)'), '1\n1\n');
  assert.equal(await output(command, 'process.stdout.write("1"); process.exit()'), '1\n1\n');
  const wrapped = `const { stdout } = process, { write } = stdout;
    stdout.write = (...all) => write.apply(stdout, all); console.log(1)`;
  assert.equal(await output(command, wrapped), '1\n1\n');
  const listening = 'process.stdout.on("error", () => {}); console.log(1)';
  assert.equal(await output(command, listening), '0\n0\n');
});
