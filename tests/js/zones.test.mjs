// Intl and Date must agree on whatever the system's zone data says, also where Node cannot follow.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { eddy, run, temporaryFolder } from './harness.mjs';

async function print(expression, env) {
  const { stdout, stderr, status } = await run(eddy, ['-p', expression], { env });
  assert.equal(status, 0, stderr);
  return stdout.trim();
}

/** Gives each different text that Date and Intl have for the times, in the process's zone. */
const shown = (times, timeZone) => `${JSON.stringify(times)}.flatMap((time) => {
  const date = new Date(time);
  const intl = [undefined, ${JSON.stringify(timeZone)}]
    .map((timeZone) => date.toLocaleTimeString('sv', { timeZone }));
  return [...new Set([date.toTimeString().slice(0, 8), ...intl])];
}).join(' ')`;

test('offsets come from the files, also for a zone that ICU lacks', async () => {
  // For fixed days, zic writes two forms of rule that no real zone has now.
  const TZDIR = temporaryFolder({
    source: `Rule R 2000 max - Feb 20 0:00 0:30 D
             Rule R 2000 max - Sep 21 0:00 0 S
             Zone Europe/Atlantis 3:00 R X%sT
             Zone Europe/Paris -7:15 - XXT\n`,
  });
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  execFileSync('zic', ['-b', 'slim', '-d', '.', 'source'], { cwd: TZDIR, env });
  const times = [
    '2024-02-19T20:59Z',
    '2024-02-19T21:00Z',
    '2024-09-20T20:29Z',
    '2024-09-20T20:30Z',
  ];
  assert.equal(
    await print(shown(times, 'Europe/Atlantis'), { TZDIR, TZ: 'Europe/Atlantis' }),
    '23:59:00 00:30:00 23:59:00 23:30:00',
  );
  assert.equal(await print(shown([0], 'Europe/Paris'), { TZDIR, TZ: 'Europe/Paris' }), '16:45:00');

  // A script's tests may fix the time by replacing Date.
  const underStub = `const date = new Date('${times[1]}');
    Date = function () { return date; };
    date.toLocaleTimeString('sv', { timeZone: 'Europe/Atlantis' })`;
  assert.equal(await print(underStub, { TZDIR }), '00:30:00');
});

test('TZ may hold rules or a file', async () => {
  const times = ['2024-01-15T12:00Z', '2024-07-15T12:00Z'];
  for (const TZ of ['CET-1CEST,M3.5.0,M10.5.0/3', ':/usr/share/zoneinfo/Europe/Rome'])
    assert.equal(await print(shown(times), { TZ }), '13:00:00 14:00:00');
});

test('a system without zone files leaves Intl with the offsets of ICU', async () => {
  const expression = `new Date(0).toLocaleTimeString('sv', { timeZone: 'Asia/Tokyo' })`;
  assert.equal(await print(expression, { TZDIR: temporaryFolder() }), '09:00:00');
});

test("the system's locale is the default for case and for the names of zones", async () => {
  const env = { LC_ALL: 'tr_TR.UTF-8', TZ: 'Europe/Berlin' };
  assert.equal(
    await print(`'I'.toLocaleLowerCase() + new Date(0).toTimeString().slice(17)`, env),
    'ı (Orta Avrupa Standart Saati)',
  );
});
