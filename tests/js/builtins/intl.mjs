// Intl, and the methods that use it.
//
// Each version of ICU changes some words and patterns. So this keeps to locales and options that
// have not changed, unless EDDY_NODE names a Node that was built on the system's version.
import { execFileSync } from 'node:child_process';
import { between, chance, fraction, fromForms, oneOf, pick, several } from './support/random.mjs';

const ask = (command, ...args) => execFileSync(command, args, { encoding: 'utf8' }).trim();
const sameIcu =
  ask(process.env.EDDY_NODE ?? process.execPath, '-p', 'process.versions.icu') ===
  ask('pkg-config', '--modversion', 'icu-uc');

/** Splits the words of `always`, and adds those of `more` if ICU's version is the same. */
const words = (always, more = '') => `${always} ${sameIcu ? more : ''}`.trim().split(/\s+/);
const literal = (value) => (value === undefined ? 'undefined' : JSON.stringify(value));

const LOCALES = words(
  'en en-US de de-DE en-XX zz',
  `en-GB en-IN en-AU fr fr-CA de-CH es es-MX it pt-BR pt-PT nl sv da nb fi pl ru uk cs tr el he iw
  ar ar-EG fa hi bn th ja ko zh zh-CN zh-TW zh-Hant-HK sr-Latn vi id cy`,
);
const KEYWORDS = words(
  'nu-thai nu-none hc-h23 kn kf-upper co-phonebk co-search ca-gregory ks-level1',
  'hc-h11 hc-h12 hc-h24 ca-buddhist ca-japanese ca-islamic nu-arab-hc-h23 co-pinyin kn-false',
);
const tag = () => pick(LOCALES) + (chance(0.15) ? `-u-${pick(KEYWORDS)}` : '');
const locales = () =>
  literal(chance(0.9) ? tag() : pick([undefined, [], [tag(), tag()], 'en_US', '', [1], null]));

/** Gives some of the options, and now and then a value that is not allowed. */
function options(choices, share, fixed = {}) {
  const chosen = Object.entries(choices).filter(() => chance(share));
  const value = (values) => (chance(0.02) ? pick(['x', '', 0, 99, null]) : pick(values));
  return literal({
    ...fixed,
    ...Object.fromEntries(chosen.map(([name, all]) => [name, value(all)])),
  });
}

const FLAG = [true, false];
const WIDTH = words('long short narrow');
const DIGITS = words('numeric 2-digit');
const NUMBERING = { numberingSystem: words('latn thai none', 'arab hanidec roman') };

const CLOCK = {
  timeZone: words(
    'UTC america/new_york Asia/Tokyo Europe/Berlin No/Where',
    'Asia/Kolkata Australia/Lord_Howe us/pacific Europe/London',
  ),
  hour12: FLAG,
  hourCycle: words('h12 h23', 'h11 h24'),
  calendar: words(
    'gregory none',
    'buddhist japanese hebrew persian chinese islamic-civil islamicc',
  ),
  ...NUMBERING,
};
const COMPONENTS = {
  ...CLOCK,
  weekday: WIDTH,
  year: DIGITS,
  month: [...DIGITS, ...WIDTH],
  day: DIGITS,
  hour: DIGITS,
  minute: DIGITS,
  second: DIGITS,
  fractionalSecondDigits: [1, 2, 3],
  timeZoneName: words('short long shortOffset longOffset shortGeneric longGeneric'),
  era: WIDTH,
  dayPeriod: WIDTH,
};
const STYLES = words('full long medium short');
const DATE_METHODS = words('toLocaleString toLocaleDateString toLocaleTimeString');
const TIME_UNITS = words('years quarter month week days hour minute second eon');
const USUAL_DATES = [
  {},
  { year: 'numeric', month: '2-digit', day: '2-digit' },
  { weekday: 'long', year: 'numeric', month: 'long', day: 'numeric' },
  { month: 'short', day: 'numeric' },
];
const USUAL_TIMES = [
  {},
  { hour: '2-digit', minute: '2-digit', timeZoneName: 'short' },
  { hour: 'numeric', minute: 'numeric', second: 'numeric', fractionalSecondDigits: 3 },
];
function dateOptions() {
  if (chance(0.3)) return options({ ...CLOCK, dateStyle: STYLES, timeStyle: STYLES }, 0.4);
  if (sameIcu) return options(COMPONENTS, pick([0.1, 0.3]));
  return options(CLOCK, 0.3, { ...pick(USUAL_DATES), ...pick(USUAL_TIMES) });
}
// Up to 2024, as versions of the zone data may differ about later years.
const time = () =>
  chance(0.9) ? between(0, 4.8e5) * 36e5 + pick([0, between(0, 36e5)]) : pick([0, 9e15, NaN]);

