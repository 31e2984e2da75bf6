// tests/js/builtins/sort.mjs tries many more.
const LOOSE = [(a, b) => (a % 4 > b % 4 ? 1 : -1), (a, b) => (a < b ? -1 : 0), (a, b) => a > b, () => -1];

for (const length of [3, 20, 300]) {
  const items = Array.from({ length }, (_, i) => (i * 37) % 101);
  for (const order of LOOSE) {
    show(items.toSorted(order), [...items, undefined, 1].sort(order));
    show(Int8Array.from(items).toSorted(order), Int8Array.from(items).sort(order));
  }
}

for (const { sort, toSorted } of [Array.prototype, Int8Array.prototype]) {
  for (const method of [sort, toSorted])
    show(method.name, method.length, outcome(() => method.call(null, LOOSE[0])));
}

const shrinking = new Int8Array(new ArrayBuffer(4, { maxByteLength: 4 }));
shrinking.set([4, 3, 2, 1]);
show(shrinking.sort((a, b) => (shrinking.buffer.resize(2), a - b)));
