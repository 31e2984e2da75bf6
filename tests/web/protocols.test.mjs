// The same handlers over HTTP/1.1 and HTTP/2, with real clients. server_program.c explains the paths.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { constants } from 'node:http2';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { CHROMIUM, chromiumFlags } from '../js/chromium.mjs';
import { askHttp1, askHttp2, AUTHORITY, filler, startServer } from './server.mjs';

const CHUNKED = { 'transfer-encoding': 'chunked' };

function run(program, args, input) {
  const running = promisify(execFile)(program, args, { encoding: 'latin1', maxBuffer: 1 << 26 });
  running.child.stdin.on('error', () => {}).end(input);
  return running.then(({ stdout }) => stdout);
}

/** Runs `body` with each protocol, plain and over TLS. Each request must finish exactly once. */
function everywhere(name, options, body) {
  for (const version of [1, 2])
    for (const tls of [false, true])
      test(`${name} (HTTP/${version}${tls ? ', TLS' : ''})`, async (t) => {
        const server = await startServer(t, { ...options, tls });
        const session = version === 2 && server.session();
        let asked = 0;
        async function ask(path, settings) {
          const index = asked++;
          const got = await (session ? askHttp2(session, path, settings) : askHttp1(server, path, settings));
          const line = await server.log.until(() => server.lines('finish')[index]);
          return { ...got, outcome: line.split(' ').slice(2).join(' ') };
        }
        const failures = (await body(ask, server, version)) ?? [];
        await server.end();
        assert.equal(server.lines('finish').length, asked);
        assert.deepEqual(
          server.lines('failure'),
          failures.map((code) => `failure ${code}`),
        );
      });
}

function expect(got, expected) {
  const seen = { ...got, ...got.headers, text: got.body?.toString() };
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, seen[key]])), expected);
}

everywhere('a handler sees the head', {}, async (ask, server) => {
  const { body } = await ask('/tell?a=b?', { headers: { cookie: ['a=1', 'b=2'], 'x-one': '1' } });
  const lines = body.toString().toLowerCase().split('\n');
  assert.deepEqual(lines.filter((line) => !line.startsWith('connection')).sort(), [
    '',
    'cookie: a=1; b=2',
    'get /tell a=b? 0',
    `host: 127.0.0.1:${server.port}`,
    'x-one: 1',
  ]);
  assert.match((await ask('/tell', { body: 'abc' })).body.toString(), /^POST \/tell {2}3\n/);
  assert.match((await ask('/tell', { body: 'abc', headers: CHUNKED })).body.toString(), /^POST \/tell {2}-1\n/);
});

everywhere('responses have a body only where they may', {}, async (ask) => {
  const type = 'text/plain; charset=utf-8';
  const got = await ask('/hop/header=3/respond=5');
  expect(got, { status: 200, text: 'abcde', 'content-length': '5', 'content-type': type, outcome: '200 5 whole' });
  assert.ok(Date.parse(got.headers.date) > 0 && got.headers.filler.length === 3);
  expect(await ask('/respond=0'), { text: '', 'content-length': '0', 'content-type': undefined, whole: true });
  expect(await ask('/begin=0'), { text: '', 'content-length': '0', outcome: '200 0 whole' });
  for (const path of ['/respond=5', '/begin=5/write=5', '/begin=5'])
    expect(await ask(path, { method: 'HEAD' }), { text: '', 'content-length': '5', outcome: '200 0 whole' });
  for (const status of [204, 304])
    for (const path of ['/respond=5', '/begin/write=5/trailer', '/relay=5']) {
      const got = await ask(path, { headers: { 'x-status': status } });
      expect(got, { status, text: '', 'content-length': undefined, whole: true, outcome: `${status} 0 whole` });
    }
});

everywhere('trailers go both ways', {}, async (ask) => {
  for (const body of ['abc', ''])
    expect(await ask('/echo', { body, headers: CHUNKED, trailers: { sum: '6' } }), { text: body, trailers: { sum: '6' } });
  expect(await ask('/begin/trailer'), { text: '', trailers: { sum: '1' }, whole: true });
  expect(await ask('/begin=1/write=1/trailer'), { text: 'a', trailers: {}, whole: true });
});

