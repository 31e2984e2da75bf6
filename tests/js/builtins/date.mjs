// Date's arithmetic and text, and the forms of date that people write.
import { between, chance, fromForms, oneOf, pick, several } from './support/random.mjs';

const LATEST = 8.64e15;
const SETTERS = ['FullYear', 'Month', 'Date', 'Hours', 'Minutes', 'Seconds', 'Milliseconds'];
const GETTERS = [...SETTERS, 'Day', 'Year', 'TimezoneOffset'];
const TEXTS = ['String', 'DateString', 'TimeString', 'UTCString', 'ISOString', 'JSON'];
const MONTHS = ['Jan', 'february', 'MAR', 'Apr.', 'May', 'June', 'Sept', 'Dec', 'März', 'Octember'];
const ZONES = ['Z', 'z', ' UTC', ' GMT', ' UT', ' EST', ' pdt', ' CET', ' (Berlin (Mitte))', ' ('];
const MARKS = [...'  --//::..,+T()Z_', '\u00a0', '\u202f', '\t', '\u2028', '\0', 'é', '年'];
const WORDS = ['Sun', 'Monday', 'am', 'PM', 'at', 'th', 'GMT', 'EST', ...MONTHS];

const time = () =>
  oneOf(
    () => between(0, 4e12),
    () => between(-LATEST / 100, LATEST / 100) * 100,
    () => pick([0, -1, LATEST, -LATEST, LATEST + 1, NaN, -0.5, -62167219200001, 253402300800000]),
    () => Date.UTC(pick([-400, -1, 0, 99, 1900, 2000, 2100]), 2) - between(0, 1),
  );
const field = () =>
  oneOf(
    () => between(0, 60),
    () => between(-3000, 3000),
    () => between(-9, 9) + 0.5,
    () =>
      pick(['undefined', 'null', "'7'", 'NaN', '-0', 'Infinity', 275760, -271821, 1e8, 2 ** 53]),
  );
const fields = (most) => several(between(0, most), field).join(', ');

const digits = (low, high) => `${between(low, high)}`.padStart(pick([1, 2, 2, 2]), '0');
const maybe = (text) => (chance(0.5) ? text : '');
const year = () => pick([between(1970, 2037), between(1970, 2037), digits(0, 99), '0050', 12345]);
const [month, day] = [() => digits(0, 13), () => digits(0, 32)];
const offset = () =>
  `${pick([...'+-'])}${digits(0, 24)}${pick(['', ':00', '00', ':30', '45', ':60'])}`;
const zone = () => pick(['', '', pick(ZONES), offset(), ` ${offset()}`, ` GMT${offset()}`]);
const fraction = () => pick([...'....,']) + `${between(1e9, 2e9)}`.slice(-between(1, 9));
const clock = () =>
  `${digits(0, 24)}:${digits(0, 60)}${maybe(`:${digits(0, 60)}${maybe(fraction())}`)}`;
const withTime = (date) =>
  date +
  maybe(pick([' ', ', ', 'T', ' at ']) + clock() + pick(['', '', ' AM', 'pm', '\u202fPM'])) +
  zone();

const written = () =>
  oneOf(
    () => withTime([year(), month(), day()].slice(0, between(1, 3)).join(pick([...'--/.']))),
    () => withTime([month(), day(), year()].slice(0, between(2, 3)).join(pick([...'//-. ']))),
    () => withTime(`${maybe('Tue, ')}${[day(), pick(MONTHS), year()].join(pick([...' -/']))}`),
    () => withTime(`${maybe('Friday ')}${pick(MONTHS)} ${day()}${maybe(`, ${year()}`)}`),
    () => `Wed ${pick(MONTHS)} ${day()} ${clock()}${zone()} ${year()}`,
    () =>
      new Date(between(-1e14, 1e15)).toISOString().slice(0, -between(0, 15) || undefined) +
      maybe(zone()),
  );
const piece = () =>
  oneOf(
    day,
    year,
    () => pick(MARKS),
    () => pick(MARKS),
    () => pick(WORDS),
  );

function mistyped() {
  const text = written();
  const at = between(0, text.length);
  return text.slice(0, at) + maybe(piece()) + text.slice(at + between(0, 2));
}

const parse = (text) => `Date.parse(${JSON.stringify(text).replaceAll('\u2028', '\\u2028')})`;

/** V8 misreads a long fraction that starts with 0, and overflows on an offset of many hours. */
export const agree = (expected, actual, expression) => /\.0\d{9}|[-+]\d{6,}:/.test(expression);

export default () => [
  // Its offset has never changed, so no version of the zone data differs about it.
  `process.env.TZ = '${pick(['Etc/GMT-14', 'Etc/GMT+12', 'Etc/GMT+5'])}'`,
  ...fromForms(3000, [
    () => `new Date(${field()}, ${field()}, ${fields(6)})`,
    () => `Date.UTC(${fields(8)})`,
    () => `new Date(${time()}).set${maybe('UTC')}${pick(SETTERS)}(${fields(4)})`,
    () => `new Date(${time()}).set${pick(['Year', 'Time'])}(${fields(1)})`,
    () => `new Date(${time()}).get${maybe('UTC')}${pick(GETTERS)}()`,
    () => `new Date(${time()}).to${pick(TEXTS)}()`,
    () => `new Date(new Date(${time()}).to${pick(['', 'Date', 'UTC', 'ISO'])}String())`,
    () => parse(written()),
    () => parse(written()),
    () => parse(mistyped()),
    () => parse(mistyped()),
    () => parse(several(between(1, 8), piece).join('')),
  ]),
];
