// Node 20 lacks it too, so there a loop says what to expect.
async function byLoop(items, map) {
  const all = [];
  for await (const item of items) all.push(await map(item, all.length));
  return all;
}
const fromAsync = globalThis.process && !process.versions.eddy ? byLoop : Array.fromAsync;

async function* counted() {
  yield* [1, 2];
}

(async () => {
  for (const items of [counted(), [Promise.resolve(3), 4]])
    show(await outcome(() => fromAsync(items, async (n, i) => n * 10 + i)));
})();
