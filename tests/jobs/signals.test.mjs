// `eddy jobs` when it is interrupted or killed, or its store goes away.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Folder, isRunning, lines, numbers, onEachStore, resumed, sh, startRedis, until } from './command.mjs';

const HELD = sh('echo $$ >> pids; until [ -e go ]; do sleep 0.05; done; echo "$1"');
const WITH_CHILD = sh('trap "" TERM; [ -e go ] || { sleep 600 & echo $! >> pids; wait; }; echo "$1"');

const started = (folder, count) => until(() => folder.lines('pids').length === count);
const allGone = (folder) => until(() => !folder.lines('pids').some(isRunning));

onEachStore((open) => {
  test('the first signal lets running jobs finish, and starts no more', async (t) => {
    const folder = await open(t);
    const run = folder.start(['run', '-j2', ...HELD], numbers(5));
    await started(folder, 2);
    run.kill('SIGINT');
    await until(() => run.stderr.includes('stopping'));
    folder.write('go', '');
    assert.equal((await run.ended).status, 130);
    assert.equal(run.stdout, '1\n2\n');
    assert.deepEqual(await folder.counts(), [3, 0, 2, 0]);
    assert.equal((await folder.jobs(['run', '--resume', ...HELD], numbers(5))).stdout, lines(numbers(5)));
    assert.equal(folder.lines('pids').length, 5);
  });

  test('a second signal hands jobs back, even those that ignore SIGTERM', async (t) => {
    const folder = await open(t);
    const run = folder.start(['run', '-j2', '--grace', '1h', ...WITH_CHILD], numbers(3));
    await started(folder, 2);
    run.kill('SIGTERM');
    await until(() => run.stderr.includes('stopping'));
    await sleep(50);
    assert.equal((await run.kill('SIGTERM')).status, 143);
    await allGone(folder);
    const results = await folder.results();
    assert.deepEqual(results.map((job) => [job.state, job.attempts]), Array(3).fill(['waiting', 0]));
  });

  test('jobs that outlast the grace are handed back', async (t) => {
    const folder = await open(t);
    await folder.jobs(['add'], ['a']);
    const worker = folder.start(['work', '--grace', '100ms', ...HELD]);
    await started(folder, 1);
    assert.equal((await worker.kill('SIGTERM')).status, 0);
    assert.deepEqual(await folder.counts(), [1, 0, 0, 0]);
  });

  test("a killed worker's commands do not run on, and their jobs run again", async (t) => {
    const folder = await open(t);
    const run = folder.start(['run', '-j3', ...WITH_CHILD], numbers(4));
    await started(folder, 3);
    await run.kill('SIGKILL');
    await allGone(folder);
    folder.write('go', '');
    assert.equal((await folder.jobs(['run', '--resume', ...WITH_CHILD], numbers(4))).stdout, lines(numbers(4)));
  });

  test('at -j 16, one kill reruns at most 64 jobs', async (t) => {
    const folder = await open(t);
    const items = numbers(800);
    const args = ['run', '-j16', ...sh('echo "$1" >> ran; echo "$1"; [ "$1" != 400 ] || ! mkdir once || kill -9 $PPID')];
    assert.equal((await folder.start(args, items).ended).signal, 'SIGKILL');
    assert.equal((await folder.jobs(resumed(args), items)).stdout, lines(items));
    assert.ok(folder.lines('ran').length <= items.length + 64, `${folder.lines('ran').length} ran`);
  });

  test('a job that kills its worker every time fails, and no other does', async (t) => {
    const folder = await open(t);
    const args = ['run', '-j4', ...sh('[ "$1" != 3 ] || kill -9 $PPID; sleep 0.05; echo "$1"')];
    await folder.jobs(['add'], numbers(6));
    for (let deaths = 0; (await folder.start(['work', '--drain', ...args.slice(1)]).ended).signal; deaths++) {
      assert.ok(deaths < 20);
    }
    assert.deepEqual((await folder.results('--failed')).map((job) => job.item), ['3']);
    assert.deepEqual(await folder.counts(), [0, 0, 5, 1]);
  });

  test('a job that is cancelled and at once retried does not run beside itself', async (t) => {
    const folder = await open(t);
    await folder.jobs(['add'], ['a']);
    folder.start(['work', '-j2', ...WITH_CHILD]);
    await started(folder, 1);
    await folder.shell('eddy jobs cancel 1 && eddy jobs retry 1');
    await started(folder, 2);
    assert.deepEqual(folder.lines('pids').map(isRunning), [false, true]);
  });

  test('cancelling from another process stops the whole process group', async (t) => {
    const folder = await open(t);
    await folder.jobs(['add'], ['a']);
    const worker = folder.start(['work', '--drain', ...WITH_CHILD]);
    await started(folder, 1);
    await folder.jobs(['cancel', '1']);
    await allGone(folder);
    assert.equal((await worker.ended).status, 0);
    assert.equal((await folder.results())[0].state, 'cancelled');
  });
});

