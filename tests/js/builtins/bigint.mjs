// Comparisons leave out objects that give a string, which Node 20 reads as a Number and not as a BigInt.
import { bigint, digits, index, number, numeral, operand, primitive } from './support/literals.mjs';
import { between, fromForms, oneOf, pick } from './support/random.mjs';

const ARITHMETIC = ['+', '-', '*', '/', '%', '&', '|', '^'];
const COMPARISONS = ['<', '<=', '>', '>=', '==', '!=', '===', '!=='];
const ATOMICS = ['add', 'sub', 'and', 'or', 'xor', 'exchange', 'store'];

const width = () =>
  pick([between(0, 200), 32 * between(0, 8) + between(0, 1), 64 * between(1, 4) - 1]);
const kind = () => pick(['BigInt64', 'BigUint64']);
const long = () => `${pick(['', '-'])}0x1${digits(between(100, 1200), 16)}n`;
const withOne = (use) => `((a) => ${use})(${bigint()})`;

/** Each gives the value of `a` by another way, which may leave it in another form. */
const same = () =>
  pick([
    'BigInt(String(a))',
    '-(-a)',
    '~~a',
    'a + 2n ** 64n - 2n ** 64n',
    '(a << 70n) >> 70n',
    'a ** 1n',
    '(a * 2n ** 64n) / 2n ** 64n',
    'a ^ (2n ** 99n) ^ (2n ** 99n)',
    'BigInt.asIntN(2000, a)',
    'BigInt.asIntN(64, a)',
    'BigInt(Number(a))',
    'BigInt64Array.of(a)[0]',
    'BigUint64Array.of(a)[0]',
    'a % 2n ** 2000n',
    'structuredClone(a)',
    'eval(`${a}n`)',
  ]);

export default () =>
  fromForms(3000, [
    () => `${bigint()} ${pick(ARITHMETIC)} ${bigint()}`,
    () => `${bigint()} ${pick(['/', '%', '*'])} ${bigint()}`,
    () => `((a, b) => [a ${pick(ARITHMETIC)}= b, a, b])(${bigint()}, ${bigint()})`,
    () => `(${long()} ${pick(ARITHMETIC)} ${oneOf(long, bigint)}) % ${bigint()}`,
    () => `${bigint()} ${pick(['<<', '>>'])} ${pick(['', '-'])}${width()}n`,
    () =>
      `${bigint()} ${pick(['>> ', '<< -'])}(2n ** ${pick([20, 30, 31, 32, 63, 64, 99])}n - ${between(0, 1)}n)`,
    () => `${bigint()} ** ${between(-1, 9)}n`,
    () => `(${between(-9, 9)}n) ** ${width()}n`,
    () => `(${between(-1, 1)}n) ** ${bigint()}`,
    () => `0n ${pick(['<<', '>>'])} ${bigint()}`,
    () => `${pick(['-', '~', '!', '+'])}${bigint()}`,
    () => withOne(`[${pick(['a++', 'a--', '++a', '--a'])}, a]`),
    () => withOne(`{ ${pick(['a++', 'a--', 'a -= 1n', 'a += 1n'])}; return a; }`),
    () => `((o) => [${pick(['o[0]--', '--o[0]', 'o[0]++'])}, o])([${operand()}])`,
    () => `${bigint()} ${pick(COMPARISONS)} ${oneOf(bigint, number, primitive)}`,
    () => `${primitive()} ${pick(COMPARISONS)} ${pick(['', 'Object'])}(${bigint()})`,
    () => withOne(`[Number(a), String(a), a + 1n, ${same()}].map((b) => [a < b, a == b, b <= a])`),
    () => withOne(`[a === (${same()}), Object.is(a, ${same()}), [a].includes(${same()})]`),
    () => withOne(`new Set([a, ${same()}, ${same()}])`),
    () => withOne(`[Boolean(a - (${same()})), { [a]: 1 }]`),
    () => `BigInt.${pick(['asIntN', 'asUintN'])}(${width()}, ${bigint()})`,
    () => `BigInt.asIntN(${index()}, ${operand()})`,
    () =>
      `BigInt.asUintN(${pick(['2 ** 32', '2 ** 53 - 1', '2 ** 53', '-1', '"8"'])}, ${bigint().replace('-', '')})`,
    () => `BigInt(${oneOf(number, numeral, operand)})`,
    () => `Number(${bigint()})`,
    () => `${bigint()}.toString(${pick(['', between(1, 37), 2 ** between(1, 5)])})`,
    () =>
      `${pick([`0x${digits(between(1, 40), 16)}`, `0o${digits(between(1, 50), 8)}`, `0b1_${digits(width() + 1, 2)}`])}n`,
    () => `${kind()}Array.of(${bigint()}, ${operand()})`,
    () => `${kind()}Array.of(${bigint()}, ${bigint()}, ${bigint()}).sort()`,
    () =>
      withOne(
        `[a, a + 2n ** 64n, Number(a)].map((b) => ${kind()}Array.of(1n, a).${pick(['indexOf', 'lastIndexOf', 'includes'])}(b))`,
      ),
    () =>
      `((view) => (view.set${kind()}(1, ${bigint()}, ${pick([true, false])}), view.get${kind()}(1)))(new DataView(new ArrayBuffer(9)))`,
    () =>
      `((array) => [Atomics.${pick(ATOMICS)}(array, 0, ${bigint()}), array])(${kind()}Array.of(${bigint()}))`,
    () =>
      withOne(
        `((array) => [Atomics.compareExchange(array, 0, ${same()}, 1n), array])(${kind()}Array.of(a))`,
      ),
  ]);
