// Runs servers and job fleets side by side under a paced, unruly load. Fails on a wrong answer, a
// lost job, a process that ends, or memory or descriptors that grow. docs/contributing.md has more.
import { once } from 'node:events';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inspect, parseArgs } from 'node:util';
import { redisFleet, sqliteFleet } from './fleet.mjs';
import { MIB, judge } from './gauge.mjs';
import { exampleServer, scriptServer, secureExampleServer } from './servers.mjs';
import { Site } from './site.mjs';

const USAGE = 'usage: run.mjs [--seconds 1200] [--build build] [--slack MIB] [--plant-leak]';
const FEWEST_ROUNDS = 3;
const ROUND_PATIENCE = 120_000;

const { values: options } = parseArgs({
  options: {
    seconds: { type: 'string', default: '1200' },
    build: { type: 'string', default: process.env.EDDY_BUILD ?? 'build' },
    slack: { type: 'string', default: '1' },
    'plant-leak': { type: 'boolean', default: false },
  },
});
if (!(options.seconds >= 0 && options.slack >= 0)) {
  console.error(USAGE);
  process.exit(2);
}

function fail(error) {
  console.log(`FAILED: ${inspect(error)}`);
  process.exit(1);
}

/** A load has a `name`, a `period` in ms, `round()`, `gauges` and a `tally` of what it did. */
async function drive(load, end) {
  for (let rounds = 0; rounds < FEWEST_ROUNDS || performance.now() < end; rounds++) {
    const stuck = setTimeout(fail, ROUND_PATIENCE, `round ${rounds} of ${load.name} hangs`);
    await Promise.all([load.round(rounds), sleep(load.period)]);
    clearTimeout(stuck);
    for (const gauge of load.gauges) gauge.sample();
  }
  await Promise.all(load.gauges.map((gauge) => gauge.rest()));
}

process.on('uncaughtException', fail);
for (const signal of ['SIGINT', 'SIGTERM']) once(process, signal).then(() => fail(signal));

const site = new Site(path.resolve(options.build));
const secure = await secureExampleServer(site);
const loads = await Promise.all([
  exampleServer(site),
  secure,
  scriptServer(site, secure, options['plant-leak']),
  sqliteFleet(site),
  redisFleet(site),
]);
const start = performance.now();
await Promise.all(loads.map((load) => drive(load, start + options.seconds * 1000)));

const backend = process.env.EDDY_BACKEND ?? 'the default backend';
console.log(`${Math.round((performance.now() - start) / 1000)} s on ${backend}`);
for (const { name, tally } of loads) {
  const counts = Object.entries(tally).map(([what, count]) => `${count} ${what}`);
  console.log(`${name}: ${counts.join(', ')}`);
}
const flat = judge(
  loads.flatMap((load) => load.gauges),
  options.slack * MIB,
);
await site.stop();
console.log(flat ? 'PASSED' : 'FAILED');
process.exit(flat ? 0 : 1);
