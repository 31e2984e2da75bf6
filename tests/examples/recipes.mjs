// What the tests of examples/recipes share.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from './server.mjs';

/** Milliseconds that no test outlasts. */
export const NEVER = '3600000';

const program = (name) => `${process.env.EDDY_BUILD}/examples/recipes/${name}`;

/** Ends the test program as skipped unless the recipe was built. */
export function requireRecipe(name) {
  if (existsSync(program(name))) return;
  console.log(`skipped: ${name} was not built, as its library is not installed`);
  process.exit(77);
}

export function temporaryFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), 'eddy-recipe-'));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

export function lineReader(input) {
  const lines = createInterface({ input })[Symbol.asyncIterator]();
  return async () => (await lines.next()).value;
}

export function startRecipe(t, name, args = [], env = process.env) {
  const child = spawn(program(name), args, { env });
  t.after(() => child.kill('SIGKILL'));
  const closed = once(child, 'close');
  const line = lineReader(child.stdout);
  let ticks = 0;
  let errors = '';
  createInterface({ input: child.stderr }).on('line', (text) => {
    if (text === 'tick') ticks++;
    else errors += `${text}\n`;
  });
  const proc = (file) => readFileSync(`/proc/${child.pid}/${file}`, 'utf8');
  return {
    input: child.stdin,
    line,
    /** Waits for the end, and gives the lines that were not yet read. */
    async end() {
      const lines = [];
      for (let text; (text = await line()) !== undefined; ) lines.push(text);
      const [status] = await closed;
      return { status, lines, errors };
    },
    /** Waits for three more ticks, which never come if the loop is blocked. */
    ticking() {
      const wanted = ticks + 3;
      return until(() => ticks >= wanted);
    },
    /** Waits for a second in which its thread never runs. One that polls or spins has none. */
    asleep: () =>
      until(async () => {
        const before = proc('schedstat');
        await sleep(1000);
        return proc('schedstat') === before && /^State:\s+S/m.test(proc('status'));
      }),
  };
}

export const success = (...lines) => ({ status: 0, lines, errors: '' });
