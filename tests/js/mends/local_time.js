const setZone = (zone) =>
  typeof process === 'undefined' ? globalThis.std.setenv('TZ', zone) : (process.env.TZ = zone);
// The bare engine reads the zone only once.
setZone('America/New_York');

// The clocks skipped 2:00 on the first of these days, and repeated 1:00 on the second.
for (const [month, day] of [
  [2, 14],
  [10, 7],
]) {
  for (let hour = 0; hour < 8; hour++) {
    const noon = new Date(2021, month, day, 12);
    show(new Date(2021, month, day, hour, 30).toISOString(), noon.setHours(hour, 30));
  }
}

let steps = 0;
for (const date = new Date(2021, 10, 7); date.getDate() === 7 && steps < 100; steps++)
  date.setHours(date.getHours() + 1);
show(steps);

// New York was 4:56:02 behind Greenwich.
show(new Date(Date.UTC(1880, 0, 1)).getSeconds(), new Date(1880, 0, 1).toISOString());
show(new Date(-271821, 3, 19, 20).getTime(), new Date(275760, 8, 12, 20, 1).getTime());
show(
  new Date(NaN).getHours(),
  new Date(NaN).setFullYear(2000),
  outcome(() => Date.prototype.getHours.call({})),
);
