const date = new Date(1e12);
const utc = { timeZone: 'UTC' };
show('a'.localeCompare('B'), 'ä'.localeCompare('z', 'de'), 'ä'.localeCompare('z', 'sv'));
show('I'.toLocaleLowerCase('tr'), 'i'.toLocaleUpperCase(['az']), 'I'.toLocaleLowerCase('en'));
show((1234.5).toLocaleString('de'), 1234n.toLocaleString('de'));
show([1234.5, null, [date]].toLocaleString('de', utc), Float64Array.of(0.5).toLocaleString('de'));
for (const name of ['toLocaleString', 'toLocaleDateString', 'toLocaleTimeString'])
  show(date[name]('en-GB', utc), date[name].name, date[name].length);
for (const { prototype } of [Number, BigInt, Date, Uint8Array])
  show(outcome(() => prototype.toLocaleString.call('1')));
