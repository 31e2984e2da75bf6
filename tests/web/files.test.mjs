// Static files: paths, types, conditions and ranges, as curl sees them and as nginx answers.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { freePort, until } from '../examples/server.mjs';
import { curl, folder, log, plain, put, routed, secure, top } from './files.mjs';

const [EARLIER, THEN, LATER] = [36, 37, 38].map((second) => `Sun, 06 Nov 1994 08:49:${second} GMT`);
const large = randomBytes(3_000_001);
for (const [name, contents] of Object.entries({
  'ten.txt': '0123456789',
  'empty.txt': '',
  'large.bin': large,
  'index.html': 'top',
  'sub/index.html': 'sub',
  'sub/start.txt': 'start',
  'no-index/a.txt': 'a',
  'odd/index.html/a.txt': 'a',
  'ü ?%+.txt': 'encoded',
  'private/key.txt': 'secret',
  '.env': 'secret',
  '.git/config': 'secret',
  '../outside.txt': 'secret',
}))
  utimesSync(put(name, contents), new Date(THEN), new Date(THEN));

const statusOf = async (...request) => (await curl(...request)).status;

test('sends a file with its headers, and only those for HEAD', async () => {
  const { date, etag, ...rest } = await curl(plain, '/ten.txt?query');
  assert.ok(date);
  assert.match(etag, /^"\w+"$/);
  assert.deepEqual(rest, {
    status: 200,
    'accept-ranges': 'bytes',
    'cache-control': 'no-cache',
    'content-length': '10',
    'content-type': 'text/plain; charset=utf-8',
    'last-modified': THEN,
    'x-content-type-options': 'nosniff',
    body: '0123456789',
  });
  for (const path of ['/ten.txt', '/large.bin']) {
    const [get, head] = [await curl(plain, path), await curl(plain, path, ['Range: bytes=0-0'], ['-I'])];
    assert.deepEqual({ ...head, date }, { ...get, date, body: '' });
  }
  assert.equal((await curl(plain, `/${encodeURIComponent('ü ?%+.txt')}`)).body, 'encoded');
});

test('knows types by their extension', async () => {
  for (const [name, type] of Object.entries({
    'a.7z': 'application/x-7z-compressed',
    'a.HTML': 'text/html; charset=utf-8',
    'a.min.mjs': 'text/javascript; charset=utf-8',
    'a.wasm': 'application/wasm',
    'a.zst': 'application/zstd',
    'a.html/b': 'application/octet-stream',
    html: 'application/octet-stream',
  })) {
    put(`types/${name}`, 'x');
    assert.equal((await curl(plain, `/types/${name}`))['content-type'], type);
  }
  assert.equal((await curl(routed, '/download/ten.txt'))['content-type'], 'application/x-download');
});

test('sends a large file and its ranges, by every way', async () => {
  const ways = [[plain], [routed, '/custom'], [secure, '', '--http1.1'], [secure, '', '--http2']];
  for (const [origin, prefix = '', ...options] of ways) {
    const get = async (...headers) => (await curl(origin, `${prefix}/large.bin`, headers, options)).body;
    assert.ok((await get()) === large.toString('latin1'));
    assert.ok((await get('Range: bytes=5-2000000')) === large.toString('latin1', 5, 2_000_001));
  }
});

test('refuses other methods', async () => {
  for (const method of ['POST', 'PUT', 'DELETE', 'OPTIONS']) {
    const { status, allow } = await curl(plain, '/ten.txt', [], ['-X', method]);
    assert.deepEqual([status, allow], [405, 'GET, HEAD']);
  }
});

test('serves index files after a redirect to the slash, and lists nothing', async () => {
  for (const [origin, target, location, body] of [
    [plain, '/sub?a=%20', '/sub/?a=%20', 'sub'],
    [routed, '/static', '/static/', 'top'],
    [routed, '/static/s%75b', '/static/s%75b/', 'sub'],
    [routed, '/custom/sub', '/custom/sub/', 'start'],
  ]) {
    const moved = await curl(origin, target);
    assert.deepEqual([moved.status, moved.location], [301, location]);
    assert.equal((await curl(origin, location)).body, body);
  }
  for (const path of ['/no-index', '/no-index/', '/odd/', '/ten.txt/', '/none/'])
    assert.equal(await statusOf(plain, path), 404, path);
  assert.equal(await statusOf(routed, '/bare/sub/'), 404);
});

