// Long-lived workers: --workers, which speaks JSON lines, and --handler, which is built on it.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Folder, isRunning, lines, numbers, onEachStore, until } from './command.mjs';

/** A worker on Node, which runs `body` for each request. */
const worker = (body) => [
  '--',
  process.execPath,
  '-e',
  `const fs = require('fs'), held = [];
   const note = (file, text) => fs.appendFileSync(file, text + '\\n');
   const answer = (id, fields) => console.log(JSON.stringify({ id, ...fields }));
   note('pids', process.pid);
   require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
     const request = JSON.parse(line), { id, item } = request;
     ${body}
   });`,
];

onEachStore((open) => {
  test('10,000 jobs are in flight in two processes, and may end in any order', async (t) => {
    const folder = await open(t);
    // A process that answered before the other was full would be given the other's last job.
    const body = `if (held.push(request) < 5000) return;
      note('full', id);
      const timer = setInterval(() => {
        if (fs.readFileSync('full', 'utf8').split('\\n').length < 3) return;
        clearInterval(timer);
        for (const { id, item } of held.reverse()) answer(id, { output: item + '\\n' });
      }, 10);`;
    const run = ['run', '-j', '10000', '--workers', '2', ...worker(body)];
    assert.equal((await folder.jobs(run, numbers(10_000))).stdout, lines(numbers(10_000)));
    assert.equal(folder.lines('pids').length, 2);
    assert.ok(!folder.lines('pids').some(isRunning));
  });

  test('a handler works the items of a run and of a queue', async (t) => {
    const folder = await open(t);
    folder.write('twice.js', 'export default async (item) => { console.log("noise"); return item + item; }');
    const { stdout, stderr } = await folder.jobs(['run', '--handler', 'twice.js'], ['a', 'é']);
    assert.deepEqual([stdout, stderr], ['aa\néé\n', 'noise\nnoise\n']);
    await folder.jobs(['add'], ['b']);
    await folder.jobs(['work', '--drain', '--handler', 'twice.js']);
    assert.equal((await folder.jobs(['results'])).stdout, 'bb\n');
  });
});

test('answers carry bytes, JSON, errors and logs', async (t) => {
  const folder = new Folder(t);
  const body = `answer(id, request.item_base64 ? { output_base64: request.item_base64 }
    : item === 'json' ? { output: { n: 0.1 }, error: null }
    : { error: 'no ' + request.attempt, log: 'details', retry: item === 'again' })`;
  const input = Buffer.from('\xff\njson\nagain\nnever\n', 'latin1');
  const run = ['run', '--workers', '1', '--retries', '1', '--backoff', '0', ...worker(body)];
  assert.equal((await folder.jobs(run, input, 1)).bytes.toString('latin1'), '\xff{"n":0.1}\n');
  const failures = (await folder.results('--failed')).map((job) => [job.error, job.log]);
  assert.deepEqual(failures, [['no 2', 'details'], ['no 1', 'details']]);
});

test('base64 may be in lines, but must be base64, and a log may be any value', async (t) => {
  const folder = new Folder(t);
  const body = `answer(id, { output_base64: item.replaceAll('|', '\\n'), log: { n: 1 } })`;
  const items = ['QQ==|', 'QUJD|RA==|', 'QQ=AQUJD', '====', 'QUJD----'];
  const { stdout } = await folder.jobs(['run', '--workers', '1', ...worker(body)], items, 1);
  assert.equal(stdout, 'AABCD');
  const failed = await folder.results('--failed');
  assert.deepEqual(failed.map((job) => job.item), items.slice(2));
  assert.ok(failed.every((job) => /not base64/.test(job.error) && job.log === '{"n":1}\n'));
});

