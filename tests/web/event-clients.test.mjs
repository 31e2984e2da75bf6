// Server-sent events, as curl, Node and Chromium see them. events_program.c is the server.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { until } from '../examples/server.mjs';
import { CHROMIUM, chromiumFlags } from '../js/chromium.mjs';
import { run } from '../js/harness.mjs';

const MEGABYTE = 1 << 20;

const built = (name) => path.resolve(process.env.EDDY_BUILD ?? 'build', 'tests', name);
const AUTHORITY = built('certificates/authority.crt');

async function startServer(t, scheme = 'http') {
  const child = spawn(built('web-events-program'), scheme === 'https' ? ['tls'] : []);
  t.after(() => child.kill('SIGKILL'));
  const outcome = Promise.all([once(child, 'exit'), text(child.stderr)]);
  const url = `${scheme}://${String(await once(child.stdout, 'data')).trim()}`;
  async function ask(method, target, body) {
    const options = { method, ca: readFileSync(AUTHORITY), agent: false };
    const request = { http, https }[scheme].request(url + target, options).end(body);
    return text((await once(request, 'response'))[0]);
  }
  return {
    url,
    post: (body) => ask('POST', '/events', body),
    open: async () => Number(await ask('GET', '/open')),
    async stop(body) {
      await ask('POST', '/stop', body);
      assert.deepEqual(await outcome, [[0, null], '']);
    },
  };
}

/** Starts curl, and returns once it has the head. */
async function follow(t, flags, url) {
  const child = spawn('curl', [...flags, '--no-buffer', '--verbose', url]);
  t.after(() => child.kill('SIGKILL'));
  const client = { child, log: '', body: '', closed: once(child, 'close') };
  child.stderr.on('data', (bytes) => (client.log += bytes));
  child.stdout.setEncoding('utf8').on('data', (part) => (client.body += part));
  await until(() => /^< \r$/m.test(client.log) || child.exitCode !== null);
  return client;
}

for (const [scheme, version] of [
  ['http', '--http1.1'],
  ['http', '--http2-prior-knowledge'],
  ['https', '--http1.1'],
  ['https', '--http2'],
]) {
  const flags = ['--silent', '--noproxy', '*', '--cacert', AUTHORITY, version];

  test(`over ${scheme}, curl ${version} gets the head at once, each event, and a clean end`, async (t) => {
    const server = await startServer(t, scheme);
    const client = await follow(t, flags, `${server.url}/events`);
    assert.match(client.log, /^< content-type: text\/event-stream\r$/im);
    assert.match(client.log, /^< cache-control: no-cache, no-transform\r$/im);
    assert.match(client.log, /^< x-accel-buffering: no\r$/im);
    await server.post('one\ntwo');
    await until(() => client.body.includes('two\n\n'));
    // As an event, this is seven times its size.
    await server.post('\n'.repeat(MEGABYTE));
    await server.post('\n'.repeat(MEGABYTE));
    await server.stop('bye');
    assert.deepEqual(await client.closed, [0, null]);
    const lines = `${'data: \n'.repeat(MEGABYTE + 1)}\n`;
    assert.ok(client.body.replace(/^:\n\n/gm, '') === `data: one\ndata: two\n\n${lines}${lines}data: bye\n\n`);
  });

  test(`over ${scheme}, curl ${version} gets heartbeats, and its leaving ends the handler`, async (t) => {
    const server = await startServer(t, scheme);
    const [leaving, staying] = await Promise.all([1, 2].map(() => follow(t, flags, `${server.url}/beats`)));
    await until(() => leaving.body.startsWith(':\n\n:\n\n'));
    assert.equal(await server.open(), 2);
    leaving.child.kill('SIGKILL');
    await until(async () => (await server.open()) === 1);
    await server.stop();
    assert.deepEqual(await staying.closed, [0, null]);
  });

  test(`over ${scheme}, curl ${version} --head ends at once`, async (t) => {
    const server = await startServer(t, scheme);
    const { status, stdout } = await run('curl', [...flags, '--head', `${server.url}/events`]);
    assert.equal(status, 0);
    assert.match(stdout, /text\/event-stream/);
    assert.equal(await server.open(), 0);
    await server.stop();
  });
}

test('a stalled HTTP/2 stream is dropped, and its neighbour is not', async (t) => {
  const server = await startServer(t);
  const session = http2.connect(server.url);
  t.after(() => session.destroy());
  const [stalled, healthy] = [1, 2].map(() => session.request({ ':path': '/events' }));
  await Promise.all([once(stalled, 'response'), once(healthy, 'response')]);
  stalled.on('error', () => {});
  let events = 0;
  healthy.on('data', (bytes) => (events += bytes.includes('!')));
  for (let sent = 1; (await server.open()) === 2; sent++) {
    assert.ok(sent < 20);
    await server.post('!'.padStart(MEGABYTE));
    await until(() => events === sent);
  }
  await Promise.all([server.stop('!'), once(healthy, 'end')]);
  assert.equal(healthy.rstCode ?? 0, 0);
});

const SAMPLES = ['plain', '', ' space', '  ', '\n', '\r', '\r\n', '\n\r', 'a\r\nb\rc\nd\n', ':colon'];
SAMPLES.push('x\n\nevent: forged\nid: 9\ndata: y', '\u2028é😀\0', 'a\ufeff', 'long '.repeat(600));

/** Runs in the browser, and broadcasts what it saw. */
async function browse(samples) {
  const next = (source, type) => new Promise((done) => source.addEventListener(type, done, { once: true }));
  const post = (body) => fetch('/events', { method: 'POST', body });
  const relay = new globalThis.EventSource('/events');
  await next(relay, 'open');
  const seen = [];
  for (const sample of samples) seen.push((await Promise.all([next(relay, 'message'), post(sample)]))[0]);
  const fields = new globalThis.EventSource('/fields');
  seen.push(await next(fields, ' a: b'), await next(fields, ' a: b'));
  fields.close();
  await post(`report ${JSON.stringify(seen.map(({ data, lastEventId }) => [data, lastEventId]))}`);
}

test("Chromium's EventSource gets the data as it was sent", async (t) => {
  const server = await startServer(t);
  const client = await follow(t, ['--silent', '--noproxy', '*'], `${server.url}/events`);
  const script = encodeURIComponent(`(${browse})(${JSON.stringify(SAMPLES)})`);
  const browser = spawn(CHROMIUM, [...chromiumFlags(), `${server.url}/?${script}`], {
    stdio: 'ignore',
    detached: true,
  });
  const exited = once(browser, 'exit');
  t.after(async () => {
    process.kill(-browser.pid, 'SIGKILL');
    await exited;
  });
  const report = () => client.body.match(/^data: report ([^\n]*)\n/m)?.[1];
  await until(() => report() || browser.exitCode !== null);
  assert.deepEqual(JSON.parse(report()), [
    ...SAMPLES.map((sample) => [sample.replace(/\r\n?/g, '\n'), '']),
    ['', 'id: é'],
    ['id: é', 'id: é'],
  ]);
  await server.stop();
});