const ROUNDING = {
  minimumIntegerDigits: [1, 3],
  minimumFractionDigits: [0, 1, 2, 20],
  maximumFractionDigits: [0, 2, 5, 20],
  minimumSignificantDigits: [1, 3],
  maximumSignificantDigits: [1, 4, 21],
};
const NUMBER = {
  ...ROUNDING,
  ...NUMBERING,
  currencyDisplay: words('symbol narrowSymbol code name'),
  currencySign: words('standard accounting'),
  unitDisplay: WIDTH,
  notation: words('standard scientific engineering compact'),
  compactDisplay: words('short long'),
  useGrouping: [...FLAG, ...words('always auto min2 false')],
  signDisplay: words('auto always never exceptZero negative'),
  roundingMode: words('ceil floor expand trunc halfCeil halfFloor halfExpand halfTrunc halfEven'),
  roundingPriority: words('auto morePrecision lessPrecision'),
  trailingZeroDisplay: words('auto stripIfInteger'),
  localeMatcher: ['lookup', 'best fit'],
};
const UNITS = words(
  'byte kilometer-per-hour percent celsius furlong',
  'liter megabit-per-second day mile-per-gallon',
);
function numberOptions() {
  const digits = between(0, 3);
  const style = pick([
    {},
    { style: 'percent' },
    { style: 'currency', currency: pick(words('USD eur JPY KWD', 'GBP INR CHF XYZ')) },
    { style: 'unit', unit: pick(UNITS) },
    {
      roundingIncrement: pick([5, 25, 1000, 3]),
      minimumFractionDigits: digits,
      maximumFractionDigits: digits,
    },
  ]);
  return options(NUMBER, pick([0.05, 0.2]), style);
}
const count = () =>
  oneOf(
    () => between(-3, 25),
    () => between(-2000, 20000) / pick([1, 2, 8, 1000]),
    () => (fraction() - 0.3) * 10 ** between(-8, 22),
    () => pick(['-0', 'NaN', '-Infinity', 999.9995, 999999, 1.005, 5e-324]),
  );
const numberOrList = () => pick([`(${count()})`, `[${count()}, 7n]`]);
const amount = () =>
  chance(0.85)
    ? count()
    : pick([
        '2n ** 70n',
        '7n ** 99n',
        '-5n',
        'null',
        ...words('1.10 -0 1e3 .5 0x1f 9007199254740993 1,5').map(literal),
      ]);

const PIECES = [
  ...'aAbBzZäÄåñßiIıİſσΣςéEя中あ129-_. ',
  'e\u0301',
  '10',
  'ch',
  '👩‍👧',
  '🇩🇪',
  '\r\n',
  '? ',
  "'",
];
const text = () => literal(several(between(0, 6), () => pick(PIECES)).join(''));
const COLLATOR = {
  usage: words('sort search'),
  sensitivity: words('base accent case variant'),
  caseFirst: words('upper lower false'),
  collation: words('phonebk emoji none', 'pinyin stroke trad'),
  numeric: FLAG,
  ignorePunctuation: FLAG,
};
const order = () => `a.localeCompare(b, ${locales()}, ${options(COLLATOR, 0.15)})`;
const caseLocale = () => pick([locales(), ...words('tr az-AZ lt el-u-nu-latn').map(literal)]);

const SUBTAGS = [
  words('en EN de zh sr iw in deu sh und abcd x'),
  words('Latn hant CYRL'),
  words('US gb TW 419 DD UK'),
  words('1996 fonipa'),
  words('u-ca-gregory u-kn-true u-nu-thai-hc-h12 t-en a-bc u'),
  words('x-mine'),
];
const anyTag = () =>
  literal(
    SUBTAGS.filter((_, i) => i === 0 || chance(0.3))
      .map(pick)
      .join('-'),
  );
const LOCALE = {
  language: ['fr'],
  script: ['latn'],
  region: ['ca'],
  hourCycle: ['h23'],
  numeric: FLAG,
  ...NUMBERING,
};
const LOCALE_PARTS = words(
  'baseName language script region calendar hourCycle numeric toString()',
  'maximize().toString() minimize().toString()',
);

