// The machine's trouble is not the job's failure: shutdowns, shortages, and what a launcher leaves.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Folder, eddy, lines, numbers, sh, until } from './command.mjs';

const SLOTS = 3;
const HOLD = 'echo $$ >> pids; until [ -e go ]; do sleep 0.02; done';

/**
 * Each way to work jobs, as arguments. A job notes its process in `pids` and lasts until `go`
 * exists. Given a status, the process traps SIGTERM and SIGINT, and exits with that.
 */
const KINDS = {
  command: (folder, status) => [`-j${SLOTS}`, ...sh(trap(status) + HOLD)],
  workers(folder, status) {
    const script = `${trap(status)}while read -r job; do ${HOLD}; echo "$job"; done`;
    return ['--workers', SLOTS, '--', 'sh', '-c', script];
  },
  handler(folder, status) {
    folder.write('hold.js', `const fs = require('fs'), status = ${status};
      if (status !== undefined) for (const name of ['SIGTERM', 'SIGINT']) process.on(name, () => process.exit(status));
      module.exports = async () => {
        fs.appendFileSync('pids', process.pid + '\\n');
        while (!fs.existsSync('go')) await require('timers/promises').setTimeout(20);
      };`);
    return ['--workers', SLOTS, '--handler', 'hold.js'];
  },
};

const trap = (status) => (status === undefined ? '' : `trap 'exit ${status}' TERM INT; `);
const started = (folder, count = SLOTS) => until(() => folder.lines('pids').length >= count);
const outcomes = async (folder) => (await folder.results()).map((job) => `${job.state} ${job.attempts}`);
const signalCommands = (folder, signal) => folder.lines('pids').forEach((pid) => process.kill(-pid, signal));

function forEachKind(title, body) {
  describe(title, { concurrency: 3 }, () => {
    for (const [name, kind] of Object.entries(KINDS)) test(name, (t) => body(t, kind));
  });
}

/** Returns false if this test was held up for so long that it was no longer one shutdown. */
async function shutDown(t, kind, { signal, status, eddyFirst }) {
  const folder = new Folder(t);
  await folder.jobs(['add'], numbers(SLOTS));
  const working = folder.start(['work', '--grace', '1h', ...kind(folder, status)]);
  await started(folder);
  await sleep(10);
  const steps = [() => signalCommands(folder, signal), () => working.kill(signal)];
  if (eddyFirst) steps.reverse();
  const began = performance.now();
  steps[0]();
  await sleep(15);
  steps[1]();
  if (!eddyFirst && performance.now() - began > 60) return false;
  assert.equal((await working.ended).status, 0, working.stderr);
  assert.deepEqual(await outcomes(folder), Array(SLOTS).fill('waiting 0'), working.stderr);
  assert.equal(folder.lines('pids').length, SLOTS);
  assert.doesNotMatch(working.stderr, /unanswered/);
  return true;
}

forEachKind('a signal to eddy and its commands hands the jobs back', async (t, kind) => {
  for (const signal of ['SIGTERM', 'SIGINT']) {
    for (const status of [undefined, 143, 1]) {
      for (const eddyFirst of [true, false]) {
        while (!(await shutDown(t, kind, { signal, status, eddyFirst })));
      }
    }
  }
});

test("a worker's error during a shutdown costs nothing either", async (t) => {
  const folder = new Folder(t);
  const script = `read -r job; kill $PPID; ${HOLD}; echo '{"id":1,"error":"cut off"}'`;
  await folder.jobs(['add'], ['a']);
  const working = folder.start(['work', '--grace', '1h', '--workers', '1', '--', 'sh', '-c', script]);
  await until(() => working.stderr.includes('stopping'));
  folder.write('go', '');
  assert.equal((await working.ended).status, 0);
  assert.deepEqual(await outcomes(folder), ['waiting 0']);
});

test('a command that alone gets SIGTERM fails', async (t) => {
  const folder = new Folder(t);
  await folder.jobs(['add'], ['kill $$', 'exit 143', 'exit 1']);
  await folder.jobs(['work', '--drain', ...sh('eval "$1"')]);
  const results = (await folder.results()).map((job) => [job.state, job.exit_status]);
  assert.deepEqual(results, [['failed', 143], ['failed', 143], ['failed', 1]]);
});

