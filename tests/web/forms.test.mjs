// Queries, forms and cookies, against what Node and curl send and understand.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http2 from 'node:http2';
import net from 'node:net';
import path from 'node:path';
import { text as readText } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { temporaryFolder } from '../js/harness.mjs';

const server = spawn(`${process.env.EDDY_BUILD}/tests/web-forms-program`);
let errors = '';
server.stderr.on('data', (text) => (errors += text));
const origin = `http://127.0.0.1:${Number((await once(server.stdout, 'data'))[0])}`;
const folder = temporaryFolder();

after(async () => {
  server.stdin.end();
  assert.deepEqual([(await once(server, 'close'))[0], errors], [0, '']);
});

let seed = 1;
const below = (bound) => (seed = (seed * 48271) % 0x7fffffff) % bound;
const mix = (pieces, most) => Array.from({ length: below(most + 1) }, () => pieces[below(pieces.length)]).join('');

/** Throws unless it is valid UTF-8. */
const textOf = (hex) => new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(Buffer.from(hex, 'hex'));

/** Gives [name, value], or for a file [name, its bytes in hex, filename, type]. */
const fieldsIn = (answer) =>
  answer.split('\n').slice(0, -1).map((line) => {
    const words = line.split(' ');
    return words.map((hex, index) => (index === 1 && words.length > 2 ? hex : textOf(hex)));
  });

async function ask(target, options) {
  const response = await fetch(origin + target, options);
  const text = await response.text();
  return response.ok ? fieldsIn(text) : `${response.status} ${text}`;
}

const post = (body, type, headers) =>
  ask('/form', { method: 'POST', body, headers: { ...(type && { 'Content-Type': type }), ...headers } });
const curl = (target, ...args) =>
  fieldsIn(execFileSync('curl', ['-sSf', '--noproxy', '*', ...args, origin + target], { cwd: folder, encoding: 'utf8' }));

const URLENCODED = 'application/x-www-form-urlencoded';
const MULTIPART = 'multipart/form-data; boundary=B';
const part = (parameters, content) => `--B\r\nContent-Disposition: form-data; ${parameters}\r\n\r\n${content}\r\n`;
const hex = (text) => Buffer.from(text).toString('hex');

test('queries and forms are decoded as URLSearchParams does, but for NUL', async () => {
  const pieces = `& & = = + a Z 4 ; ? % % %2 %zz %00 %25 %26 %3d %2B %0A %C3%A9 %e2%82%ac %F0%9F%98%80 %EF%BB%BF
    %80 %8F %90 %9F %A0 %BF %C0 %C2 %E0 %E1 %ED %F0 %F1 %F4 %F5 %FF`.split(/\s+/);
  for (let round = 0; round < 150; round++) {
    const query = `a${mix(pieces, 300)}`;
    const expected = [...new URLSearchParams(query)].map((pair) => pair.map((text) => text.replaceAll('\0', '\ufffd')));
    assert.deepEqual(await (round % 2 ? ask(`/query?${query}`) : post(query, URLENCODED)), expected, query);
  }
});

test('a NUL, a bad escape or a stray byte cuts nothing short', async () => {
  assert.deepEqual(await ask('/query?a%00b=c%00d&e=100%&f=%E9t&g'), [['a\ufffdb', 'c\ufffdd'], ['e', '100%'], ['f', '\ufffdt'], ['g', '']]);
  assert.deepEqual(await post(Buffer.from('a=\0\xe9&b=\xc3%A9', 'latin1'), `${URLENCODED.toUpperCase()} ; charset=UTF-8`), [['a', '\ufffd\ufffd'], ['b', 'é']]);
  assert.deepEqual(await post(Buffer.from(`${part('name=a', 'b\0\xffc')}--B--`, 'latin1'), MULTIPART), [['a', 'b\ufffd\ufffdc']]);
  assert.deepEqual([await ask('/query'), await post(), await post('', URLENCODED), await post('--B--', MULTIPART)], [[], [], [], []]);
});

