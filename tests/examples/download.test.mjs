import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'node:test';
import { promisify } from 'node:util';

const program = `${process.env.EDDY_BUILD}/examples/download`;
const options = { skip: !existsSync(program) && 'libeddy-fetch is not built' };

async function download(t, paths, handler) {
  const server = http.createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const cwd = mkdtempSync(join(tmpdir(), 'eddy-download-'));
  t.after(() => {
    server.close();
    rmSync(cwd, { recursive: true });
  });
  const urls = paths.map((path) => `http://127.0.0.1:${server.address().port}${path}`);
  const { code = 0, stderr } = await promisify(execFile)(program, urls, { cwd }).catch((e) => e);
  return { code, stderr, cwd };
}

test('downloads eight at a time', options, async (t) => {
  const paths = Array.from({ length: 24 }, (_, index) => `/${index}`);
  const held = [];
  const { code, stderr, cwd } = await download(t, paths, (request, response) => {
    if (held.push(() => response.end(request.url.repeat(50_000))) === 8)
      for (const answer of held.splice(0)) answer();
  });
  assert.equal(code, 0, stderr);
  for (const [index, path] of paths.entries())
    assert.equal(readFileSync(join(cwd, `download-${index + 1}`), 'utf8'), path.repeat(50_000));
});

test('a body that is cut short stops the rest and leaves no file', options, async (t) => {
  const { code, stderr, cwd } = await download(t, ['/endless', '/cut'], (request, response) =>
    response.write('part', () => request.url === '/cut' && response.destroy()),
  );
  assert.equal(code, 1);
  assert.match(stderr, /cannot download .*\/cut/);
  assert.deepEqual(readdirSync(cwd), []);
});
