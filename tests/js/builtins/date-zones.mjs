// Local time in every zone, most often near a change of the clocks.
//
// zdump says what Date and Intl must show. Node is asked about the rest, but only in the years for
// which its own copy of the zone data agrees with the system's.
import { between, chance, pick, several } from './support/random.mjs';
import { DAY, periodsOf, zones } from './support/zones.mjs';

const GROUPS = 12;
const MINUTE = 60e3;
/** Their rules have changed since ICU 72, or it does not know them. */
const CHANGED = /Mexico_City|Ciudad_Juarez|Coyhaique|Cairo|Almaty|Nuuk|Asuncion|Casablanca|Gaza/;
const FIELDS = ['FullYear', 'Month', 'Date', 'Hours', 'Minutes', 'Seconds', 'Milliseconds'];
const GETTERS = `(d) => [${FIELDS.map((field) => `d.get${field}()`)}]`;

const fieldsOf = (shown) => FIELDS.map((field) => new Date(shown)[`getUTC${field}`]());
const offsetAt = (periods, time) => periods.findLast(({ start }) => start <= time).offset;
const judged = (expression, value) =>
  `process.versions.eddy ? ${expression} : ${JSON.stringify(value)}`;

function nodeAgrees(zone, periods, year) {
  const { TZ } = process.env;
  process.env.TZ = zone;
  const weeks = several(3 * 52, (week) => Date.UTC(year - 1, 0, 7 * week + 1));
  const agrees = [...weeks, ...periods.slice(1).flatMap(({ start }) => [start - 1, start])].every(
    (time) => new Date(time).getTimezoneOffset() === Math.trunc(-offsetAt(periods, time) / MINUTE),
  );
  if (TZ === undefined) delete process.env.TZ;
  else process.env.TZ = TZ;
  return agrees;
}

function* fromZdump(zone, periods, time, inIntl) {
  const shown = time + offsetAt(periods, time);
  yield judged(`(${GETTERS})(new Date(${time}))`, fieldsOf(shown));
  if (!inIntl) return;
  const text = new Date(shown).toISOString().slice(0, 19).replace('T', ' ');
  yield judged(`new Date(${time}).toLocaleString('sv')`, text);
  yield judged(`new Date(${time}).toLocaleString('sv', { timeZone: '${zone}' })`, text);
}

function* fromNode(periods, time) {
  // An offset from either side of a change leads into the hours that it skips or repeats.
  const shown = time + offsetAt(periods, time + pick([-DAY, 0, DAY]));
  const fields = fieldsOf(shown);
  const field = between(0, FIELDS.length - 1);
  const date = `new Date(${time})`;
  yield `new Date(${fields})`;
  yield `new Date(${time + between(-DAY, DAY)}).set${FIELDS[field]}(${fields.slice(field)})`;
  yield `${date}.set${FIELDS[field]}(${date}.get${FIELDS[field]}() + ${between(0, 1)})`;
  const texts = [new Date(shown).toISOString(), new Date(shown).toUTCString()];
  yield `Date.parse('${pick(texts).replace(/Z| GMT/, '')}')`;
  // The names of zones change with ICU's version.
  yield `[${date}.toString().split(' (')[0], ${date}.getTimezoneOffset(), ${date}.getDay()]`;
}

function* casesFor(names, year, intlShare) {
  for (const [i, periods] of periodsOf(names, year - 1, year + 2).entries()) {
    const changes = periods.filter(({ start }) => new Date(start).getUTCFullYear() === year);
    const near = ({ start }) =>
      start + pick([-1, 0, between(-90, 90) * MINUTE, between(-DAY, DAY)]);
    const times = [
      between(Date.UTC(year), Date.UTC(year, 11)),
      ...changes.flatMap((each) => [near(each), near(each)]),
    ];
    const [askNode, inIntl] = [nodeAgrees(names[i], periods, year), chance(intlShare)];
    yield `process.env.TZ = '${names[i]}'`;
    for (const time of times) {
      yield* fromZdump(names[i], periods, time, inIntl);
      if (askNode) yield* fromNode(periods, time);
    }
  }
}

export default function* () {
  for (let group = 0; group < GROUPS; group++) {
    const names = zones.filter((_, i) => i % GROUPS === group);
    // After 2037, a zone's file has only a rule.
    yield* casesFor(names, chance(0.25) ? between(2036, 2400) : between(1970, 2037), 0.25);
  }
  yield* casesFor(
    zones.filter((name) => CHANGED.test(name)),
    between(2024, 2026),
    1,
  );
  yield* casesFor(['Africa/Monrovia'], between(1970, 1972), 1);
}
