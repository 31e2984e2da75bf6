// These are left out, because Node 20 is the one that is wrong:
// - with the v flag, [^] and the flag i;
// - with u or v, assertions that hold inside a surrogate pair, where Node looks for a match too;
// - whether a replacing function gets undefined or '' for a group that did not match.
// So is \q{} in a lookbehind, which the engine does not match backwards.
import { index, quote, someOf, template } from './support/literals.mjs';
import { between, chance, fromForms, oneOf, pick, several } from './support/random.mjs';

const SURROGATES = ['a', '😀', '😁', '𐐀', '𐐨', '\ud83d', '\ude00', '中'];
const ALPHABETS = [
  [...'ab'],
  [...'aab'],
  [...'abAB1_ -\n'],
  [...'akKsSſKéÉßẞσςΣµıİ'],
  SURROGATES,
  [...'a1 \r\n\t\u00a0\u2028\ufeff\0'],
];
const CLASSES = ['\\d', '\\D', '\\w', '\\W', '\\s', '\\S'];
const PROPERTIES = [
  'L',
  'Lu',
  'Ll',
  'N',
  'Script=Greek',
  'scx=Han',
  'ASCII',
  'Emoji',
  'White_Space',
];
const QUANTIFIERS = ['*', '+', '?', '{2}', '{0}', '{0,2}', '{1,3}', '{2,}'];
/** Pieces of syntax, to be put together in any order. */
const SCRAPS = [
  ...'()[]{}|^$*+?.-,/\\a1<>=!:&',
  '(?',
  '(?<',
  '(?<a>',
  '(?:',
  '[^',
  '{1',
  '{1}',
  '{2,1}',
  '\\k',
  '\\k<a>',
  '\\1',
  '\\8',
  '\\0',
  '\\01',
  '\\377',
  '\\400',
  '\\c',
  '\\cA',
  '\\c1',
  '\\x4',
  '\\x41',
  '\\u',
  '\\u0041',
  '\\u{41}',
  '\\p',
  '\\p{L}',
  '\\b',
  '\\B',
  '\\d',
  '\\-',
  '\\a',
  '\\/',
  '\n',
  '\\q{a}',
  '--',
  '&&',
  '\u2028',
];

const codeOf = (member) => member.replace('\\', '').codePointAt(0);

/** Makes the patterns and subjects of one case, from one alphabet. */
class Maker {
  alphabet = pick(ALPHABETS);
  mode = pick(['', '', 'u', 'v']);
  flags = [...(this.mode === 'v' ? 'dgmsy' : 'dgimsy')].filter((flag) =>
    chance(flag === 'y' ? 0.1 : 0.3),
  );
  hasPairs = this.mode !== '' && this.alphabet === SURROGATES;
  looksBehind = false;
  groups = 0;

  subject = () => quote(several(between(0, 9), () => pick(this.alphabet)).join(''));
  regexp = (...needed) =>
    `new RegExp(${quote(this.alternatives(2))}, "${[...new Set([...this.flags, ...needed, this.mode])].join('')}")`;
  letter = () => pick(this.alphabet);
  member = () => this.letter().replace('-', '\\-');
  escape = () =>
    this.mode && chance(0.4) ? `\\${pick('ppP')}{${pick(PROPERTIES)}}` : pick(CLASSES);

  /** Node 20 can crash on a backreference in a lookbehind, when it ignores case. */
  isRisky = () => this.looksBehind && this.flags.includes('i');

  set(depth) {
    const range = () =>
      several(2, this.member)
        .sort((a, b) => codeOf(a) - codeOf(b))
        .join('-');
    const part = () => oneOf(this.member, this.member, this.escape, range);
    if (this.mode !== 'v' || depth === 0 || chance(0.5))
      return `[${pick(['', '^'])}${several(between(this.mode === 'v' ? 1 : 0, 3), part).join('')}]`;
    const strings = () =>
      this.looksBehind ? this.member() : `\\q{${this.member()}${this.member()}|${this.member()}}`;
    const operands = several(2, () =>
      oneOf(() => this.set(depth - 1), this.escape, this.member, strings),
    );
    return `[${operands.join(pick(['', '--', '&&']))}]`;
  }

  group(depth) {
    const opening = oneOf(
      () => '?:',
      () => (++this.groups, ''),
      () => `?<n${++this.groups}>`,
    );
    return `(${opening}${this.alternatives(depth - 1)})`;
  }

  lookaround(depth) {
    const kind = pick(['', '<']) + (this.hasPairs ? '=' : pick('=!'));
    this.looksBehind ||= kind.startsWith('<');
    return `(?${kind}${this.alternatives(depth - 1)})`;
  }

  term(depth) {
    if (chance(0.1)) return pick(['^', '$', '\\b', this.hasPairs ? '\\b' : '\\B']);
    if (depth > 0 && chance(0.1)) return this.lookaround(depth);
    const atom = oneOf(
      this.letter,
      () =>
        oneOf(
          () => '.',
          this.escape,
          () => this.set(1),
        ),
      () => (depth > 0 ? this.group(depth) : this.letter()),
      () =>
        this.groups > 0 && !this.isRisky() && chance(0.4)
          ? `(?:\\${between(1, this.groups)})`
          : this.letter(),
    );
    return chance(0.4) ? atom + pick(QUANTIFIERS) + pick(['', '', '?']) : atom;
  }

  alternatives(depth) {
    const sequence = () => several(pick([0, 1, 1, 1, 2, 2, 3]), () => this.term(depth)).join('');
    return several(pick([1, 1, 2]), sequence).join('|');
  }
}

const scraps = () => several(between(1, 5), () => pick(SCRAPS)).join('');

const FORMS = [
  (make) => `${make.regexp()}.exec(${make.subject()})`,
  (make) => `${make.regexp()}.exec(${make.subject()})`,
  (make) =>
    `((r) => (r.lastIndex = ${index()}, [r.${pick(['exec', 'test'])}(${make.subject()}), r.lastIndex]))(${make.regexp()})`,
  (make) => `${make.subject()}.${pick(['match', 'search'])}(${make.regexp()})`,
  (make) => `[...${make.subject()}.matchAll(${make.regexp('g')})]`,
  (make) => `${make.subject()}.split(${make.regexp()}, ${someOf(index())})`,
  (make) =>
    `${make.subject()}.${pick(['replace', 'replace', 'replaceAll'])}(${make.regexp()}, ${template()})`,
  (make) =>
    `${make.subject()}.replace(${make.regexp()}, (...all) => all.filter((each) => typeof each !== 'object'))`,
  (make) =>
    `((r) => [r.source, r.exec(${quote(scraps() + 'aA1\x01\\c')})])(new RegExp(${quote(scraps())}, "${make.mode}"))`,
];

export default () =>
  fromForms(
    3000,
    FORMS.map((form) => () => form(new Maker())),
  );
