// Numbers' operators, and their conversion to and from text.
import { digits, index, number, numeral, operand, quote } from './support/literals.mjs';
import { between, fromForms, oneOf, pick } from './support/random.mjs';

const BINARY = '+ - * / % & | ^ << >> >>> < <= > >= == != === && ??'.split(' ');
const UNARY = ['-', '+', '~', '!', '- -', 'typeof '];
const TESTS = ['isInteger', 'isSafeInteger', 'isFinite', 'isNaN'];

const small = () =>
  `(${pick(['-0', between(-3, 3), 46341, 65536, -65536, 2 ** 31 - 1, -(2 ** 31)])})`;
/** bigint.mjs has the BigInts. */
const plain = () => operand().replace(/(?<=\d)n\b/, '');
const places = () => pick([between(0, 6), between(0, 25), between(-1, 101), index()]);

/** Gives the exact digits of a value halfway between two doubles, or of one just above that. */
function halfway() {
  const odd = 2n ** 53n + BigInt(2 * between(0, 2 ** 40) + 1);
  const shift = between(0, 80);
  return quote(`${odd * 5n ** BigInt(shift)}${pick([`e-${shift}`, `001e-${shift + 3}`])}`);
}

export default () =>
  fromForms(3000, [
    () => `${number()} ${pick(BINARY)} ${number()}`,
    () => `${small()} ${pick(BINARY)} ${small()}`,
    () => `${plain()} ${pick(BINARY)} ${plain()}`,
    () =>
      `((a, b) => { a ${pick(BINARY.slice(0, 11))}= b; return a; })(${oneOf(small, number, operand)}, ${oneOf(small, plain)})`,
    () =>
      `(() => { let a = ${oneOf(small, operand)}; a += ${oneOf(small, operand)}; a${pick(['++', '--'])}; return a; })()`,
    () => `((a) => [${pick(['a++', 'a--', '++a', '--a'])}, a])(${oneOf(small, number, operand)})`,
    () => `${pick(UNARY)}${oneOf(small, number, operand)}`,
    () => `String(${number()})`,
    () => `(${number()}).toString(${pick([2, 4, 8, 16, 32, 10, 1, 37, 'undefined'])})`,
    () => `(${between(-(2 ** 53), 2 ** 53) >> between(0, 31)}).toString(${between(2, 36)})`,
    () => `(${number()}).toString(${between(2, 36)})`,
    () => `(${number()}).toFixed(${places()})`,
    () => `(${number()}).toPrecision(${places()})`,
    () => `(${number()}).toExponential(${places()})`,
    () => `Number(${oneOf(numeral, operand, halfway)})`,
    () => `parseFloat(${oneOf(numeral, operand, halfway)})`,
    () => `parseInt(${oneOf(numeral, number)}${pick(['', '', ', 10', ', 16', ', 2', ', 8'])})`,
    () => `parseInt("${digits(between(0, 10), 36)}", ${pick([between(0, 37), index()])})`,
    () => `eval(${numeral().replace(/\.e/i, 'e')})`,
    () => `[${pick(TESTS.slice(2))}, Number.${pick(TESTS)}].map((test) => test(${operand()}))`,
  ]);
