// Left out are two cases that no program has a use for, in which the engine throws: ''.repeat(2 ** 31),
// and null or undefined as the argument of anchor() and its kin.
import {
  index,
  number,
  operand,
  quote,
  someOf,
  string,
  textMaker,
  template,
} from './support/literals.mjs';
import { between, chance, fromForms, oneOf, pick, several } from './support/random.mjs';

const SEARCHES = ['indexOf', 'lastIndexOf', 'includes', 'startsWith', 'endsWith', 'split'];
const CONVERSIONS = [
  'toUpperCase()',
  'toLowerCase()',
  'trim()',
  'trimStart()',
  'trimEnd()',
  'isWellFormed()',
  'toWellFormed()',
  'normalize()',
  'normalize("NFD")',
  'normalize("NFKC")',
  'normalize("NFKD")',
];
const ENCODERS = ['encodeURI', 'encodeURIComponent', 'escape'];
const DECODERS = ['decodeURI', 'decodeURIComponent', 'unescape'];
const ESCAPES =
  '%41 %2f %23 %25 %00 %c3%a9 %E2%82%AC %F0%9F%98%80 %c0%80 %ed%a0%80 %f4%90%80%80 %c3 %80 % %4 %u20ac %u20 + é';

/** Blocks whose case and normal forms have not changed since Unicode 14, so that versions agree. */
const STABLE_BLOCKS = [
  [0, 0x19a],
  [0x19c, 0x263],
  [0x265, 0x7ff],
  [0x900, 0x1a7f],
  [0x1e00, 0x33ff],
  [0xac00, 0xd7ff],
  [0xf900, 0xffff],
  [0x10400, 0x104ff],
  [0x1d15e, 0x1d7ff],
  [0x2f800, 0x2fa1d],
];

function fromBlock() {
  const [low, high] = pick(STABLE_BLOCKS);
  const first = between(low, high);
  return quote(String.fromCodePoint(...several(12, () => Math.min(high, first + between(0, 40)))));
}

/** Long strings that are joined stay in pieces inside the engine. */
const rope = (text) =>
  `(${several(between(2, 4), () => `${quote(text(3))}.repeat(${pick([1, 200, 600, 9000])})`).join(' + ')})`;

/** Each uses `a`, which is in pieces. `b` is the same string in one piece. */
const ROPE_USES = [
  'a === b',
  'a == b',
  'a <= b && a >= b',
  'Object.is(a, b)',
  'new Set([a]).has(b)',
  '[a].includes(b)',
  'b in { [a]: 1 }',
  'JSON.stringify([a]) === JSON.stringify([b])',
  'a[700] === b[700]',
  '!a === !b',
  'Object(a).length === b.length',
  'typeof a',
  'a == Object(b)',
  '[a == 0, a == 0n, a < 1n, +a, a == false]',
  'JSON.stringify({ [b]: 1 }, [a]).length',
  'JSON.stringify([1], null, a.includes("\\0") || a)',
  '[...a].length',
  'Object.keys({ ...a }).length',
  'BigInt(a) > 0n',
  'Object.getPrototypeOf(a) === String.prototype',
  'structuredClone(a) === b',
  '[b + "x", a].sort()[0] === b',
  'String.prototype.valueOf.call(a) === b',
  'Symbol(a).description === b',
  'typeof eval("/*" + a + "*/")',
  'new Map([[b, 1]]).get(a)',
  'Array.from(a).length',
  'Buffer.from(a).length',
  '`${a}`.length',
  'a.at(-1)',
];

const withText = (form) => () => {
  const text = textMaker();
  return form((most) => quote(text(most)), text);
};

export default () =>
  fromForms(3000, [
    () => `${string()}.${pick(['at', 'charAt', 'charCodeAt', 'codePointAt'])}(${someOf(index())})`,
    () => `${string()}[${index()}]`,
    () => `${string()}.${pick(['slice', 'substring', 'substr'])}(${someOf(index(), index())})`,
    () => `${oneOf(string, fromBlock)}.${pick(CONVERSIONS)}`,
    () => `${oneOf(string, fromBlock)}.${pick(CONVERSIONS)}.${pick(CONVERSIONS)}`,
    withText((text) => `${text()}.${pick(SEARCHES)}(${someOf(text(2), index())})`),
    withText(
      (text) =>
        `${text()}.${pick(['padStart', 'padEnd'])}(${someOf(pick([between(-1, 20), 'NaN', '2 ** 32', 'Infinity']), text(3))})`,
    ),
    withText((text) => `${text(2)}.repeat(${pick([between(-1, 4), 1.9, 'NaN', 'Infinity'])})`),
    withText((text) => `${text(3)} ${pick(['<', '<=', '==', '+'])} ${text(3)}`),
    withText((text) => {
      return `${text()}.${pick(['replace', 'replaceAll'])}(${text(2)}, ${chance(0.7) ? template() : '(...all) => all'})`;
    }),
    () => `[...${string()}]`,
    () => `${string()}.concat(${someOf(operand(), operand())})`,
    () => `\`\${${operand()}}-\${${operand()}}\``,
    () =>
      `String.${pick(['fromCharCode', 'fromCodePoint'])}(${someOf(between(0, 0x110010), number())})`,
    () => `${pick(ENCODERS)}(${oneOf(string, fromBlock)})`,
    () =>
      `${pick(DECODERS)}(${quote(several(between(1, 3), () => pick(ESCAPES.split(' '))).join(''))})`,
    () =>
      `String.prototype.${pick([...SEARCHES, 'slice', 'trim', 'concat'])}.call(${operand()}, ${operand()})`,
    withText((_, text) => {
      const pieces = rope(chance(0.3) ? () => pick([' ', '0']) : text);
      return `((a, b) => ${pick(ROPE_USES)})(${pieces}, ${pieces}.split('').join(''))`;
    }),
    withText((_, text) => `${rope(text)} ${pick(['<', '>=', '==='])} ${rope(text)}`),
  ]);
