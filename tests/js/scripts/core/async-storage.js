'use strict';
const { AsyncLocalStorage, AsyncResource } = require('async_hooks');
const fs = require('fs');

const storage = new AsyncLocalStorage();
const seen = [];
const see = (where) => seen.push(`${where}: ${storage.getStore()}`);
const shared = new Promise((resolve) => storage.run('resolver', setTimeout, resolve, 2));

async function* generate() {
  await shared;
  yield see('generator');
}

async function request(name) {
  await shared;
  see(`${name} await`);
  await shared.then(() => see(`${name} then`));
  await { then: (resolve) => resolve(see(`${name} thenable`)) };
  for await (const step of generate()) see(`${name} loop ${typeof step}`);
  for (const schedule of [
    setTimeout,
    setImmediate,
    process.nextTick,
    queueMicrotask,
    fs.readFile.bind(fs, __filename),
  ]) {
    await new Promise((resolve) => schedule(() => resolve(see(`${name} ${schedule.name}`))));
  }
  storage.exit(see, `${name} exit`);
  return AsyncResource.bind(() => see(`${name} bound`));
}

Promise.all(['a', 'b'].map((name) => storage.run(name, request, name))).then((bound) => {
  see('outside');
  bound.forEach((each) => each());
  console.log(seen.sort().join('\n'));
});
