// Zones whose rules are newer than the system's ICU, and the zone in other realms and threads.
const vm = require('node:vm');
const { Worker } = require('node:worker_threads');

const july = new Date('2024-07-15T12:00:00Z');
for (const timeZone of ['America/Mexico_City', 'Africa/Cairo', 'america/ciudad_juarez']) {
  const format = new Intl.DateTimeFormat('en-GB', { timeZone, timeStyle: 'short' });
  console.log(format.format(july), format.resolvedOptions().timeZone);
}
for (const timeZone of ['America/Mexico_City', 'Africa/Cairo']) {
  for (const timeZoneName of ['short', 'long', 'longOffset'])
    console.log(july.toLocaleString('en-US', { timeZone, timeZoneName }));
  console.log(new Intl.DateTimeFormat('zh', { timeZone, timeStyle: 'full' }).formatToParts(july));
  process.env.TZ = timeZone;
  console.log(`${july}`);
}
for (const timeZone of ['GMT', 'etc/gmt'])
  console.log(july.toLocaleTimeString('en', { timeZone, timeZoneName: 'short' }));
for (const timeZone of [
  '../zoneinfo/UTC',
  'posix/UTC',
  'America',
  'America/Argentina',
  'zone.tab',
]) {
  try {
    console.log(july.toLocaleString('en', { timeZone }));
  } catch (error) {
    console.log(error.name);
  }
}

for (const options of [
  {},
  { dateStyle: 'short' },
  { year: '2-digit', month: '2-digit', day: '2-digit' },
  { year: 'numeric', month: 'numeric' },
  { weekday: 'short', month: 'numeric', day: 'numeric' },
  { dateStyle: 'long' },
])
  console.log(july.toLocaleDateString('en-CA', options));

process.env.TZ = 'Asia/Tokyo';
const inTokyo = new Intl.DateTimeFormat('en-GB', { timeStyle: 'short' });
process.env.TZ = 'Europe/Berlin';
console.log(inTokyo.format(july));

const probe = `[new Date(2024, 2, 31, 1, 30)].map((d) => [d, d.toLocaleString('de'), +d]).join()`;
console.log(vm.runInNewContext(probe));
// A worker's process.env is only a copy.
const source = `process.env.TZ = 'Asia/Tokyo'; console.log(${probe})`;
new Worker(source, { eval: true }).on('exit', () =>
  setImmediate(() => console.log(vm.runInThisContext(probe))),
);
