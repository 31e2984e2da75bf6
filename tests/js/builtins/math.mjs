import { number, operand, someOf } from './support/literals.mjs';
import { between, fraction, fromForms, oneOf, pick } from './support/random.mjs';

const EXACT = ['abs', 'ceil', 'floor', 'round', 'trunc', 'sign', 'sqrt', 'fround', 'clz32'];
const APPROXIMATE = [
  'sin',
  'cos',
  'tan',
  'asin',
  'acos',
  'atan',
  'sinh',
  'cosh',
  'tanh',
  'asinh',
  'acosh',
  'atanh',
  'exp',
  'expm1',
  'log',
  'log1p',
  'log2',
  'log10',
  'cbrt',
];

const moderate = () =>
  oneOf(
    number,
    () => `(${fraction() * 4 - 2})`,
    () => `(${between(-20, 20)})`,
  );

export default () =>
  fromForms(1500, [
    () => `Math.${pick(EXACT)}(${oneOf(number, number, operand)})`,
    () => `Math.${pick(['min', 'max', 'imul'])}(${someOf(number(), operand(), number())})`,
    () => `Math.${pick(APPROXIMATE)}(${moderate()})`,
    () => `Math.${pick(['pow', 'atan2'])}(${moderate()}, ${moderate()})`,
    () => `Math.hypot(${someOf(moderate(), moderate(), moderate())})`,
    () => `${moderate()} ** ${moderate()}`,
    // These have exact results, which people notice.
    () => `[Math.log2(2 ** ${between(-1074, 1023)}), Math.log10(1e${between(-20, 22)})]`,
    () => `[Math.cbrt(${between(-999, 999) ** 3}), ${between(2, 12)} ** ${between(0, 14)}]`,
  ]);

/** The standard leaves the last bits of these open, and they differ between versions of Node too. */
export function agree(expected, actual, expression) {
  const name = /^Math\.(\w+)/.exec(expression)?.[1] ?? 'pow';
  const mayDiffer = [...APPROXIMATE, 'pow', 'atan2', 'hypot'].includes(name);
  return mayDiffer && Math.abs(expected / actual - 1) < 2 ** -50;
}
