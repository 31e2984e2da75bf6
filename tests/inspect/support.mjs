// What the tests of diagnosis share.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';

/** Starts a command whose standard error can be waited for, piece by piece. */
export function watch(context, command, args, options) {
  const child = spawn(command, args, { timeout: 120_000, killSignal: 'SIGKILL', ...options });
  context.after(() => child.kill('SIGKILL'));
  let [stdout, unread] = ['', ''];
  child.stdout.setEncoding('utf8').on('data', (text) => (stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (unread += text));
  const ended = once(child, 'close').then(([status]) => ({ status, stdout, stderr: unread }));

  /** Returns standard error from the last match to the end of this one. */
  async function until(pattern) {
    for (let gone = false; ; ) {
      const match = pattern.exec(unread);
      if (match) {
        const text = unread.slice(0, match.index + match[0].length);
        unread = unread.slice(text.length);
        return text;
      }
      assert.ok(!gone, `no ${pattern} in:\n${unread}`);
      gone = await Promise.race([once(child.stderr, 'data').then(() => false), ended]);
    }
  }

  function dump() {
    child.kill('SIGUSR1');
    return until(/eddy: dump[^]*?blocking pool.*\n/);
  }
  return { child, ended, until, dump };
}

const nanoseconds = (microseconds) => Math.round(microseconds * 1000);

/** Checks that slices nest and that each arrow joins two, and returns both. */
export function readTrace(file) {
  const events = JSON.parse(fs.readFileSync(file, 'utf8')).traceEvents;
  const slices = events
    .filter(({ ph }) => ph === 'X')
    .map((each) => ({ ...each, from: nanoseconds(each.ts), to: nanoseconds(each.ts + each.dur) }))
    .sort((a, b) => a.tid - b.tid || a.from - b.from || b.to - a.to);
  let open = [];
  for (const slice of slices) {
    open = open.filter(({ tid, to }) => tid === slice.tid && to > slice.from);
    assert.ok(slice.dur >= 0 && open.every(({ to }) => to >= slice.to), JSON.stringify(slice));
    slice.parent = open.at(-1);
    open.push(slice);
  }
  const around = ({ tid, ts }) =>
    slices.findLast((each) => each.tid === tid && each.from <= nanoseconds(ts) && nanoseconds(ts) <= each.to);
  const starts = new Map(events.filter(({ ph }) => ph === 's').map((each) => [each.id, each]));
  const ends = events.filter(({ ph }) => ph === 'f');
  assert.equal(ends.length, starts.size);
  const arrows = ends.map((end) => {
    const start = starts.get(end.id);
    assert.ok(start.ts <= end.ts);
    return `${around(start)?.name} -> ${around(end)?.name}`;
  });
  return { slices, arrows };
}
