// The standard leaves the order open unless a comparator is consistent, but programs depend on V8's.
// So each case also gives a digest of the pairs that were compared.
import { primitive } from './support/literals.mjs';
import { between, chance, fromForms, oneOf, pick, several } from './support/random.mjs';

const ORDERS = [
  'a - b',
  'b - a',
  'a > b ? 1 : -1',
  'a < b ? -1 : 1',
  'a >= b ? 1 : -1',
  'a <= b ? -1 : 1',
  'a < b ? -1 : 0',
  'a > b',
  'a % 3 ? 0 : -1',
  '-1',
  '1',
  'undefined',
  '(digest >>> 8) % 3 - 1',
  '`${a - b}`',
  '(a - b) / 1e9',
  'digest % 50 ? a - b : b - a',
  'a % 7 ? a - b : NaN',
  '({ valueOf: () => a - b })',
];
const MISCHIEF = [
  'items.length = 1',
  'items.push(0)',
  'items.reverse()',
  'items.sort()',
  'throw new RangeError()',
  'Object.freeze(items)',
];

/** Gives the text of numbers that form runs, of all lengths and in both directions. */
function numbers() {
  const length = pick([between(0, 9), between(0, 70), between(60, 300), between(300, 1500)]);
  const noise = `(Math.imul(i * i + ${between(0, 9999)}, 0x9e3779b1) >>> 12)`;
  const item = pick([
    `${noise} % ${pick([2, 5, 100, 9999])}`,
    `i % ${between(2, 400)}`,
    `-i % ${between(2, 400)} >> ${between(0, 3)}`,
    `${noise} % ${between(10, 200)} ? i : ${noise} % 999`,
    `(i * i >> ${between(6, 12)}) % ${between(20, 300)}`,
    `(i >> ${between(3, 7)}) * 7919 % 13 * 40 + i % 64`,
  ]);
  return `Array.from({ length: ${length} }, (_, i) => ${item})`;
}

const mixed = (make) =>
  `[${several(between(0, 12), () => (chance(0.25) ? pick(['', 'undefined']) : make()))}]`;
const sparse = () => mixed(() => between(0, 20));

function traced(items, call, step = '') {
  const note = `digest = (digest * 31 + a * 7 + b) % 1000003 >>> 0; ${step}`;
  return (
    `((items, digest = 0, calls = 0) => { const order = (a, b) => { ${note} return ${pick(ORDERS)}; }; let result; ` +
    `try { result = ${call}; } catch (error) { result = error; } return [digest, result === items || result, items]; })(${items})`
  );
}

const method = () => pick(['sort', 'toSorted']);
const typed = () => `${pick(['Int16', 'Uint8', 'Float64'])}Array.from(${numbers()})`;

export default () =>
  fromForms(400, [
    () => traced(numbers(), `String(items.${method()}(order))`),
    () => traced(typed(), `String(items.${method()}(order))`),
    () => traced(sparse(), `items.${method()}(order)`),
    () =>
      traced(`{ ...${sparse()}, length: ${between(-1, 14)} }`, `[].${method()}.call(items, order)`),
    () =>
      traced(
        sparse(),
        `items.${method()}(order)`,
        `if (++calls === ${between(1, 6)}) ${pick(MISCHIEF)};`,
      ),
    () => `${mixed(primitive)}.${method()}()`,
    () =>
      `${oneOf(sparse, typed)}.${method()}(${pick(['undefined', 'null', '1', '{}', '(a, b) => BigInt(a - b)'])}).slice(0, 9)`,
  ]);
