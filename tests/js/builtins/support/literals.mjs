// The source text of random values, most of them at or near a boundary.
import { between, bits, chance, fraction, oneOf, pick, several } from './random.mjs';

const POWERS = [0, 1, 7, 8, 15, 16, 24, 30, 31, 32, 33, 52, 53, 54, 62, 63, 64, 65];
const LIMB_PARTS = ['00000000', '00000001', '7fffffff', '80000000', 'fffffffe', 'ffffffff'];
const SPECIAL_NUMBERS = [
  0,
  0.1,
  0.5,
  0.49999999999999994,
  1.5,
  2.5,
  1e-7,
  1e-6,
  1e21,
  1e23,
  254.5,
  255.5,
  NaN,
  Infinity,
  Number.MIN_VALUE,
  Number.MAX_VALUE,
  Number.EPSILON,
  2 ** -1022,
  2 ** 52 - 0.5,
  2 ** 128 - 2 ** 103,
];

export const SPACES = [
  ...' \t\n\r\v\f\u00a0\u1680\u180e\u2003\u200b\u2028\u2029\u202f\u3000\ufeff\u0085',
];
const ALPHABETS = [
  [...'ab'],
  [...'abcABC 019_-.,'],
  [...'aAéÉßÿµ\u00ff\0'],
  [...'aΣσςΑ.\u00ad\u0345İıiIſKkẞǅﬃŉᾳ'],
  [...'ae\u0301\u0323\u0307\u0327ạéÅÅ한\u1112\u1161\u11abﬁ²'],
  ['a', '😀', '𐐀', '𐐨', '\ud83d', '\ude00', '\uffff', '中'],
  [...'a"\\/%+&#\b\x1f\x7f'],
  ['a', ...SPACES],
];

const signed = (text) => (chance(0.4) ? `(-${text})` : text);
const hexadecimal = (value) => value.toString(16).padStart(8, '0');

export const digits = (length, radix = 10) =>
  several(length, () => between(0, radix - 1).toString(radix)).join('');

/** Gives a literal for any string, in ASCII. */
export const quote = (value) =>
  JSON.stringify(value).replace(
    /[^ -~]/g,
    (unit) => `\\u${hexadecimal(unit.charCodeAt(0)).slice(4)}`,
  );

function magnitude() {
  const anyBits = () => new Float64Array(Uint32Array.of(bits(), bits() >>> 1).buffer)[0];
  return oneOf(
    () => between(0, 10),
    () => between(0, 2 ** pick(POWERS.slice(0, 12))),
    () => Math.abs(2 ** pick(POWERS) + pick([-2, -1, -0.5, 0, 0, 0.5, 1, 2])),
    () => 2 ** between(-1074, 1023) * pick([1, 1 + 2 ** -52, 1 - 2 ** -53]),
    () => Number(`${digits(between(1, 17))}e${between(-24, 8)}`),
    () => Number(`${digits(between(1, 4))}5e-${between(1, 6)}`),
    () => fraction() * 10 ** between(-8, 22),
    () => pick(SPECIAL_NUMBERS),
    anyBits,
  );
}

export const number = () => signed(String(magnitude()));

export function bigint() {
  const part = () => (chance(0.75) ? pick(LIMB_PARTS) : hexadecimal(bits()));
  const power = () => pick([...POWERS, 95, 96, 127, 128, 129, 191, 192, 256, 1023, 1024]);
  const value = oneOf(
    () => BigInt(between(0, 10)),
    () => 2n ** BigInt(power()) + BigInt(between(-1, 1)),
    () => BigInt(`0x${several(between(1, 4), part).join('')}`),
    () => BigInt(`0x${several(between(1, 12), part).join('')}`),
    () => BigInt(digits(between(1, 45))),
    // These lie halfway between two doubles, or next to that.
    () => ((2n ** 53n + BigInt(between(1, 3))) << BigInt(between(0, 150))) + BigInt(between(-1, 1)),
  );
  return signed(`${value}n`);
}

/** Gives a function that makes strings of one small alphabet, so that they often contain each other. */
export function textMaker() {
  const alphabet = chance(0.8) ? pick(ALPHABETS) : ALPHABETS.flat();
  return (most = 10) => several(between(0, most), () => pick(alphabet)).join('');
}

export const string = () => quote(textMaker()());

/** Gives a string that is a number, or nearly one. */
export function numeral() {
  const some = (radix) => digits(pick([0, 1, 1, 2, 3, 9, 10, 16, 17, 19, 20, 21, 40, 70]), radix);
  const rarely = (choices) => (chance(0.15) ? pick(choices) : '');
  const exponent = () => `${pick('eE')}${pick(['', '+', '-'])}${pick([some(), between(0, 330)])}`;
  const body = oneOf(
    some,
    () => `${some()}.${some()}`,
    () => `${some()}${pick(['', '.'])}${some()}${exponent()}`,
    () => pick([`0x${some(16)}`, `0X${some(16)}`, `0o${some(8)}`, `0b${some(2)}`, `00${some()}`]),
    () => String(magnitude()),
    () => pick(['Infinity', 'infinity', 'Inf', '0', '', '1_000', '1,5', '١']),
  );
  const junk = rarely(['n', 'px', '.', '.5', 'e', '_', '\0', ' 1', 'p1', 'é']);
  return quote(rarely(SPACES) + rarely(['-', '-', '+', '--', '- ']) + body + junk + rarely(SPACES));
}

/** Gives what a caller might pass as a position among about `length` items. */
export const index = (length = 8) =>
  chance(0.75)
    ? String(between(-length - 1, length + 1))
    : pick([
        'undefined',
        'null',
        'NaN',
        '-0',
        '1.9',
        '-1.9',
        '-0.5',
        '"2"',
        'true',
        'Infinity',
        '-Infinity',
        '2 ** 31',
        '-(2 ** 31)',
        '2 ** 32',
        '2 ** 32 + 1',
        '-(2 ** 32) - 1',
        '2 ** 53',
        '2 ** 64',
        '-1e30',
      ]);

/** Gives the first few of the arguments. */
export const someOf = (...values) => values.slice(0, between(0, values.length + 1)).join(', ');

export const primitive = () =>
  oneOf(number, number, bigint, string, numeral, () =>
    pick(['undefined', 'null', 'true', 'false']),
  );

/** Gives any value that an operator can convert. */
export const operand = () =>
  chance(0.85)
    ? primitive()
    : pick([`Object(${primitive()})`, `[${primitive()}]`, `({ valueOf: () => ${primitive()} })`]);

export const key = () =>
  pick(
    [
      'a',
      'b',
      'c',
      '',
      'é',
      'length',
      '__proto__',
      'toJSON',
      '0',
      '1',
      '2',
      '10',
      '01',
      '-1',
      '-0',
      '1.5',
      '2147483647',
      '2147483648',
      '4294967294',
      '4294967295',
      '4294967296',
      '9007199254740991',
      '1e21',
    ].map(quote),
  );

/** Gives what replace() is to put in. */
export function template() {
  const parts = "$$ $& $` $' $1 $2 $01 $10 $0 $<n1> $<x> $< $ -".split(' ');
  return quote(several(between(0, 3), () => pick(parts)).join(''));
}

/** The methods of arrays and typed arrays that call a function for each element. */
export const VISITS =
  'map filter forEach some every find findIndex findLast findLastIndex reduce reduceRight'.split(
    ' ',
  );
