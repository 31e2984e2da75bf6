// Which store each subcommand uses, and that it keeps out of the commands' way.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { eddy, Folder, numbers, resumed, sh, startRedis } from './command.mjs';

const modeOf = (file) => fs.statSync(file).mode & 0o777;

test('a run leaves nothing in its folder, and the others find its results', async (t) => {
  const folder = new Folder(t);
  folder.write('a', 'text');
  for (const command of ['gzip', 'gunzip']) {
    const { status, stderr } = await folder.shell(`umask 0; find . -type f | eddy jobs run -- ${command} -v`);
    assert.equal(status, 0, stderr);
  }
  assert.deepEqual(fs.readdirSync(folder.path), ['a']);
  assert.deepEqual([modeOf(path.dirname(folder.runsStore)), modeOf(folder.runsStore)], [0o700, 0o600]);
  assert.deepEqual((await folder.results()).map((job) => job.item), ['./a.gz']);
  await folder.jobs(['wait']);

  const other = new Folder(t, { XDG_STATE_HOME: folder.state });
  await other.refused(['status'], /no eddy-jobs.db here, and no run in this folder/);
});

test('without XDG_STATE_HOME, or with a relative one, the state is in the home folder', async (t) => {
  for (const XDG_STATE_HOME of [undefined, '', 'here']) {
    const folder = new Folder(t, { XDG_STATE_HOME });
    folder.env.HOME = folder.state;
    await folder.jobs(['run', '--', 'true'], ['a']);
    assert.ok(fs.readdirSync(`${folder.state}/.local/state/eddy`).some((name) => name.endsWith('.db')));
    assert.deepEqual(fs.readdirSync(folder.path), []);
  }
});

test('with no state folder, a run has a temporary store and says so', async (t) => {
  for (const env of [{ XDG_STATE_HOME: '/dev/null/state' }, { XDG_STATE_HOME: undefined, HOME: undefined }]) {
    const folder = new Folder(t, env);
    folder.env.TMPDIR = folder.state;
    const { stdout, stderr } = await folder.jobs(['run', ...sh('echo "$1"; [ "$1" = 1 ]')], numbers(2), 1);
    assert.equal(stdout, '1\n2\n');
    assert.match(stderr, /temporary store and cannot be resumed/);
    assert.doesNotMatch(stderr, /eddy jobs/);
    assert.deepEqual([...fs.readdirSync(folder.state), ...fs.readdirSync(folder.path)], []);
  }
});

test('once add has made eddy-jobs.db, every subcommand uses it', async (t) => {
  const folder = new Folder(t);
  await folder.jobs(['run', '--', 'echo'], ['before']);
  await folder.jobs(['limit', '--queue', 'new', '--rate', '5']);
  assert.match((await folder.jobs(['add', '--queue', 'new'], ['a'])).stderr, /to queue new in \/.*\/eddy-jobs.db\n/);
  assert.equal((await folder.status()).limits.rate, 5);
  await folder.jobs(['run', '--', 'printf'], ['after']);
  await folder.refused(['results'], /eddy-jobs.db holds several queues.*new, printf-/);
});

test("runs expire, also those of a folder that sees no more", async (t) => {
  const left = new Folder(t);
  await left.jobs(['run', '--', 'true'], ['a']);
  const mark = `${left.state}/eddy/last-sweep`;
  const folder = new Folder(t, { XDG_STATE_HOME: left.state });
  const store = left.runsStore;
  for (const [days, kept] of [[13, true], [15, false]]) {
    for (const file of [store, mark]) fs.utimesSync(file, 0, Date.now() / 1000 - days * 86400);
    await folder.jobs(['run', '--', 'true'], ['a']);
    assert.equal(fs.existsSync(store), kept);
  }

  const earlier = `added_at = added_at - ${15 * 864e8}, ended_at = ended_at - ${15 * 864e8}`;
  await folder.shell(`sqlite3 ${left.runsStore} 'UPDATE queues SET ${earlier}'`);
  assert.match((await folder.jobs(['run', '--resume', '--', 'true'], ['a'])).stderr, /nothing to resume/);
});

