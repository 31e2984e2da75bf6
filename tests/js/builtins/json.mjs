import {
  index,
  key,
  number,
  numeral,
  primitive,
  quote,
  string,
  textMaker,
} from './support/literals.mjs';
import { between, chance, fromForms, oneOf, pick, several } from './support/random.mjs';

const SCRAPS = [
  ...'{}[],:"\\/\'-+.0e \t\n\v\f\0\u00a0\ufeff\u2028x',
  '\\u',
  '\\ud83d',
  '\\x41',
  '//',
  '/**/',
  'NaN',
  'null',
];
const ODD_VALUES = [
  'undefined',
  'Symbol()',
  '() => 1',
  'new Date(0)',
  'new Date(NaN)',
  'new Map([[1, 2]])',
  '/a/',
  '[, 1]',
  'Uint8Array.of(1, 2)',
  'Object(1.5)',
  'Object("a")',
  'Object(false)',
  'Object(Symbol())',
  'new Error("a")',
  '{ toJSON: (key) => [key] }',
  '{ toJSON() {} }',
  'new Proxy([1], {})',
  'Object.create({ a: 1 })',
  'Object.assign(() => 1, { toJSON: () => 2 })',
  '{ get a() { delete this.b; }, b: 1 }',
];
const CALLBACKS = [
  '(key, value) => (typeof value === "number" ? undefined : value)',
  '(key, value) => (typeof value === "string" ? `${typeof key} ${key}` : value)',
  'function (key, value) { if (key === "0") delete this[1]; return value; }',
  'function (key, value) { if (key === "a") this.b = [7]; return value; }',
];

function value(depth) {
  const inner = (make) => several(between(0, 3), () => make(value(depth - 1))).join(', ');
  if (depth === 0 || chance(0.3))
    return oneOf(
      number,
      string,
      () => pick(ODD_VALUES),
      () => (chance(0.2) ? primitive() : 'null'),
    );
  return chance(0.5) ? `[${inner(String)}]` : `{ ${inner((each) => `[${key()}]: ${each}`)} }`;
}

function text(depth) {
  const inner = (make) =>
    several(between(0, 3), () => make(text(depth - 1))).join(pick([',', ' ,\r\n\t']));
  if (depth === 0 || chance(0.3))
    return oneOf(
      () => number().replace(/[()]/g, ''),
      string,
      () => `"${textMaker()()}"`,
      () => pick(['true', 'false', 'null']),
    );
  return chance(0.5) ? `[${inner(String)}]` : `{${inner((each) => `${key()}:${each}`)}}`;
}

function damaged(json) {
  const at = between(0, json.length);
  return json.slice(0, at) + pick(['', pick(SCRAPS)]) + json.slice(at + between(0, 1));
}

const replacer = () => pick([...CALLBACKS, 'null', `[${key()}, ${key()}, 1, Object("a"), {}]`]);
// Node is wrong about a gap between 0 and 1, and about one with a NUL.
const plainGap = () => oneOf(index, () => string().replaceAll('\\u0000', '0'));
const gap = () => (chance(0.8) ? plainGap() : `Object(${plainGap()})`);

export default () =>
  fromForms(2000, [
    () => `JSON.stringify(${value(3)})`,
    () => `JSON.stringify(${value(3)}, ${replacer()}, ${gap()})`,
    () => `JSON.parse(${quote(text(3))})`,
    () => `JSON.parse(${quote(text(3))}, ${pick(CALLBACKS)})`,
    () => `JSON.parse(${quote(damaged(text(2)))})`,
    () => `JSON.parse(${oneOf(numeral, primitive)})`,
  ]);