test('never redirects to another site', async () => {
  put('\\example.test/index.html', 'x');
  for (const [origin, target] of [
    [plain, '//sub'],
    [plain, '//example.test/../sub'],
    [plain, '/\\example.test'],
    [routed, '/\\example.test/docs/sub'],
  ])
    assert.equal((await curl(origin, target)).location, undefined, target);
  assert.equal((await curl(plain, 'http://example.test/sub')).location, '/sub/');
});

test('serves nothing that is outside, hidden, guarded or no regular file', async () => {
  const links = { out: '../outside.txt', up: '..', env: '.env', git: '.git', zero: '/dev/zero', in: 'ten.txt' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name));
  execFileSync('mkfifo', [join(folder, 'fifo')]);
  const hidden = ['.env', '%2eenv', '.git/config', 'env', 'git/config'];
  const outside = ['out', 'up/outside.txt', 'zero', 'fifo', '%252e%252e/outside.txt'];
  const disguised = ['private%2Fkey.txt', 'private%2fkey.txt', 'private\\key.txt', 'private%5Ckey.txt'];
  for (const path of [...hidden, ...outside, ...disguised, 'x'.repeat(5000)])
    assert.equal(await statusOf(routed, `/static/${path}`), 404, path);
  const malformed = ['..%2foutside.txt', '../outside.txt', '%2e%2E/outside.txt', '%c0%ae%c0%ae/outside.txt', 'ten.txt%00'];
  for (const path of [...malformed, '/private/key.txt', './private/key.txt', 'sub/../private/key.txt']) {
    assert.equal(await statusOf(routed, `/static/${path}`), 400, path);
    assert.equal(await statusOf(plain, `/${path}`), 400, path);
  }
  assert.equal(await statusOf(routed, '/static/%70rivate/key.txt'), 401);
  assert.equal((await curl(routed, '/static/in')).body, '0123456789');
  assert.equal((await curl(routed, '/custom/.env')).body, 'secret');
  assert.equal(await statusOf(routed, '/custom/out'), 404);
});

test('sets Cache-Control as told', async () => {
  assert.equal((await curl(routed, '/custom/ten.txt'))['cache-control'], 'max-age=60');
  assert.equal((await curl(routed, '/bare/ten.txt'))['cache-control'], undefined);
});

// TAG stands for the server's own ETag.
const LIKE_NGINX = [
  [200],
  [304, 'If-None-Match: TAG'],
  [304, 'If-None-Match: "a,b", W/TAG'],
  [304, 'If-None-Match: *'],
  [200, 'If-None-Match: "other"', `If-Modified-Since: ${THEN}`],
  [304, `If-Modified-Since: ${THEN}`],
  [304, `If-Modified-Since: ${LATER}`],
  [200, `If-Modified-Since: ${EARLIER}`],
  [304, 'If-Modified-Since: Sun Nov  6 08:49:37 1994'],
  [304, 'If-Modified-Since: Sunday, 06-Nov-94 08:49:37 GMT'],
  [200, 'If-Modified-Since: Sun, 31 Nov 1994 08:49:37 GMT'],
  [200, 'If-Match: "other", TAG'],
  [200, 'If-Match: *'],
  [412, 'If-Match: W/TAG'],
  [412, 'If-Match: "other"', 'If-None-Match: TAG'],
  [200, `If-Unmodified-Since: ${THEN}`],
  [412, `If-Unmodified-Since: ${EARLIER}`],
  [304, 'If-None-Match: TAG', 'Range: bytes=9999999-'],
  ...['0-0', '2-5', '7-', '-3', '5-9999999', '1-2,9999999-', '0-1, 4-5', '8-,0-0'].map((range) => [
    206,
    `Range: bytes=${range}`,
  ]),
  [206, 'Range: bytes=-9999999'],
  ...['9999999-', '-0', '5-2', 'a-b', '1', '99999999999999999999-'].map((range) => [416, `Range: bytes=${range}`]),
  [200, 'Range: bytes=0-,0-'],
  [200, 'Range: lines=0-1'],
  [206, 'Range: bytes=1-2', 'If-Range: TAG'],
  [206, 'Range: bytes=1-2', `If-Range: ${THEN}`],
  [200, 'Range: bytes=1-2', 'If-Range: W/TAG'],
  [200, 'Range: bytes=1-2', `If-Range: ${LATER}`],
  [200, 'Range: bytes=9999999-', 'If-Range: "other"'],
];