test('a job that crashes its process fails, and costs the others nothing', async (t) => {
  const folder = new Folder(t);
  folder.write('crash.js', `module.exports = async (item) => {
    if (item === '20') process.exit(7);
    await require('timers/promises').setTimeout(20);
    return item;
  }`);
  const { stdout } = await folder.jobs(['run', '-j50', '--handler', 'crash.js'], numbers(100), 1);
  assert.equal(stdout, lines(numbers(100).filter((item) => item !== '20')));
  const results = await folder.results();
  assert.match(results[19].error, /exited with status 7, 3 times/);
  assert.ok(results.every((job) => job.attempts === 1));
});

test('a worker that exits after each answer fails no job', async (t) => {
  const folder = new Folder(t);
  const once = `read -r line; echo "$line"; sleep 0.05`;
  await folder.jobs(['run', '--workers', '8', '--rate', '100', '--', 'sh', '-c', once], numbers(60));
});

test('a broken worker stops the run, and leaves the jobs waiting', async (t) => {
  const folder = new Folder(t);
  const run = ['run', '--workers', '1'];
  await folder.refused([...run, ...worker('console.log("hello")')], /no answer.*hello/, numbers(9));
  assert.deepEqual(await folder.counts(), [9, 0, 0, 0]);
  await folder.refused([...run, ...worker('answer(id + 1)')], /which it was not given/, numbers(9));
  await folder.refused([...run, ...worker('answer(id, { result: 1 })')], /unknown field "result"/, numbers(9));
  await folder.refused([...run, '--', 'false'], /without having answered/, numbers(9));
  assert.deepEqual(await folder.counts(), [6, 0, 0, 3]);

  folder.write('syntax.js', 'export default (');
  folder.write('none.js', 'export const a = 1');
  await folder.refused(['run', '--handler', 'syntax.js'], /SyntaxError[^]*cannot load/, numbers(9));
  await folder.refused(['run', '--handler', 'none.js'], /must export a function/, numbers(9));
  assert.deepEqual(await folder.counts(), [9, 0, 0, 0]);
  await folder.refused(['run', '--handler', 'absent.js'], /cannot read the handler/, numbers(9));
});

test('an answer with an unknown or repeated field is refused, and an echo is not', async (t) => {
  const cases = [
    ['"output":"a","eror":"b"', /unknown field "eror"/],
    ['"error":"a","retries":false', /unknown field "retries"/],
    ['"output_base64":"QQ==","note":null', /unknown field "note"/],
    ['"output":"a","output":"b"', /duplicate object key.*output/],
    ['"output":"a","fatal":"no licence"', /no licence/],
  ];
  for (const [fields, message] of cases) {
    for (const ending of ['\\n', '']) {
      const folder = new Folder(t);
      await folder.jobs(['add'], ['a']);
      const script = `read -r job; printf '{"id":1,${fields}}${ending}'`;
      await folder.refused(['work', '--drain', '--workers', '1', '--', 'sh', '-c', script], message);
      assert.deepEqual(await folder.counts(), [1, 0, 0, 0]);
    }
  }
  const folder = new Folder(t);
  await folder.jobs(['add', '--unique'], Buffer.from('\xff\n', 'latin1'));
  await folder.jobs(['work', '--drain', '--workers', '1', ...worker('answer(id, { ...request, output: "a" })')]);
  assert.equal((await folder.results())[0].output, 'a');
});

test('a second answer for an id is refused, whenever it comes', async (t) => {
  const again = 'JSON.stringify({ id: held[0], output: "again" })';
  const moments = {
    'at once': `answer(id), console.log(${again})`,
    'once its slot is reused': `if (item === '5') console.log(${again}); answer(id)`,
    'on exit': `answer(id); if (item === '1') process.on('exit', () => console.log(${again}))`,
    'without a newline': `answer(id); if (item === '1') process.on('exit', () => fs.writeSync(1, ${again}))`,
  };
  for (const [moment, body] of Object.entries(moments)) {
    for (const jobs of ['-j1', '-j3']) {
      const run = ['run', jobs, '--workers', '1', ...worker(`held.push(id); ${body}`)];
      const { stdout, stderr } = await new Folder(t).jobs(run, numbers(5), 2);
      assert.match(stderr, /answered the id \d+ a second time/, moment);
      assert.equal(stdout, '');
    }
  }
});