test('an item that names the store or a side file is refused', async (t) => {
  const folder = new Folder(t);
  await folder.jobs(['add'], ['a']);
  fs.mkdirSync(`${folder.path}/sub`);
  fs.symlinkSync('eddy-jobs.db', `${folder.path}/link`);
  const names = ['eddy-jobs.db', './eddy-jobs.db-wal', 'sub/../eddy-jobs.db-shm', `${folder.path}/eddy-jobs.db`];
  for (const name of names) await folder.refused(['add'], /line 2 .* is a file of the job store/, ['a', name]);
  for (const name of [...names, 'link']) await folder.refused(['run', '--', 'rm'], /job store/, [name]);
  await folder.refused(['run', '--store', 'new.db', '--', 'rm'], /job store/, ['new.db']);
  await folder.jobs(['add'], ['sub/eddy-jobs.db', 'eddy-jobs.db.txt']);
  assert.deepEqual(await folder.counts(), [3, 0, 0, 0]);

  const other = new Folder(t);
  await other.jobs(['run', '--', 'true'], ['a']);
  await other.refused(['run', '--', 'rm'], /job store/, [other.runsStore]);
  await new Folder(t, { XDG_STATE_HOME: other.state }).refused(['run', '--', 'rm'], /eddy\/runs-\*/, [other.runsStore]);
});

test('a stream may not name the store that its own run has just made', async (t) => {
  for (const state of ['$PWD/new/state', '/dev/null/state']) {
    const folder = new Folder(t);
    const writer = 'echo first; until [ ! -e first ]; do sleep 0.02; done; find . -name "*.db"';
    const line = `export XDG_STATE_HOME=${state} TMPDIR=$PWD; touch first; (${writer}) | eddy jobs run -- rm`;
    const { status, stderr } = await folder.shell(line);
    assert.match(stderr, /line 2 .* is a file of the job store/);
    assert.equal(status, 2);
  }
});

test('a job that adds jobs writes to the store of its worker', async (t) => {
  const { url } = await startRedis(t);
  const spread = sh(`cd sub; [ "$1" = child ] || echo child | ${eddy} jobs add`);
  for (const [env, option] of [[{ EDDY_STORE: url }, []], [{ EDDY_STORE: 'no.db' }, ['--store', 'my.db']]]) {
    const folder = new Folder(t, env);
    fs.mkdirSync(`${folder.path}/sub`);
    await folder.jobs(['add', ...option], ['parent']);
    await folder.jobs(['work', '--drain', ...option, ...spread]);
    assert.deepEqual((await folder.results('--done', ...option)).map((job) => job.item), ['parent', 'child']);
    assert.deepEqual(fs.readdirSync(`${folder.path}/sub`), []);
  }
});

test("a run is still found after its job has made eddy-jobs.db", async (t) => {
  const folder = new Folder(t);
  const run = ['run', ...sh(`echo x | ${eddy} jobs add; echo $1 | tee -a ran; [ $1 = a ]`)];
  const { stderr } = await folder.jobs(run, ['a', 'b'], 1);
  assert.equal((await folder.shell(/failures: (.*)/.exec(stderr)[1])).stdout, 'b\n');
  await folder.jobs(resumed(run), ['a', 'b'], 1);
  assert.deepEqual(folder.lines('ran').sort(), ['a', 'b', 'b']);
});

test("a worker for a run's queue works that, and makes no file", async (t) => {
  const folder = new Folder(t);
  await folder.jobs(['run', '--', 'false'], ['a'], 1);
  await folder.jobs(['retry']);
  await folder.jobs(['work', '--drain', '--queue', (await folder.status()).queue, '--', 'echo']);
  assert.equal((await folder.jobs(['results'])).stdout, 'a\n');
  await folder.refused(['status', '--queue', 'mistyped'], /has no queue mistyped/);
});

test('the last run is still the last after the clock was set back', async (t) => {
  const folder = new Folder(t);
  await folder.jobs(['run', '--', 'echo'], ['earlier']);
  await folder.shell(`sqlite3 ${folder.runsStore} 'UPDATE queues SET added_at = added_at + 3600000000'`);
  await folder.jobs(['run', '--', 'printf'], ['later']);
  assert.equal((await folder.jobs(['results'])).stdout, 'later');
});

test('a temporary store that a killed run has left expires', async (t) => {
  const folder = new Folder(t, { XDG_STATE_HOME: '/dev/null/state' });
  folder.env.TMPDIR = folder.state;
  await folder.start(['run', ...sh('kill -9 $PPID')], ['a']).ended;
  for (const [days, left] of [[13, 1], [15, 0]]) {
    await folder.shell(`touch -d '${days} days ago' $TMPDIR/*/* $TMPDIR/*`);
    await folder.jobs(['run', '--', 'true'], ['a']);
    assert.equal(fs.readdirSync(folder.state).length, left);
  }
});