// Here nginx departs from RFC 9110, or the RFC leaves a choice.
const UNLIKE_NGINX = [
  [304, 'If-None-Match: TAG', `If-Modified-Since: ${EARLIER}`],
  [200, 'If-Match: TAG', `If-Unmodified-Since: ${EARLIER}`],
  [200, 'If-Unmodified-Since: no date'],
  [416, 'Range: bytes='],
  [304, 'If-None-Match: TAG', 'If-None-Match: "other"'],
  [200, `If-Modified-Since: ${THEN}`, `If-Modified-Since: ${THEN}`],
  [206, 'Range: bytes=1-99999999999999999999'],
  [200, `Range: bytes=${Array(17).fill('0-0')}`],
];

async function startNginx(t) {
  const port = await freePort();
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path t;`);
  writeFileSync(
    join(top, 'nginx.conf'),
    `daemon off; master_process off; pid pid; events {}
     http { access_log off; ${temporary.join(' ')} if_modified_since before; charset utf-8;
            types { text/plain txt; } default_type application/octet-stream;
            server { listen 127.0.0.1:${port}; root current; } }`,
  );
  const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = spawn('nginx', ['-p', top, '-c', 'nginx.conf', '-e', 'stderr'], { env, stdio: 'ignore' });
  t.after(() => nginx.kill('SIGKILL'));
  await until(() => existsSync(join(top, 'pid')) && readFileSync(join(top, 'pid')).length > 0);
  return `http://127.0.0.1:${port}`;
}

async function ask(origin, path, etag, headers) {
  const answer = await curl(origin, path, headers.map((header) => header.replace('TAG', etag)));
  const [type, boundary] = (answer['content-type'] ?? '').split('; boundary=');
  const body = boundary ? answer.body.replaceAll(boundary, 'BOUNDARY') : answer.body;
  const { status, 'content-range': range } = answer;
  return { status, range, ...(status < 400 && { type, body }) };
}

test('answers conditions and ranges as nginx does', async (t) => {
  const nginx = await startNginx(t);
  put('medium.bin', large.subarray(0, 200_000));
  utimesSync(join(folder, 'medium.bin'), new Date(THEN), new Date(THEN));
  for (const path of ['/ten.txt', '/medium.bin']) {
    const [ours, theirs] = [await curl(plain, path), await curl(nginx, path)];
    for (const [status, ...headers] of LIKE_NGINX) {
      const [got, expected] = await Promise.all([
        ask(plain, path, ours.etag, headers),
        ask(nginx, path, theirs.etag, headers),
      ]);
      assert.equal(got.status, status, `${headers}`);
      assert.deepEqual(got, expected, `${path} ${headers}`);
    }
  }
  const empty = ['/empty.txt', '', ['Range: bytes=0-']];
  assert.deepEqual(await ask(plain, ...empty), await ask(nginx, ...empty));
});

test("takes conditions in RFC 9110's order", async () => {
  const { etag } = await curl(plain, '/ten.txt');
  for (const [status, ...headers] of UNLIKE_NGINX)
    assert.equal((await ask(plain, '/ten.txt', etag, headers)).status, status, `${headers}`);
  const kept = await curl(plain, '/ten.txt', [`If-None-Match: ${etag}`]);
  assert.deepEqual([kept.etag, kept['cache-control']], [etag, 'no-cache']);
});

test('has reported no failure', () => assert.equal(log.text, ''));