everywhere('a body is asked for only if it is wanted', { max_body_size: 10 }, async (ask) => {
  const waiting = (body) => ({ body, headers: { expect: '100-continue', 'content-length': body.length } });
  expect(await ask('/echo', waiting('abc')), { continued: true, text: 'abc' });
  expect(await ask('/read/respond=1', waiting('abc')), { continued: true, text: 'a' });
  expect(await ask('/respond=1', waiting('abc')), { continued: false, text: 'a', outcome: '200 1 whole' });
  expect(await ask('/read', waiting('0123456789a')), { continued: false, status: 413 });
});

everywhere('what is too large is refused', { max_body_size: 10, max_head_size: 500 }, async (ask) => {
  expect(await ask('/read/respond=0', { body: '0123456789' }), { status: 200 });
  for (const headers of [{}, CHUNKED])
    expect(await ask('/read', { body: '0123456789a', headers }), { status: 413, outcome: '413 17 whole' });
  const large = { a: 'a'.repeat(500) };
  expect(await ask('/tell', { headers: large }), { status: 431, whole: true, outcome: '431 31 whole' });
  expect(await ask('/tell', { headers: large, method: 'HEAD' }), { status: 431, whole: true });
  expect(await ask('/read', { body: 'a', headers: CHUNKED, trailers: large }), { status: 431 });
  expect(await ask('/respond=1'), { status: 200 });
});

everywhere('large bodies arrive whole', {}, async (ask) => {
  const body = randomBytes(5_000_000);
  assert.ok((await ask('/echo', { body })).body.equals(body));
  expect(await ask('/read/respond=0', { body: filler(1 << 20) }), { status: 200 });
  for (const path of ['/respond=3000000', '/begin=3000000/write=3000000', '/begin/write=3000000', '/relay=3000000']) {
    const got = await ask(path);
    assert.ok(got.whole && got.body.equals(filler(3_000_000)));
    assert.equal(got.outcome, '200 3000000 whole');
  }
});

everywhere('a failed handler never looks successful', {}, async (ask) => {
  const failed = { status: 500, filler: undefined, text: 'Internal Server Error', outcome: '500 21 whole' };
  expect(await ask('/header=1/fail'), failed);
  expect(await ask('/header=1'), failed);
  expect(await ask('/upgrade'), failed);
  for (const path of ['/begin/write=200000/fail', '/begin=2/write=1', '/begin=2/write=3', '/begin/fail']) {
    const got = await ask(path);
    assert.ok(!got.whole, path);
    assert.match(got.outcome, /^200 \d+ cut$/);
  }
  expect(await ask('/respond=1/fail'), { text: 'a', outcome: '200 1 whole' });
  return ['ENOENT', 'ENODATA', 'EINVAL', 'ENOENT', 'ENODATA', 'EMSGSIZE', 'ENOENT', 'ENOENT'];
});

everywhere('a response may come before the whole request', { max_body_size: 10 }, async (ask) => {
  const unended = { body: null, headers: { 'content-length': 100 } };
  expect(await ask('/respond=2', unended), { text: 'ab', whole: true, outcome: '200 2 whole' });
  expect(await ask('/begin/write=2', unended), { text: 'ab', whole: true, outcome: '200 2 whole' });
});

everywhere('a body that does not come gets 408', { transfer_timeout: 500 }, async (ask) => {
  expect(await ask('/read', { body: null }), { status: 408, outcome: '408 15 whole' });
});

for (const path of ['/respond=2/gate', '/begin=2/write=2/gate'])
  test(`a whole response does not wait for its handler: ${path}`, async (t) => {
    const server = await startServer(t);
    const session = server.session();
    expect(await askHttp1(server, `${path}?1`), { text: 'ab', whole: true });
    expect(await askHttp2(session, `${path}?2`), { text: 'ab', whole: true });
    await once(session.destroy() ?? session, 'close');
    await askHttp1(server, '/open/respond=0');
    for (const target of [`${path}?1`, `${path}?2`]) {
      assert.equal(await server.said(`return ${target}`), '0');
      assert.equal(await server.said(`finish ${target}`), '200 2 whole');
    }
  });