// Root is exempt from the limit on processes, so it runs the worker as a user who may use its files.
const AS_USER =
  process.getuid() === 0
    ? ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups', '--inh-caps=+dac_override', '--ambient-caps=+dac_override']
    : ['env'];

/** The lease's thread is the last to connect to the store. */
function hasConnected(pid) {
  const files = fs.readdirSync(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`);
  const listing = spawnSync('readlink', files, { encoding: 'utf8' }).stdout;
  return listing.match(/-wal$/gm)?.length >= 2;
}

/** Starts a worker that is ready for jobs, and then lowers its limit on a resource. */
async function starve(folder, args, resource, lowered) {
  const [launcher, ...words] = resource === 'nproc' ? AS_USER : ['env'];
  fs.chmodSync(folder.path, 0o755);
  const working = folder.spawn(launcher, [...words, eddy, 'jobs', 'work', ...args]);
  const { pid } = working.child;
  const prlimit = (...options) => execFileSync(launcher, [...words, 'prlimit', '--pid', pid, ...options]);
  await until(() => hasConnected(pid));
  const usual = String(prlimit(`--${resource}`, '--raw', '--noheadings', '--output=SOFT')).trim();
  prlimit(`--${resource}=${lowered(pid)}:`);
  return { working, relieve: () => prlimit(`--${resource}=${usual}:`) };
}

const WAITING = /jobs are waiting until the machine has room/g;

for (const [lacking, resource, cause] of [
  ['descriptors', 'nofile', /Too many open files/],
  ['processes', 'nproc', /Resource temporarily unavailable/],
]) {
  forEachKind(`a lack of ${lacking} fails no job, and passes`, async (t, kind) => {
    const folder = new Folder(t);
    const { working, relieve } = await starve(folder, kind(folder), resource, () => 3);
    await folder.jobs(['add'], numbers(SLOTS));
    await until(() => working.stderr.match(WAITING));
    await sleep(300);
    relieve();
    await started(folder);
    folder.write('go', '');
    await until(async () => (await folder.status()).done === SLOTS);
    assert.deepEqual(await outcomes(folder), Array(SLOTS).fill('done 1'));
    assert.equal(working.stderr.match(WAITING).length, 1);
    assert.match(working.stderr, cause);
  });
}

forEachKind('Ctrl-C ends the wait for descriptors', async (t, kind) => {
  // The check for leaks at exit needs descriptors too.
  const folder = new Folder(t, { LSAN_OPTIONS: 'detect_leaks=0' });
  const { working } = await starve(folder, ['--grace', '1h', ...kind(folder)], 'nofile', () => 3);
  await folder.jobs(['add'], ['a']);
  await until(() => working.stderr.match(WAITING));
  assert.equal((await working.kill('SIGINT')).status, 0, working.stderr);
  assert.deepEqual(await outcomes(folder), ['waiting 0']);
});

// A sanitizer cannot work under a cap on memory.
describe('no memory for the output fails no job', { concurrency: 3, skip: !!process.env.EDDY_SANITIZE }, () => {
  const SIZE = 32e6;
  const print = `head -c ${SIZE} /dev/zero | tr '\\0' a`;
  const answer = `while read -r job; do printf '%s,"output":"' "\${job%?}"; ${print}; echo '"}'; done`;
  const kinds = { command: sh(print), workers: ['--workers', '1', '--', 'sh', '-c', answer] };
  const nearlyFull = (pid) => /VmData:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1] * 1024 + SIZE / 2;
  for (const [name, args] of Object.entries(kinds)) {
    test(name, async (t) => {
      const folder = new Folder(t);
      const { working, relieve } = await starve(folder, ['--max-output', '100M', ...args], 'data', nearlyFull);
      await folder.jobs(['add'], ['a']);
      await until(() => working.stderr.match(WAITING));
      relieve();
      await until(async () => (await folder.status()).done === 1);
      assert.equal((await folder.jobs(['results'])).bytes.length, SIZE);
    });
  }
});

forEachKind('ignored and blocked signals of the launcher change nothing', async (t, kind) => {
  const folder = new Folder(t);
  await folder.jobs(['add'], numbers(SLOTS));
  const launcher = ['--ignore-signal=CHLD,HUP,INT', '--block-signal', eddy];
  const working = folder.spawn('env', [...launcher, 'jobs', 'work', ...kind(folder)]);
  await started(folder);
  working.kill('SIGHUP');
  folder.write('go', '');
  await until(async () => (await folder.status()).done === SLOTS);
  assert.equal((await working.kill(kind === KINDS.command ? 'SIGTERM' : 'SIGINT')).status, 0);
  assert.deepEqual(await outcomes(folder), Array(SLOTS).fill('done 1'));
});

test("Ctrl-C spares a worker in a script's background", async (t) => {
  const folder = new Folder(t);
  await folder.jobs(['add'], ['first']);
  folder.write('script', `trap 'touch typed' INT; ${eddy} jobs work --drain -j1 -- sh -c '${HOLD}' sh & wait; wait`);
  const terminal = `(until [ -e pids ]; do sleep 0.02; done; printf '\\3'; until [ -e go ]; do sleep 0.02; done)`;
  const ended = folder.shell(`${terminal} | script -qec 'exec sh script' /dev/null`);
  await until(() => folder.has('typed'));
  await folder.jobs(['add'], ['second']);
  folder.write('go', '');
  assert.doesNotMatch((await ended).stdout, /stopping/);
  assert.deepEqual(await outcomes(folder), ['done 1', 'done 1']);
});

describe('inherited descriptors', { concurrency: 3 }, () => {
  const OPENED = '3>>log 4</dev/null 9<<<pear 200</dev/null';
  const LIST = '(ls -v /proc/$$/fd >&2)';
  const USE = 'read -r fruit <&9; echo $fruit >&3';

  /** Returns what the job says on standard error. */
  async function use(folder, line) {
    const { status, stderr } = await folder.shell(`echo a | eddy jobs run ${line} ${OPENED}`);
    assert.equal(status, 0, stderr);
    assert.deepEqual(folder.lines('log'), ['pear']);
    return stderr.replace(/^eddy: .*\n/gm, '');
  }

  for (const [name, line] of Object.entries({
    command: `-- sh -c '${USE}; ${LIST}; true' sh`,
    'long-lived worker': `--workers 1 -- sh -c 'read -r job; ${USE}; ${LIST}; echo "$job"'`,
  })) {
    test(`a ${name} gets exactly those that xargs would give it`, async (t) => {
      const folder = new Folder(t);
      const { stderr } = await folder.shell(`echo a | xargs sh -c '${LIST}; true' ${OPENED}`);
      assert.match(stderr, /^200$/m);
      assert.equal(await use(folder, line), stderr);
    });
  }

  test("a handler's channel keeps out of their way", async (t) => {
    const folder = new Folder(t);
    folder.write('use.js', `const fs = require('fs');
      module.exports = () => {
        fs.writeSync(3, fs.readFileSync(9));
        for (const fd of [4, 200]) console.log(fs.readlinkSync('/proc/self/fd/' + fd));
      }`);
    assert.equal(await use(folder, '--handler use.js'), lines(['/dev/null', '/dev/null']));
  });

  test("make's job server reaches a make that runs as a command", async (t) => {
    const folder = new Folder(t, { MAKEFLAGS: undefined, MAKELEVEL: undefined });
    folder.write('Makefile', `all:\n\t+echo both | ${eddy} jobs run -- $(MAKE)\n` +
      'both: a b\na b:\n\techo $@ >> met; until [ -e go ]; do sleep 0.02; done\n');
    const making = folder.spawn('make', ['-j2']);
    await until(() => folder.lines('met').length === 2 || /jobserver/.test(making.stderr));
    folder.write('go', '');
    assert.doesNotMatch(making.stderr, /jobserver/);
    assert.equal((await making.ended).status, 0, making.stderr);
  });
});
