// A copy may get the memory of an array that has just been freed, with its references still in it.
const item = {};
const items = Array.from({ length: 20 }, () => item);
const collecting = new Proxy(items, { get: (target, key) => (gc(), target[key]) });
const { toReversed, toSorted, toSpliced, with: replaced } = Array.prototype;
for (const copy of [
  () => toReversed.call(collecting),
  () => toSorted.call(collecting),
  () => toSorted.call(collecting, () => 0),
  () => toSpliced.call(collecting, 1, 1, item),
  () => replaced.call(collecting, 1, item),
]) {
  for (let i = 0; i < 8; i++) items.toReversed();
  show(copy().filter((each) => each === item).length);
}