test('a job and the request to cancel it may each be answered, but only once', async (t) => {
  for (const [answers, status] of [[2, 0], [3, 2]]) {
    const folder = new Folder(t);
    const body = `if (!request.cancel) return note('held', id);
      for (let i = 0; i < ${answers}; i++) answer(id, { error: 'cancelled' });`;
    await folder.jobs(['add'], ['a']);
    const working = folder.start(['work', '--drain', '-j2', '--workers', '1', ...worker(body)]);
    await until(() => folder.has('held'));
    await folder.jobs(['cancel', '1']);
    assert.equal((await working.ended).status, status, working.stderr);
  }
});

test('a worker with one job at a time is replaced when that times out', async (t) => {
  const folder = new Folder(t);
  const body = `while (item === 'hang'); answer(id, { output: item })`;
  const run = ['run', '--workers', '1', '--timeout', '3s', ...worker(body)];
  assert.equal((await folder.jobs(run, ['hang', 'next'], 1)).stdout, 'next');
  assert.equal(folder.lines('pids').length, 2);
});

test('a cancelled job that will not stop ends with its process, once the others have', async (t) => {
  const folder = new Folder(t);
  const body = `if (request.cancel) return note('asked', id);
    note('held', item);
    const timer = setInterval(() => {
      if (item === 'other' && fs.existsSync('go')) clearInterval(timer), answer(id, { output: item });
    }, 20);`;
  await folder.jobs(['add'], ['stubborn', 'other']);
  const working = folder.start(['work', '--drain', '-j2', '--workers', '1', ...worker(body)]);
  await until(() => folder.lines('held').length === 2);
  await folder.jobs(['cancel', '1']);
  await until(() => folder.has('asked'));
  await sleep(2200);
  folder.write('go', '');
  assert.equal((await working.ended).status, 0);
  assert.deepEqual((await folder.results()).map((job) => job.state), ['cancelled', 'done']);
  assert.deepEqual(folder.lines('held'), ['stubborn', 'other']);
});

test('workers end with the command, however that ends', async (t) => {
  for (const signal of ['SIGKILL', 'SIGTERM']) {
    const folder = new Folder(t);
    const run = folder.start(['run', '--workers', '2', '--grace', '0', ...worker('note("held", id); for (;;);')], numbers(2));
    await until(() => folder.lines('held').length === 2);
    await run.kill(signal);
    await until(() => !folder.lines('pids').some(isRunning));
    assert.deepEqual(await folder.counts(), [2, 0, 0, 0]);
  }
});

test("a handler's values, errors, bytes and signal", async (t) => {
  const folder = new Folder(t);
  folder.write('all #1.mjs', `setInterval(() => {}, 1000); if (process.argv[1].endsWith('.mjs')) throw 1;
  export async function work(item, job) {
    if (item === 'object') return { number: job.number, attempt: job.attempt };
    if (item === 'nothing') return;
    if (item === 'throw') throw new RangeError('too far');
    if (item !== 'slow') return job.bytes;
    await new Promise((resolve) => job.signal.addEventListener('abort', resolve));
    console.log(job.signal.reason.name);
  }`);
  const input = Buffer.from('object\nnothing\nthrow\nslow\n\xfe', 'latin1');
  const { bytes, stderr } = await folder.jobs(['run', '--timeout', '3s', '--handler', 'all #1.mjs'], input, 1);
  assert.equal(bytes.toString('latin1'), '{"number":1,"attempt":1}\n\xfe');
  assert.match(stderr, /AbortError/);
  const [thrown, slow] = await folder.results('--failed');
  assert.equal(thrown.error, 'too far');
  assert.match(thrown.log, /RangeError: too far\n +at work .*\.mjs:5/);
  assert.match(slow.error, /timed out/);
});
