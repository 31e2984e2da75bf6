const { once } = require('node:events');
const { text } = require('node:stream/consumers');
const { Worker, isMainThread, parentPort, workerData } = require('node:worker_threads');

const start = (code, options) => new Worker(code, { eval: true, ...options });
const ending = (worker) =>
  new Promise((resolve) =>
    worker.on('error', (e) => console.log(e.name, e.message, e.code)).on('exit', resolve),
  );

async function main() {
  const counter = new Int32Array(new SharedArrayBuffer(4));
  const adders = [1, 2, 3].map(() => new Worker(__filename, { workerData: counter }));
  let received = 0;
  for (const adder of adders) adder.on('message', () => received++).postMessage(2000);
  console.log(await Promise.all(adders.map(ending)), counter[0], received);

  console.log(await ending(start('throw Object.assign(new RangeError("bad"), { code: "MINE" })')));
  console.log(await ending(start('Promise.reject(new Error("rejected"))')));
  console.log(await ending(start('setInterval(() => {}, 1e6); process.exit(3)')));
  console.log(await ending(start('(function again() { again(); })()')));

  const wait = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)';
  for (const code of [
    'for (;;);',
    'setInterval(() => {}, 1e6)',
    wait,
    '(async () => { for (;;) await 0; })()',
  ]) {
    const worker = start(`require("worker_threads").parentPort.postMessage(0); ${code}`);
    await once(worker, 'message');
    console.log(await worker.terminate(), worker.threadId);
  }

  const options = { stdin: true, stdout: true, env: { ONLY: 'this' }, argv: [7] };
  const filter = start(
    'console.log(process.env, process.argv.at(-1)); process.stdin.pipe(process.stdout)',
    options,
  );
  filter.stdin.end('piped');
  console.log(await text(filter.stdout));

  const opener = start(
    'require("worker_threads").parentPort.postMessage(require("fs").openSync("left", "w"))',
  );
  const [[fd]] = await Promise.all([once(opener, 'message'), ending(opener)]);
  console.log(
    await require('node:fs/promises')
      .readlink(`/proc/self/fd/${fd}`)
      .then(
        (to) => to.endsWith('left'),
        () => false,
      ),
  );

  start('setInterval(() => {}, 1e6)').unref();
}

if (isMainThread) {
  main();
} else {
  parentPort.once('message', (count) => {
    for (let i = 0; i < count; i++) parentPort.postMessage(Atomics.add(workerData, 0, 1));
  });
}
