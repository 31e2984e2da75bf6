// Typed arrays, ArrayBuffer and DataView. bigint.mjs has those of 64-bit integers.
import { index, number, operand, someOf, VISITS } from './support/literals.mjs';
import { between, chance, fromForms, oneOf, pick, several } from './support/random.mjs';

const ELEMENTS = ['Int8', 'Uint8', 'Int16', 'Uint16', 'Int32', 'Uint32', 'Float32', 'Float64'];
const ATOMICS = ['add', 'sub', 'and', 'or', 'xor', 'exchange', 'store', 'load', 'compareExchange'];

const type = () => `${pick([...ELEMENTS, 'Uint8Clamped'])}Array`;
const item = () => oneOf(number, () => pick([0, '-0', 1, 2, -1, 255, 256, 'NaN', 0.5]));
const list = () => `[${several(between(0, 8), item)}]`;
const array = () => `new ${type()}(${list()})${pick(['', '', '.subarray(1)', '.subarray(2, -1)'])}`;
const bytes = () =>
  `Uint8Array.of(${several(pick([0, 7, 8, 16, 16]), () => between(0, 255))}).buffer`;
const size = () => pick([between(-1, 17), 0, 4, 8, 'undefined', 'NaN', 1.5, '"2"', '2 ** 53']);

const step = () =>
  oneOf(
    () =>
      `a.${pick(['slice', 'subarray', 'copyWithin', 'at'])}(${someOf(index(), index(), index())})`,
    () =>
      `a.${pick(['indexOf', 'lastIndexOf', 'includes'])}(${someOf(pick([item(), 'a[1]', operand()]), index())})`,
    // Node 20 ignores the end if the start is undefined.
    () => `a.fill(${someOf(operand(), index().replace('undefined', '0'), index())})`,
    () => `a.${pick(['reverse', 'toReversed', 'sort', 'toSorted', 'join', 'entries'])}()`,
    () => `a.with(${index()}, ${item()})`,
    () =>
      `a.set(${pick([list(), array(), 'a.subarray(1)', `new ${type()}(a.buffer, 0, 2)`])}, ${someOf(index(2))})`,
    () => `a.${pick(VISITS)}((x, i) => x * i)`,
    () => `a[${index()}] ${pick(['=', '+=', '*='])} ${operand()}`,
    () => pick([`a[${index()}]`, `(${index()}) in a`, `delete a[${index()}]`, 'Object.keys(a)']),
    () =>
      pick([
        `new ${type()}(a)`,
        `${type()}.from(a, (x) => -x)`,
        '[a.length, a.byteOffset, a.byteLength]',
      ]),
  );

const viewStep = () =>
  chance(0.5)
    ? `a.get${pick(ELEMENTS)}(${size()}, ${chance(0.5)})`
    : `a.set${pick(ELEMENTS)}(${size()}, ${String(item()).replace('NaN', '0')}, ${chance(0.5)})`;

const resizable = () =>
  `new ${type()}(new ArrayBuffer(32, { maxByteLength: 64 }), ${someOf(pick([0, 8]), between(0, 3))}).fill(1)`;

export default () =>
  fromForms(3000, [
    () => `((a) => [${step()}, a])(${array()})`,
    () => `((a) => [${step()}, ${step()}, a])(${array()})`,
    () => `((a) => [a.buffer.resize(${8 * between(0, 9)}), ${step()}, a.length])(${resizable()})`,
    () => `new ${type()}(${bytes()}, ${someOf(size(), size())})`,
    () =>
      `new ${type()}(${pick([size(), `[${operand()}]`, `{ length: ${size()}, 0: 1 }`, `new Set(${list()})`])})`,
    () => `${bytes()}.slice(${someOf(index(), index())})`,
    () =>
      `((a) => [${viewStep()}, a.byteLength, a.buffer])(new DataView(${bytes()}, ${someOf(size(), size())}))`,
    () =>
      `((a) => [Atomics.${pick(ATOMICS)}(a, ${index(2)}, ${item()}, ${item()}), a])(${array()})`,
  ]);