test("Node's FormData arrives as it was made", async () => {
  const pieces = ['a', 'é', '😀', ' ', '"', ';', '=', '%41', '+', '\r\n', '--', 'name='];
  for (let round = 0; round < 50; round++) {
    const form = new FormData();
    const expected = Array.from({ length: 1 + below(5) }, () => {
      const [name, value, filename] = [mix([...pieces, '\\a'], 6) + mix(['\\'], 1), mix(pieces, 20), `f${mix(pieces, 6)}`];
      const bytes = Buffer.from(Array.from({ length: below(300) }, () => [0, 10, 13, 45, 255][below(5)]));
      const isFile = below(2);
      form.append(name, isFile ? new File([bytes], filename, { type: 'image/png' }) : value);
      return isFile ? [name, hex(bytes), filename, 'image/png'] : [name, value];
    });
    assert.deepEqual(await post(form), expected);
  }
});

test("curl's forms arrive as they were given", () => {
  const bytes = Buffer.from(Array.from({ length: 100_000 }, () => below(256)));
  fs.writeFileSync(path.join(folder, 'é "1".bin'), bytes);
  for (const flags of [[], ['--form-escape'], ['-H', 'Transfer-Encoding: chunked']])
    assert.deepEqual(curl('/form', ...flags, '-F', 'a"b=50%25 + x', '-F', 'up=@é "1".bin', '-F', 'none='), [
      ['a"b', '50%25 + x'],
      ['up', hex(bytes), 'é "1".bin', 'application/octet-stream'],
      ['none', ''],
    ]);
  assert.deepEqual(curl('/form', '--data-urlencode', 'a=é &+'), [['a', 'é &+']]);
});

test('a filename leads to no other folder', async () => {
  const names = ['../../etc/passwd', 'C:\\Users\\a.txt', '..', 'a/.', 'a/'];
  const body = `preamble\r\n${names.map((name) => part(`filename="${name}"; name="f"`, '')).join('')}--B--\r\nepilogue`;
  const fields = await post(body, 'Multipart/Form-Data; charset=utf-8; Boundary="B"');
  assert.deepEqual(fields.map((field) => field[2]), ['passwd', 'a.txt', '', '', '']);
});

test('looking up a name keeps text and files apart, and skips a file that was not chosen', async () => {
  async function pick(...parts) {
    const { headers } = await fetch(`${origin}/pick`, { method: 'POST', body: `${parts.join('')}--B--`, headers: { 'Content-Type': MULTIPART } });
    return [headers.get('Text'), headers.get('File')];
  }
  assert.deepEqual(await pick(part('name=x; filename=a', '1'), part('name=X', '2'), part('name=x', '3'), part('name=x', '4')), ['3', '1']);
  assert.deepEqual(await pick(part('name=x; filename=""', '')), ['none', 'none']);
  assert.equal((await fetch(`${origin}/pick`, { method: 'POST', body: 'text' })).status, 415);
});

test('a bad form is refused with the cause, and is no failure of the server', async () => {
  const whole = part('name=a', 'b');
  for (const [expected, ...request] of [
    [/^415 .*urlencoded or multipart/, '{}', 'application/json'],
    [/^415 .*Content-Encoding/, 'a=b', URLENCODED, { 'Content-Encoding': 'gzip' }],
    [/^400 .*needs a boundary/, whole, 'multipart/form-data'],
    [/^400 .*needs a boundary/, whole, MULTIPART + 'B'.repeat(70)],
    [/^400 .*does not have the boundary/, 'a=b', MULTIPART],
    [/^400 .*lacks its last boundary/, whole, MULTIPART],
    [/^400 .*lacks its last boundary/, `${whole}--B`, MULTIPART],
    [/^400 .*text after a boundary/, `${whole}--Bx\r\n\r\n\r\n--B--`, MULTIPART],
    [/^400 .*no name/, `${part('filename="name=a"', '')}--B--`, MULTIPART],
    [/^400 .*no empty line/, '--B\r\nContent-Disposition: form-data; name=a\r\n--B--', MULTIPART],
    [/^400 .*Transfer-Encoding/, `${part('name=a\r\nContent-Transfer-Encoding: base64', 'YQ==')}--B--`, MULTIPART],
    [/^413 .*10,000 fields/, 'a&'.repeat(10_001), URLENCODED],
    [/^413 .*10,000 fields/, `${whole.repeat(10_001)}--B--`, MULTIPART],
  ])
    assert.match(await post(...request), expected);
  assert.equal((await post('a&'.repeat(10_000), URLENCODED)).length, 10_000);
  assert.throws(() => curl('/form', '--stderr', 'errors', '-H', 'Content-Length: 1048577', '-d', ''));
  assert.match(fs.readFileSync(path.join(folder, 'errors'), 'utf8'), /413/);
});

