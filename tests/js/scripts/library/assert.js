const assert = require('node:assert');
const { isDeepStrictEqual } = require('node:util');

function attempt(action) {
  try {
    action();
    console.log('passed');
  } catch ({ name, code, operator, generatedMessage, message }) {
    console.log(name, code, operator, generatedMessage, message);
  }
}

const raise = (error) => () => {
  throw error;
};
const loop = (extra) => ((object) => Object.assign(object, { object }))({ extra });
const count = (length, odd) => Array.from({ length }, (_, i) => (i === odd ? -1 : i));

const PAIRS = [
  [1, 2],
  [1, '1'],
  [0, -0],
  [NaN, NaN],
  ['a longer string', 'a longer strung'],
  ['one\ntwo', 'one\nthree'],
  [
    { a: 1, b: [1, 2] },
    { a: 1, b: [1, 3], c: 4 },
  ],
  [count(20, 9), count(20)],
  [count(3), count(4)],
  [{}, Object.create(null)],
  [{ a: undefined }, { b: undefined }],
  [Object.assign([], { 1: 1 }), [undefined, 1]],
  [new Set([{ a: 1 }, 2]), new Set([2, { a: 1 }])],
  [new Set([{}, {}]), new Set([{}, []])],
  [new Map([[{}, 1]]), new Map([[{}, '1']])],
  [new Date(1), new Date(2)],
  [/a/g, /a/],
  [new Error('a'), new Error('b')],
  [Buffer.from('a'), Buffer.from('b')],
  [Object(1), Object(2)],
  [new URL('http://a/'), new URL('http://a/')],
  [loop(1), loop(1)],
  [loop(1), loop(2)],
];
for (const [a, b] of PAIRS) {
  console.log(isDeepStrictEqual(a, b));
  if (a instanceof URL) continue;
  for (const name of [
    'equal',
    'strictEqual',
    'deepEqual',
    'deepStrictEqual',
    'notDeepStrictEqual',
  ]) {
    attempt(() => assert[name](a, b));
  }
}

const error = Object.assign(new TypeError('wrong'), { code: 'X' });
for (const expected of [
  TypeError,
  RangeError,
  /wrong/,
  /right/,
  { code: 'X', message: /w/ },
  { code: 'Y' },
  () => false,
]) {
  attempt(() => assert.throws(raise(error), expected));
}
attempt(() => assert.throws(() => {}, TypeError, 'why'));
attempt(() => assert.doesNotThrow(raise(error)));
attempt(() => assert.ok(PAIRS.length === 0));
attempt(() => assert(false, 'my words'));
attempt(() => assert.strictEqual(1, 2, 'my words'));
attempt(() => assert.fail());
attempt(() => assert.ifError(error));
attempt(() => assert.match('text', /other/));
attempt(() => assert.strict.equal(1, '1', error));
assert.rejects(async () => {}).catch(({ message }) => console.log(message));
