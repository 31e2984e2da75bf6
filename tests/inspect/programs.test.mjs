import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { readTrace, watch } from './support.mjs';

const program = (name) => path.resolve(process.env.EDDY_BUILD, `tests/inspect-${name}-program`);
const run = (command, args) => spawnSync(command, args, { encoding: 'utf8', timeout: 120_000 });
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'eddy-inspect-'));
after(() => fs.rmSync(folder, { recursive: true }));
const sanitized = process.env.EDDY_SANITIZE;
const onMusl = fs.readFileSync(program('stuck'), 'latin1').includes('/ld-musl-');

test('a task that spins for 500 ms is named while it is still stuck', async (context) => {
  const { child, until, dump, ended } = watch(context, program('stuck'), ['spin']);
  const report = await until(/task "spinner" has run[^]*started at.*\n/);
  const frames = onMusl ? report.replaceAll('probably at', 'at') : report;
  // The compiler may add to a function's name, as in ".isra.0".
  assert.match(frames, /"spinner" has run for [\d.]+ m?s\n {4}at spin_until_released\b.*\n {4}at spinner /);
  assert.match(report, /started at \S*stuck_program.c:\d+/);
  assert.match(await dump(), /task "spinner" at \S*stuck_program.c:\d+: running/);
  child.kill('SIGUSR2');
  const { status, stdout, stderr } = await ended;
  assert.deepEqual([status, stdout], [0, 'carried on\n']);
  assert.match(stderr, /^eddy: the stall ended after .*\n$/);
});

test('dumps do no harm in the middle of malloc()', async (context) => {
  const { child, until, dump, ended } = watch(context, program('stuck'), ['allocate']);
  await until(/ready/);
  for (let i = 0; i < 30; i++) assert.match(await dump(), /task "spinner" .*: running/);
  child.kill('SIGUSR2');
  assert.equal((await ended).stdout, 'carried on\n');
});

test('a report that waits for room ends with its program', { timeout: 60_000 }, async (context) => {
  const pipe = path.join(folder, 'full');
  run('mkfifo', [pipe]);
  const stderr = fs.openSync(pipe, fs.constants.O_RDWR | fs.constants.O_NONBLOCK);
  context.after(() => fs.closeSync(stderr));
  assert.throws(() => {
    for (;;) fs.writeSync(stderr, 'x'.repeat(4096));
  }, /EAGAIN/);
  const child = spawn(program('stuck'), ['spin'], { stdio: ['ignore', 'pipe', stderr] });
  context.after(() => child.kill('SIGKILL'));
  const threads = `/proc/${child.pid}/task`;
  const hasCopy = () => fs.readdirSync(threads).some((id) => fs.readFileSync(`${threads}/${id}/children`, 'utf8'));
  while (!hasCopy()) await sleep(20);
  await sleep(200);
  child.kill('SIGKILL');
  await once(child.stdout.resume(), 'end');
});

test('a deadlock fails the program with the dump', () => {
  const { status, stdout, stderr } = run(program('stuck'), ['deadlock']);
  assert.deepEqual([status, stdout], [1, '']);
  assert.equal(
    stderr.replace(/\S+\.c:\d+/g, 'SITE').replace(/for .*/g, 'for TIME'),
    `eddy: deadlock: nothing can wake 2 tasks
  task "main" at SITE: waits in scope at SITE, for TIME
    scope "kitchen" at SITE
      task "waiter" at SITE: waits in event at SITE, for TIME
`,
  );
});

test('a trace has phases, tasks and pool work, joined by arrows', () => {
  const file = path.join(folder, 'short.json');
  assert.equal(run(program('trace'), [file, '2']).status, 0);
  const { slices, arrows } = readTrace(file);
  const task = 'a "b"\n';
  const [started, resumed] = slices.filter(({ name }) => name === task);
  assert.deepEqual([started.cat, started.parent.name, resumed.parent.name], ['task', 'pending', 'poll']);
  assert.match(started.args.site, /trace_program.c:\d+$/);
  const work = slices.find(({ cat }) => cat === 'pool');
  assert.ok(work.dur >= 1000 && work.tid !== started.tid);
  for (const arrow of [`main -> ${task}`, `${task} -> ${work.name}`, `${work.name} -> ${task}`, 'immediate -> immediate'])
    assert.ok(arrows.includes(arrow), `${arrow} in ${arrows}`);
});

test('a long trace takes no more memory', { skip: !!sanitized && 'needs the plain heap' }, () => {
  const { status, stdout } = run(program('trace'), ['/dev/null', '200000']);
  assert.equal(status, 0);
  assert.ok(Number(stdout) < 1 << 20, stdout);
});

test('a trace of many buffers is whole, in a file and in a pipe', () => {
  const [file, piped] = ['long.json', 'piped.json'].map((name) => path.join(folder, name));
  run(program('trace'), [file, '1000']);
  run('sh', ['-c', '"$0" /dev/fd/3 1000 3>&1 >/dev/null | cat > "$1"', program('trace'), piped]);
  for (const each of [file, piped])
    assert.equal(readTrace(each).slices.filter(({ name }) => name === 'immediate').length, 1000);
});

function checkGdb(commands, ...files) {
  const script = path.join(import.meta.dirname, '../../src/inspect/eddy-gdb.py');
  const look = ['eddy tasks', 'eddy backtrace waiter', 'echo own stack\\n', 'backtrace', 'eddy backtrace 9'];
  const flags = [...commands, ...look].flatMap((each) => ['-ex', each]);
  const { stdout, stderr } = run('gdb', ['-nx', '-batch', '-iex', 'set debuginfod enabled off', '-x', script, ...flags, ...files]);
  assert.match(stdout, /Task 1 "main" .*: waits in scope at .*\nTask 2 "waiter" .*: waits in event at \S*stuck_program.c:\d+/);
  assert.match(stdout, /\n#\d .*wait_for_order \(.*\n#\d .*waiter \(order=[^]*own stack[^]* crash \(/);
  assert.match(stderr, /No task is 9/);
}

const withGdb = { skip: onMusl && "gdb cannot find musl's thread-local variables" };

test('gdb shows suspended tasks', withGdb, () => checkGdb(['run crash'], program('stuck')));

test('gdb shows suspended tasks in a core file', withGdb, (context) => {
  run('sh', ['-c', 'cd "$1" && ulimit -c unlimited && exec "$0" crash', program('stuck'), folder]);
  const core = fs.readdirSync(folder).find((name) => name.startsWith('core'));
  if (core) checkGdb([], program('stuck'), path.join(folder, core));
  else context.skip('no core file is written to the working folder');
});
