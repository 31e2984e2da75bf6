// The cases avoid what differs between releases of ICU.
function show(compute) {
  try {
    console.log(compute());
  } catch (error) {
    console.log(error.name);
  }
}

for (const options of [
  undefined,
  { minimumFractionDigits: 2 },
  { maximumFractionDigits: 0, useGrouping: false },
  { minimumIntegerDigits: 3, signDisplay: 'exceptZero' },
  { maximumSignificantDigits: 2, roundingMode: 'floor' },
  { style: 'percent' },
  { style: 'currency', currency: 'eur' },
  { style: 'currency', currency: 'JPY', currencySign: 'accounting', currencyDisplay: 'code' },
  { style: 'currency', currency: 'USD', trailingZeroDisplay: 'stripIfInteger' },
  { style: 'unit', unit: 'kilometer-per-hour', unitDisplay: 'long' },
  { notation: 'compact' },
  { notation: 'scientific' },
  { numberingSystem: 'thai' },
  { style: 'currency' },
  { style: 'loud' },
  { minimumFractionDigits: 3, maximumFractionDigits: 1 },
]) {
  const numbers = [0, -0, 2.5, -1234567.8915, 2n ** 70n, NaN, Infinity];
  for (const locale of ['en-US', 'de'])
    show(() => numbers.map((number) => number.toLocaleString(locale, options)).join(' | '));
}
show(() => Intl.NumberFormat('en', { style: 'currency', currency: 'USD' }).formatToParts(-1234.5));
show(() => ['1.10', 2].map(new Intl.NumberFormat('en').format));

const date = new Date('2021-07-04T00:05:06.789Z');
for (const options of [
  {},
  { hour12: false },
  { hourCycle: 'h23', hour: '2-digit', minute: '2-digit' },
  { weekday: 'long', month: 'short', day: 'numeric' },
  { timeZone: 'america/new_york', timeZoneName: 'short' },
  { second: 'numeric', fractionalSecondDigits: 2 },
  { timeZone: 'Mars/Olympus' },
]) {
  const all = { timeZone: 'UTC', ...options };
  for (const method of ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString'])
    show(() => ['en-US', 'de-DE'].map((locale) => date[method](locale, all)).join(' | '));
}
const tokyo = { timeZone: 'Asia/Tokyo', dateStyle: 'long', timeStyle: 'short' };
show(() => new Intl.DateTimeFormat('en-GB', tokyo).formatToParts(date));
show(() => new Intl.DateTimeFormat('en', { month: 'long', hour: 'numeric' }).resolvedOptions());
show(() => new Date('1066-10-14').toLocaleDateString('en', { timeZone: 'UTC' }));
show(() => [new Date(NaN).toLocaleString(), `${new Date(NaN)}`]);
for (process.env.TZ of ['UTC', 'Europe/Berlin', 'America/Los_Angeles'])
  show(() => [
    `${date}`,
    date.toLocaleString('en'),
    Intl.DateTimeFormat().resolvedOptions().timeZone,
  ]);
for (process.env.TZ of [':/etc/localtime', 'No/Where', ''])
  show(() => [`${date}`, date.toLocaleString()].map((text) => text.includes('2021')));

const words = ['b', 'A', 'a', 'ä', 'z', 'e\u0301', '_x', 'file10', 'file9', ''];
for (const [locale, options] of [[], ['sv'], ['en', { numeric: true, caseFirst: 'upper' }]])
  show(() => words.toSorted((a, b) => a.localeCompare(b, locale, options)).join());
for (const sensitivity of ['base', 'accent', 'case', 'variant'])
  show(() => ['A', 'á'].map((other) => Intl.Collator('en', { sensitivity }).compare('a', other)));

show(() => Array.from(new Intl.Segmenter().segment('e\u0301👩‍👩‍👧🇩🇪\r\n'), (s) => s.segment));
show(() => [...new Intl.Segmenter('en', { granularity: 'word' }).segment("Don't go.")]);
show(() => [
  new Intl.Segmenter().segment('a😀').containing(2),
  ...new Intl.Segmenter().segment(''),
]);
for (const list of [[], [''], ['a'], ['a', 'ß', '😀'], [1]])
  show(() => new Intl.ListFormat('en', { type: 'disjunction' }).format(list));
show(() => [1, 2, 3, 11].map((n) => new Intl.PluralRules('en', { type: 'ordinal' }).select(n)));
for (const numeric of ['always', 'auto'])
  show(() => [-1, 3].map((n) => new Intl.RelativeTimeFormat('en', { numeric }).format(n, 'days')));
show(() => Intl.getCanonicalLocales(['EN-us', 'zh-hant-tw']));
show(() => Intl.Collator.supportedLocalesOf(['fr-CA', 'zz']));
show(() => new Intl.NumberFormat('en_US'));
show(() => `${new Intl.Locale('sr', { region: 'RS', hourCycle: 'h12' }).maximize()}`);
