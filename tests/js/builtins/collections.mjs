// Arrays, Map and Set, and the order of an object's properties.
import { index, key, primitive, someOf, VISITS } from './support/literals.mjs';
import { between, chance, fromForms, oneOf, pick, several } from './support/random.mjs';

const CHANGES = [
  '0',
  '0',
  'a.pop()',
  'a.shift()',
  'a.length < 12 && a.push(7)',
  'delete a[2]',
  'a.length = 1',
];
const KEYS = [
  '0',
  '-0',
  '1',
  '0.5 + 0.5',
  '"1"',
  '1n',
  'NaN',
  '0 / 0',
  '2 ** 31',
  '2 ** 32 / 2',
  '-1',
  '1.5 - 2.5',
  'null',
  'undefined',
  '"ab"',
  '"a" + "b"',
];

const item = () =>
  oneOf(
    () => between(0, 3),
    () => pick(KEYS),
    () => pick(['[1, [2, , [3]]]', '[]', '"x"']),
  );
const list = () => `[${several(between(0, 7), () => (chance(0.1) ? '' : item()))}]`;
const position = () =>
  chance(0.2) ? `{ valueOf: () => (${pick(CHANGES)}, ${index()}) }` : index();

const receiver = () =>
  chance(0.6)
    ? list()
    : pick([
        `{ ...${list()}, length: ${pick([between(-1, 9), '"3"', 2.5])}, __proto__: Array.prototype }`,
        `Object.${pick(['freeze', 'seal', 'preventExtensions'])}(${list()})`,
        `Object.defineProperty(${list()}, "length", { writable: false })`,
        `Object.setPrototypeOf(${list()}, [8, 8, 9])`,
        `new Proxy(${list()}, {})`,
        `(class extends Array {}).from(${list()})`,
      ]);

const arrayStep = () =>
  oneOf(
    () => `a.${pick(['push', 'unshift', 'concat'])}(${item()}, ${someOf(list())})`,
    () => `a.${pick(['pop', 'shift', 'reverse', 'toReversed', 'toString', 'entries', 'keys'])}()`,
    () =>
      `a.${pick(['slice', 'copyWithin', 'at', 'flat'])}(${someOf(position(), position(), position())})`,
    () => `a.${pick(['splice', 'toSpliced'])}(${someOf(position(), position(), item(), item())})`,
    () => `a.${pick(['indexOf', 'lastIndexOf', 'includes'])}(${someOf(item(), position())})`,
    // Node's fill() is wrong if its arguments shorten the array.
    () => `a.fill(${someOf(item(), index(), index())})`,
    () => `a.with(${position()}, ${item()})`,
    () => `a.join(${someOf(primitive())})`,
    () =>
      `((seen) => [a.${pick([...VISITS, 'flatMap'])}((x, i) => (seen.push(x, i), ${pick(CHANGES)}, x)), seen])([])`,
    () =>
      pick([
        `a.length = ${pick([between(0, 9), '"2"'])}`,
        `a[${between(0, 9)}] = 5`,
        `delete a[${between(0, 7)}]`,
      ]),
    () =>
      pick([
        '[...a]',
        'Array.from(a)',
        'Object.entries(a)',
        'Array.of(...a)',
        '{ ...a }',
        'Math.max.apply(0, a)',
      ]),
  );

const mapStep = () =>
  pick([
    `a.set(${pick(KEYS)}, ${between(0, 9)}).size`,
    `a.${pick(['get', 'has', 'delete'])}(${pick(KEYS)})`,
    'cursor.next()',
    chance(0.2) ? 'a.clear()' : '[...a.keys()]',
  ]);
const setStep = () => mapStep().replace('a.set', 'a.add').replace('a.get', 'a.has');

const objectStep = () =>
  pick([
    `a[${key()}] = ${between(0, 9)}`,
    `a[${pick(KEYS)}] = 1`,
    `delete a[${key()}]`,
    `Reflect.defineProperty(a, ${key()}, { value: 2, enumerable: ${chance(0.5)}, configurable: ${chance(0.8)} })`,
    pick([
      'Object.keys(a)',
      'Object.entries(a)',
      '{ ...a }',
      'Object.assign({}, a)',
      'Reflect.ownKeys(a)',
    ]),
    `((seen) => { for (const name in a) seen.push(name); return seen; })([])`,
  ]);

const object = () => `{ ${several(between(0, 4), () => `[${key()}]: 0`)} }`;
const steps = (most, step) => several(between(1, most), step).join(', ');

/** Steps that take a number `k`. Hundreds of them make tables grow, fill with gaps, and shrink. */
const CHURNS = [
  [
    '[]',
    [
      'a[k] = k',
      'a[k * 3] = k',
      'a.push(k)',
      'delete a[k]',
      'a.pop()',
      'a.shift()',
      'a.unshift(k)',
      'a.splice(k, 9)',
      'k % 9 || (a.length = k >> 2)',
      'a.reverse()',
    ],
  ],
  [
    '{}',
    [
      'a[k] = k',
      'a["x" + k] = k',
      'delete a[k]',
      'delete a["x" + k]',
      'a = { ...a }',
      'for (const name in a) if (k++ % 2) delete a[name]',
    ],
  ],
  [
    'new Map()',
    [
      'a.set(k, k)',
      'a.set(k / 2, k)',
      'a.delete(k)',
      'k % 50 || a.clear()',
      'for (const [x] of a) if (k++ % 3) a.delete(x); else if (x < 9) a.set(x + 9, k)',
    ],
  ],
];

function churn() {
  const [start, choices] = pick(CHURNS);
  const rounds = several(between(2, 5), () => {
    const k = `(i * ${between(1, 99)} + ${between(0, 99)}) % ${pick([20, 200])}`;
    const body = several(between(1, 2), () => (chance(0.3) ? choices[0] : pick(choices))).join(
      '; ',
    );
    return `for (let i = 0; i < ${pick([1, 10, 60])}; i++) { let k = ${k}; ${body}; }`;
  });
  return `((a) => { ${rounds.join(' ')} return a; })(${start})`;
}

export default () =>
  fromForms(3000, [
    churn,
    () => `((a) => [${steps(1, arrayStep)}, a])(${receiver()})`,
    () => `((a) => { 'use strict'; return [${steps(4, arrayStep)}, a]; })(${list()})`,
    () => `((a, cursor = a.entries()) => [${steps(20, mapStep)}, a])(new Map([[1, 1], [2, 2]]))`,
    () => `((a, cursor = a.values()) => [${steps(20, setStep)}, a])(new Set(${list()}))`,
    () =>
      `((a) => [${steps(8, objectStep)}, a])(${oneOf(object, () => `Object.create(${object()})`)})`,
  ]);