test('"Connection: close" ends an HTTP/2 connection too, after its other requests', async (t) => {
  const server = await startServer(t);
  const session = server.session();
  const [other, closed] = [askHttp2(session, '/gate/respond=1'), once(session, 'close')];
  expect(await askHttp2(session, '/close/respond=1'), { text: 'a' });
  await askHttp1(server, '/open/respond=0');
  expect(await other, { text: 'a' });
  await closed;
});

for (const tls of [false, true]) {
  const where = tls ? 'by ALPN' : 'by prior knowledge';
  const curl = ['-sS', '--noproxy', '*', '--cacert', AUTHORITY, tls ? '--http2' : '--http2-prior-knowledge'];

  test(`curl, ${where}`, async (t) => {
    const { url } = await startServer(t, { tls });
    const ask = (path, input) =>
      run('curl', [...curl, '-w', ' %{http_version} %{http_code}', ...(input ? ['-T', '-'] : []), url + path], input);
    assert.equal(await ask('/respond=3'), 'abc 2 200');
    assert.ok((await ask('/echo', filler(3_000_000))) === `${filler(3_000_000)} 2 200`);
    assert.equal(await ask('/read', filler(5_000_000)), 'Payload Too Large 2 413');
    assert.equal(await ask('/respond=3', filler(5_000_000)), 'abc 2 200');
    await assert.rejects(ask('/begin/write=1/fail'), /INTERNAL_ERROR/);
  });

  test(`nghttp and h2load, ${where}`, async (t) => {
    const { url } = await startServer(t, { tls });
    assert.ok((await run('nghttp', ['-w', '10', `${url}/respond=100000`])) === filler(100_000).toString());
    assert.match(await run('nghttp', ['-nv', '--continuation', `${url}/tell`]), /:status: 431/);
    assert.match(await run('nghttp', ['-nv', `${url}/header=70000/respond=1`]), /:status: 200/);
    assert.match(await run('h2load', ['-n2000', '-c4', '-m100', `${url}/respond=5`]), /2000 succeeded/);
    assert.match(await run('h2load', ['-n100', '-m50', '-W16', `${url}/respond=200000`]), /100 succeeded/);
  });

  test(`http1_only, ${where}`, async (t) => {
    const { url } = await startServer(t, { tls, http1_only: true });
    const asking = run('curl', [...curl, '-w', ' %{http_version}', `${url}/respond=1`]);
    if (tls) assert.equal(await asking, 'a 1.1');
    else await assert.rejects(asking);
  });

  test(`a stop loses no request, ${where}`, async (t) => {
    const server = await startServer(t, { tls });
    const session = server.session();
    expect(await askHttp2(session, '/stopping'), { text: 'no' });
    const waiting = [askHttp2(session, '/mark/stop/stopping?2'), askHttp1(server, '/mark/stop/stopping?1')];
    await server.log.until(() => server.lines('mark').length === 2);
    let going = true;
    let answered = 0;
    session.on('goaway', () => (going = false));
    const keepAsking = async () => {
      while (going) {
        const got = await askHttp2(session, '/respond=20000');
        // Node itself refuses a request that it has not sent by the time of the GOAWAY.
        if (going || got.code !== constants.NGHTTP2_REFUSED_STREAM) expect(got, { whole: true, status: 200 });
        if (got.whole) answered++;
      }
    };
    await Promise.all([...Array.from({ length: 10 }, keepAsking), server.said('finish /respond').then(server.stop)]);
    for (const got of await Promise.all(waiting)) expect(got, { text: 'yes' });
    await server.exited();
    assert.equal(server.lines('return /respond').length, answered);
  });
}

test('Chromium speaks HTTP/2', async (t) => {
  const { url } = await startServer(t, { tls: true });
  const flags = [...chromiumFlags(), '--ignore-certificate-errors', '--dump-dom'];
  assert.match(await run(CHROMIUM, [...flags, `${url}/version`]), /by 2/);
});