test('jobs still finish if Ctrl-C has also ended the reader of the output', async (t) => {
  const folder = new Folder(t);
  const script = 'echo $$ >> pids; until [ -e go ]; do sleep 0.05; done; sleep $1; echo $1';
  const run = folder.start(['run', '-j2', ...sh(script)], ['0', '0.5']);
  await started(folder, 2);
  run.kill('SIGINT');
  await until(() => run.stderr.includes('stopping'));
  run.child.stdout.destroy();
  folder.write('go', '');
  assert.equal((await run.ended).status, 130);
  assert.deepEqual(await folder.counts(), [0, 0, 2, 0]);
});

test('SIGTERM while Redis is away ends the run, well before a call would give up', async (t) => {
  const { url, server } = await startRedis(t);
  const folder = new Folder(t, { EDDY_STORE: url });
  const run = folder.start(['run', '--grace', '200ms', ...HELD], ['a']);
  await started(folder, 1);
  await server.kill('SIGKILL');
  const late = sleep(25_000, { status: 'still running' }, { ref: false });
  assert.equal((await Promise.race([run.kill('SIGTERM'), late])).status, 2);
  assert.match(run.stderr, /unrecorded jobs will run again/);
  await allGone(folder);
});

test('a run rides out a restart of Redis', async (t) => {
  const storage = ['--dir', new Folder(t).path, '--appendfsync', 'always'];
  const { url, port, server } = await startRedis(t, ...storage);
  const folder = new Folder(t, { EDDY_STORE: url });
  const run = folder.start(['run', '-j2', '--lease', '5m', ...HELD], numbers(4));
  await started(folder, 2);
  await server.kill('SIGKILL');
  folder.write('go', '');
  await allGone(folder);
  await startRedis(t, ...storage, '--port', port);
  assert.equal((await run.ended).status, 0, run.stderr);
  assert.equal(run.stdout, lines(numbers(4)));
  assert.equal(folder.lines('pids').length, 4);
});

test('a claim that reaches Redis after the worker gave up on it strands no job', async (t) => {
  const { url, port } = await startRedis(t);
  let lateClaim;
  const proxy = net.createServer((client) => {
    const server = net.connect(port, '127.0.0.1').on('error', () => {});
    server.pipe(client).on('error', () => {}).on('close', () => server.destroy());
    client.on('data', (bytes) => {
      if (lateClaim || !bytes.includes('\r\nexchange\r\n')) return server.write(bytes);
      lateClaim = bytes;
      client.destroy();
    });
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  t.after(() => proxy.close());

  const folder = new Folder(t, { EDDY_STORE: url });
  await folder.jobs(['add'], ['first']);
  const store = `redis://127.0.0.1:${proxy.address().port}`;
  const worker = folder.start(['work', '--store', store, '--', 'touch']);
  await until(async () => (await folder.status()).done === 1);
  worker.child.kill('SIGSTOP');
  await folder.jobs(['add'], ['second']);
  await once(net.connect(port, '127.0.0.1').end(lateClaim).resume(), 'close');
  assert.deepEqual(await folder.counts(), [0, 1, 1, 0]);
  worker.child.kill('SIGCONT');
  await until(() => folder.has('second'));
});
