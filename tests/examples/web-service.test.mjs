// THREADED: the web service, against curl and ws.
import assert from 'node:assert/strict';
import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import WebSocket from 'ws';
import { until } from './server.mjs';

const program = `${process.env.EDDY_BUILD}/examples/web-service`;
const options = { skip: !fs.existsSync(program) && 'libeddy-web or Jansson is missing' };
const CURL = ['-qsS', '--noproxy', '*'];

const outside = fs.mkdtempSync(`${os.tmpdir()}/eddy-web-service-`);
after(() => fs.rmSync(outside, { recursive: true }));
const folder = `${outside}/public`;
fs.mkdirSync(folder);
fs.writeFileSync(`${folder}/index.html`, '<h1>Home</h1>');
fs.writeFileSync(`${folder}/two words.txt`, 'some text');
fs.writeFileSync(`${outside}/private.txt`, 'not for the web');

async function serve(t, protocol) {
  const child = spawn(program, ['0', folder]);
  t.after(() => child.kill('SIGKILL'));
  const ended = Promise.all([once(child, 'exit'), text(child.stderr)]);
  const [line] = await once(createInterface({ input: child.stdout }), 'line');
  const [, url] = /^Serving (http:\/\/127\.0\.0\.1:\d+)\/$/.exec(line);

  async function curl(path, args = [], input = '') {
    const summary = ['-w', '%{stderr}%{http_code} %{http_version} %{content_type}'];
    const run = promisify(execFile)('curl', [...CURL, protocol, ...summary, ...args, url + path]);
    run.child.stdin.on('error', () => {}).end(input);
    const { stdout, stderr } = await run;
    const [status, version, type] = stderr.split(/;? /);
    assert.equal(version, protocol === '--http1.1' ? '1.1' : '2');
    return { status: Number(status), type, body: stdout };
  }

  /** Starts a curl that goes on, and waits until it has logged `sign`. */
  async function hold(path, args, sign) {
    const client = spawn('curl', [...CURL, protocol, '-Nv', ...args, url + path]);
    t.after(() => client.kill());
    const self = { stdin: client.stdin, stdout: '', stderr: '', closed: once(client, 'close') };
    for (const name of ['stdout', 'stderr']) client[name].on('data', (more) => (self[name] += more));
    await until(() => sign.test(self.stderr) || assert.equal(client.exitCode, null, self.stderr));
    return self;
  }

  async function openSocket() {
    const socket = new WebSocket(`${url.replace('http', 'ws')}/echo`);
    await once(socket, 'open');
    return socket;
  }

  async function stop() {
    child.kill('SIGTERM');
    assert.deepEqual(await ended, [[0, null], '']);
  }

  const post = (body) => curl('/events', ['--data-binary', '@-'], body);
  const listen = () => hold('/events', [], /^< content-type: text\/event-stream/im);
  return { url, curl, post, hold, listen, openSocket, stop };
}

const eventsOf = (stream) => stream.stdout.replace(/^:.*\n+/gm, '');

for (const protocol of ['--http1.1', '--http2-prior-knowledge']) {
  test(`users and files, with ${protocol}`, options, async (t) => {
    const { curl, stop } = await serve(t, protocol);
    for (const [path, name, greeting] of [
      ['/users/Ada?greeting=Hi', 'Ada', 'Hi'],
      ['/users/Zo%C3%AB%20%22Z%22+%2F?x=1&greeting=a+b%26%5C%0A', 'Zoë "Z"+/', 'a b&\\\n'],
      ['/users/Ada', 'Ada', 'Hello'],
      ['/users/Ada?greeting=', 'Ada', ''],
      ['/users/Ada?greeting=%FF%00', 'Ada', '\uFFFD\uFFFD'],
    ]) {
      const { status, type, body } = await curl(path);
      assert.deepEqual([status, type, JSON.parse(body)], [200, 'application/json', { name, greeting }]);
    }
    assert.deepEqual(await curl('/static/'), { status: 200, type: 'text/html', body: '<h1>Home</h1>' });
    assert.equal((await curl('/static/two%20words.txt', ['-r', '5-'])).body, 'text');
    for (const [path, status, ...args] of [
      ['/users/%FF', 400],
      ['/users/', 404],
      ['/users/Ada', 405, '-X', 'DELETE'],
      ['/static/missing', 404],
      ['/static/../private.txt', 400, '--path-as-is'],
    ])
      assert.equal((await curl(path, args)).status, status, path);
    await stop();
  });

  test(`an event reaches the streams of every loop, with ${protocol}`, options, async (t) => {
    const { post, listen, stop } = await serve(t, protocol);
    // Clients go to the loops in turn.
    const count = 2 * Math.min(os.availableParallelism(), 16);
    const streams = await Promise.all(Array.from({ length: count }, listen));
    assert.equal((await post('thé')).status, 204);
    assert.equal((await post(Buffer.from('thé', 'latin1'))).status, 400);
    assert.equal((await post('two\n\nevent: lines')).status, 204);
    await until(() => streams.every(({ stdout }) => stdout.includes('lines\n\n')));
    for (const stream of streams)
      assert.match(eventsOf(stream), /^data: thé\n\ndata: two\ndata: ?\ndata: event: lines\n\n$/);
    await stop();
  });

  test(`SIGTERM ends all that is open in good order, with ${protocol}`, options, async (t) => {
    const { hold, listen, openSocket, stop } = await serve(t, protocol);
    const [stream, socket] = await Promise.all([listen(), openSocket()]);
    const upload = ['-X', 'POST', '-T', '.', '-H', 'Expect: 100-continue', '--expect100-timeout', '99'];
    const request = await hold('/events', upload, /^< HTTP\/\S+ 100/m);
    const [stopped, closed] = [stop(), once(socket, 'close')];
    assert.equal((await closed)[0], 1001);
    assert.deepEqual(await stream.closed, [0, null]);
    request.stdin.end('the last word');
    assert.deepEqual(await request.closed, [0, null]);
    assert.match(request.stderr, /^< HTTP\/\S+ 204/m);
    await stopped;
  });
}

test('the WebSocket returns each message', options, async (t) => {
  const { openSocket, stop } = await serve(t, '--http1.1');
  const socket = await openSocket();
  for (const message of ['thé', '', Buffer.alloc(100_000, 0xff)]) {
    socket.send(message);
    assert.deepEqual(await once(socket, 'message'), [Buffer.from(message), Buffer.isBuffer(message)]);
  }
  socket.close(1000);
  assert.equal((await once(socket, 'close'))[0], 1000);
  await stop();
});

test('what it cannot do is refused, with the reason', options, async (t) => {
  const { url, stop } = await serve(t, '--http1.1');
  for (const [args, status, message] of [
    [['0'], 2, /^usage/],
    [['eighty', folder], 2, /^usage/],
    [['65536', folder], 2, /^usage/],
    [['', folder], 2, /^usage/],
    [['0', `${folder}/missing`], 1, /missing: No such file/],
    [['0', `${folder}/index.html`], 1, /index.html: Not a directory/],
    [[new URL(url).port, folder], 1, /EADDRINUSE/],
  ]) {
    const result = spawnSync(program, args, { encoding: 'utf8', timeout: 60_000 });
    assert.equal(result.status, status, args.join(' '));
    assert.match(result.stderr, message);
  }
  await stop();
});

test('it is under 120 lines', () => {
  const source = fs.readFileSync(new URL('../../examples/web-service.c', import.meta.url), 'utf8');
  assert.ok(source.split('\n').length < 120);
});
