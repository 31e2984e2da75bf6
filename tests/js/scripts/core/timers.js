'use strict';
const promises = require('timers/promises');
const log = (...values) => console.log(JSON.stringify(values));

for (const start of [setTimeout, setInterval, setImmediate, queueMicrotask, process.nextTick]) {
  try {
    start(null);
  } catch (error) {
    log(error.code, error.message);
  }
}
clearTimeout(+setTimeout(() => log('cleared by number')));
clearInterval(String(+setTimeout(() => log('cleared by string'))));
setTimeout(() => log('unreferenced'), 100_000).unref();

async function main() {
  await new Promise((resolve) => {
    let calls = 0;
    const timer = setTimeout(
      function (a, b) {
        log('refreshed', calls, this === timer, a, b, timer.hasRef());
        if (++calls < 2) timer.refresh();
        else resolve();
      },
      'soon',
      1,
      2,
    );
  });
  await new Promise((resolve) => {
    let calls = 0;
    const interval = setInterval(() => {
      log('interval', ++calls);
      if (calls < 3) return;
      clearInterval(interval);
      setTimeout(resolve, 5);
    });
  });
  const start = performance.now();
  log(await promises.setTimeout(20, 'value'), performance.now() - start >= 19);
  log(await promises.setImmediate('immediate'));
  for await (const value of promises.setInterval(1, 'tick')) {
    log(value);
    break;
  }
  const controller = new AbortController();
  setImmediate(() => controller.abort('why'));
  await promises
    .setTimeout(100_000, 0, { signal: controller.signal })
    .catch((e) => log(e.code, e.cause));
  process.once('warning', ({ name }) => log(name));
  setTimeout(() => log('too long, so at once'), 2 ** 31);
}
main();