test('a refused form does not cost the next request on its connection', async () => {
  const socket = net.connect(Number(new URL(origin).port), '127.0.0.1');
  const request = (target, type, more = '') => `POST ${target} HTTP/1.1\r\nHost: a\r\nContent-Type: ${type}\r\nContent-Length: 3\r\n${more}\r\na=b`;
  socket.write(request('/form', MULTIPART) + request('/pick', MULTIPART) + request('/form', 'text/plain'));
  socket.write(request('/form', URLENCODED, 'Connection: close\r\n'));
  assert.deepEqual((await readText(socket)).match(/(?<=HTTP\/1.1 )\d+/g), ['400', '400', '415', '200']);
});

test('cookies are read from every header', () => {
  assert.deepEqual(curl('/cookies', '-H', 'Cookie: a=1;b = "x y" ;; bare; %61=%C3%A9+=; a=%00%', '-H', 'cookie: c=; d="'), [
    ['a', '1'], ['b', 'x y'], ['%61', 'é+='], ['a', '\ufffd%'], ['c', ''], ['d', '"'],
  ]);
});

test("any text comes back from curl's jar as it was set", () => {
  const text = `"${String.fromCharCode(...Array.from({ length: 255 }, (_, index) => index + 1))}%41😀 "`;
  curl(`/cookies?set=${encodeURIComponent(text)}`, '-c', 'jar');
  assert.deepEqual(curl('/cookies', '-b', 'jar'), [['kept', text]]);
});

test('HTTP/2 gives the same answers', async (t) => {
  const session = http2.connect(origin);
  t.after(() => session.close());
  const whole = `${part('name=x; filename=a', 'é'.repeat(100_000))}${part('name=x', '3')}--B--`;
  for (const [method, target, headers = {}, body = undefined] of [
    ['GET', '/%71uery?a=%C3%A9+b&c'],
    ['HEAD', '/query?a'],
    ['GET', '/cookies', { cookie: ['a=1', 'b=%41'] }],
    ['GET', '/nowhere'],
    ['GET', '//query'],
    ['GET', '/a%2F..%2Fquery'],
    ['PUT', '/form', {}, 'a=b'],
    ['POST', '/form'],
    ['POST', '/form', { 'content-type': URLENCODED }],
    ['POST', '/form', { 'content-type': URLENCODED }, 'a=b+c&d'],
    ['POST', '/form', { 'content-type': URLENCODED }, 'a&'.repeat(10_001)],
    ['POST', '/form', { 'content-type': MULTIPART }],
    ['POST', '/form', { 'content-type': MULTIPART }, whole],
    ['POST', '/form', { 'content-type': MULTIPART }, whole.slice(0, -2)],
    ['POST', '/form', { 'content-type': 'application/json' }, '{}'],
    ['POST', '/pick', { 'content-type': URLENCODED }, 'x=1'],
    ['POST', '/pick', { 'content-type': 'text/plain' }, 'x=1'],
  ]) {
    const first = await fetch(origin + target, { method, body, headers: { ...headers, cookie: headers.cookie?.join('; ') ?? '' } });
    const stream = session.request({ ':method': method, ':path': target, ...headers }, { endStream: !body });
    if (body) stream.end(body);
    const [head] = await once(stream, 'response');
    assert.deepEqual(
      [head[':status'], head.allow ?? null, await readText(stream)],
      [first.status, first.headers.get('Allow'), await first.text()],
      `${method} ${target}`,
    );
  }
});
