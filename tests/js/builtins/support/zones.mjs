// The system's time zones, as zdump reads them.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

export const DAY = 86400e3;

const source = path.join(process.env.TZDIR ?? '/usr/share/zoneinfo', 'tzdata.zi');

/** Every zone and every other name for one, unless the system has left out its file. */
export const zones = Array.from(
  fs.readFileSync(source, 'utf8').matchAll(/^(?:Z|L \S+) (\S+)/gm),
  ([, name]) => name,
).filter((name) => name !== 'Factory' && fs.existsSync(path.join(source, '..', name)));

/** Reads such forms as 02, -0330 and 01:30:15, as milliseconds. */
function duration(text) {
  const [hours, minutes = 0, seconds = 0] = text.match(/\d\d/g).map(Number);
  return (text[0] === '-' ? -1000 : 1000) * (hours * 3600 + minutes * 60 + seconds) || 0;
}

/** Gives each zone's periods [{start, offset}], from the year `first` up to the year `end`. */
export function periodsOf(names, first, end) {
  const dump = execFileSync('zdump', ['-i', '-c', `${first},${end}`, ...names], {
    encoding: 'utf8',
  });
  const blocks = dump.split(/^TZ=.*\n/m).slice(1);
  return blocks.map((block) =>
    block
      .trim()
      .split('\n')
      .map((line) => {
        const [day, clock, ahead] = line.split('\t');
        const offset = duration(ahead);
        const start = day === '-' ? Date.UTC(first) : Date.parse(day) + duration(clock) - offset;
        return { start, offset };
      }),
  );
}