/** Gives a use of a new formatter, or else its options. */
const use = (name, chosen, ...uses) =>
  `new Intl.${name}(${locales()}, ${chosen}).${chance(0.2) ? 'resolvedOptions()' : pick(uses)}`;

/** Where V8 departs from the standard, and eddy does not follow it. */
const FAULTS_OF_V8 = [
  // An unsupported option displaces the tag's keyword.
  /-nu-.*"numberingSystem":("none"|"roman"|null)|-ca-.*"calendar":"none"/,
  // Thai ignores punctuation whatever is asked.
  /"th\b.*"ignorePunctuation":(false|0|""|null)/,
  // It reports an option as part of the locale, and forgets others.
  /Collator.*"(collation|search)".*resolvedOptions/,
  /accounting.*never.*resolvedOptions/,
  /(Precision|compact)".*stripIfInteger.*resolvedOptions/,
  /-(hc-.*"hour(Cycle|12)"|kf-.*"caseFirst"|kn.*"numeric").*resolvedOptions/,
  // ICU's versions differ in how many digits they can round so, and V8 has another error for it.
  /^(?=.*roundingIncrement).*(\*\* 99n|e\+2\d|(?<![.\d])\d{17})/,
  // Where an option overrides the tag's 24 hours, it keeps their leading zero: "03:00 AM".
  /-hc-h23.*"hour(Cycle":"h1[12]"|12":(true|"x"|99)).*"timeStyle"/,
  // It takes "und" for no language at all.
  /Locale\("und\b.*(language$|imize)/,
];

export function agree(expected, actual, expression) {
  if (FAULTS_OF_V8.some((fault) => fault.test(expression))) return true;
  // It takes the letters of a pattern's quoted words for fields, and misses some eras.
  const isReport = /DateTimeFormat.*resolvedOptions/.test(expression) && actual.startsWith('{');
  return (
    isReport && actual.match(/"(?!era)\w+": [^,}]+/g).every((entry) => expected.includes(entry))
  );
}

export default () => [
  `process.env.TZ = '${pick(words('UTC Europe/Berlin America/Chicago'))}'`,
  `new Date(0).toLocaleTimeString('en-u-hc-h23', { timeZone: 'UTC', hour12: false })`,
  `(1891.25).toLocaleString('de', { notation: 'compact', useGrouping: 'auto' })`,
  `new Intl.NumberFormat('en', { roundingIncrement: 5, minimumSignificantDigits: 3, signDisplay: '' })`,
  ...fromForms(1200, [
    () => use('DateTimeFormat', dateOptions(), `format(${time()})`, `formatToParts(${time()})`),
    () => `new Date(${time()}).${pick(DATE_METHODS)}(${locales()}, ${dateOptions()})`,
    () => use('NumberFormat', numberOptions(), `format(${amount()})`, `formatToParts(${amount()})`),
    () => `${numberOrList()}.toLocaleString(${locales()}, ${numberOptions()})`,
    () =>
      use(
        'PluralRules',
        options({ ...ROUNDING, type: words('cardinal ordinal') }, 0.2),
        `select(${count()})`,
      ),
    () =>
      use(
        'RelativeTimeFormat',
        options({ style: WIDTH, numeric: words('always auto'), ...NUMBERING }, 0.4),
        `format(${pick([between(-2, 2), count()])}, '${pick(TIME_UNITS)}')`,
      ),
    () =>
      use(
        'ListFormat',
        options({ style: WIDTH, type: words('conjunction disjunction unit') }, 0.5),
        `format([${several(between(0, 4), text)}])`,
      ),
    () => use('Collator', options(COLLATOR, 0.25), `compare(${text()}, ${text()})`),
    () => `[${several(8, text)}].sort((a, b) => ${order()} || (a < b ? -1 : +(a > b)))`,
    () => {
      const segments = `segment(${text()})`;
      return use(
        'Segmenter',
        options({ granularity: words('grapheme word sentence') }, 0.8),
        segments,
        `${segments}.containing(${between(-2, 12) / 2})`,
      );
    },
    () => `${text()}.toLocale${pick(['Upper', 'Lower'])}Case(${caseLocale()})`,
    () =>
      oneOf(
        () => `new Intl.Locale(${anyTag()}, ${options(LOCALE, 0.15)}).${pick(LOCALE_PARTS)}`,
        () => `Intl.getCanonicalLocales([${anyTag()}, ${anyTag()}])`,
        () => `Intl.${pick(words('Collator NumberFormat'))}.supportedLocalesOf(${locales()})`,
      ),
  ]),
];
