const util = require('node:util');
const { below, pick, several } = require('./support/random');

class Point {
  x = 1;
}
class List extends Array {}
class Failure extends Error {}

function error(Class) {
  const made = new Class('went wrong');
  made.stack = `${made.name}: went wrong${pick(['', '\n    at f (/a/node_modules/b/c.js:1:2)'])}`;
  return made;
}

const LEAVES = [
  () => pick([0, -0, 1.5, NaN, -Infinity, 1e21, 1234567, 12n, true, null, undefined, Symbol('s')]),
  () => below(10 ** below(7)),
  () =>
    several(9, () =>
      pick(['word ', "it's", '"', '`', '\n', '\x07', '\\', '世界', '\ud800', 'longer text ']),
    ).join(''),
  () => pick([function named() {}, async () => {}, function* many() {}, Point, List, Math.max]),
  () =>
    pick([
      new Date(1e12),
      new Date(NaN),
      /a\/b/gi,
      Object(3),
      Object('box'),
      Object(Symbol.iterator),
    ]),
  () =>
    pick([
      new WeakSet(),
      new WeakMap(),
      new ArrayBuffer(3),
      new DataView(new ArrayBuffer(2)),
      Buffer.from('bytes'),
    ]),
  () => new (pick([Uint8Array, Float64Array]))(several(30, () => below(300))),
  () => several(120, () => below(10 ** below(4))),
  () => several(30, () => 'x'.repeat(below(9))),
  () => error(pick([Error, TypeError, Failure])),
];

const key = () => pick(['a', 'size2', 'longerKey', 'two words', '$', '0', Symbol('k')]);

function value(depth) {
  if (depth === 0 || below(4) === 0) return pick(LEAVES)();
  const items = () => several(pick([2, 4, 8]), () => value(depth - 1));
  const filled = (object) =>
    Object.assign(object, Object.fromEntries(items().map((item) => [key(), item])));
  return pick([
    items,
    () => filled({}),
    () => filled({}),
    () =>
      filled(
        pick([
          new Point(),
          Object.create(null),
          function f() {},
          error(RangeError),
          { [Symbol.toStringTag]: 'Tag' },
        ]),
      ),
    () => Object.assign(items(), { 12: 1, extra: true }),
    () => List.from(items()),
    () => new Set(items()),
    () => new Map(items().map((item) => [pick(LEAVES)(), item])),
    () =>
      ((iterator) => (below(2) && iterator.next(), iterator))(
        new Map(items().entries())[pick(['keys', 'entries'])](),
      ),
    () => new Proxy(filled({}), {}),
    () => Promise.resolve(value(depth - 1)),
    () => ((object) => Object.assign(object, { inner: { object } }))(filled({})),
    () => Object.defineProperty(filled({}), 'computed', { get: () => 1, enumerable: true }),
    () => ({ [util.inspect.custom]: (left) => `custom\n${left}` }),
  ])();
}

const OPTIONS = [
  { depth: 0 },
  { depth: null },
  { colors: true },
  { compact: true },
  { compact: false },
  { compact: 1 },
  { breakLength: 40 },
  { breakLength: Infinity },
  { maxArrayLength: 3 },
  { maxStringLength: 5 },
  { sorted: true },
  { getters: true },
  { showProxy: true },
];

for (let i = 0; i < 400; i++) {
  const options = Object.assign({}, ...several(2, () => pick(OPTIONS)));
  console.log(JSON.stringify(options), util.inspect(value(3), options));
  console.log(
    several(3, () => pick(['%s', '%d', '%i', '%f', '%O', '%c', '%%', '%', ' x'])).join(''),
    pick(LEAVES.slice(0, 3))(),
    [i],
  );
}
