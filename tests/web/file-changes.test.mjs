// Static files that change, and clients that stall.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import { join } from 'node:path';
import test, { after } from 'node:test';
import { until } from '../examples/server.mjs';
import { curl, folder, log, plain, put, routed, server, top } from './files.mjs';

const agent = new http.Agent({ keepAlive: true });
after(() => agent.destroy());

const begin = (url) => new Promise((resolve, reject) => http.get(url, { agent }, resolve).on('error', reject));
const finish = async (response) => Buffer.concat(await response.toArray());
const get = async (path) => String(await finish(await begin(plain + path)));
const overwrite = (path, text, at) => {
  const fd = fs.openSync(path, 'r+');
  fs.writeSync(fd, text, at);
  fs.closeSync(fd);
};

test('a new version has a new ETag, even with the same size and date', async () => {
  const tags = new Set();
  for (let version = 0; version < 10; version++) {
    const path = put(version % 2 ? 'next' : 'same.txt', `${version}`);
    fs.utimesSync(path, 1, 1);
    fs.renameSync(path, join(folder, 'same.txt'));
    const response = await begin(`${plain}/same.txt`);
    assert.equal(String(await finish(response)), `${version}`);
    tags.add(response.headers.etag);
  }
  assert.equal(tags.size, 10);
  fs.rmSync(join(folder, 'same.txt'));
  assert.equal(await get('/same.txt'), 'Not Found');
});

test('no request shares a read that is older than itself', async () => {
  let busy = true;
  put('hot.txt', '0');
  const crowd = Array.from({ length: 8 }, async () => {
    while (busy) assert.match(await get('/hot.txt'), /^\d+$/);
  });
  for (let version = 1; version <= 10; version++) {
    fs.renameSync(put('next', `${version}`), join(folder, 'hot.txt'));
    assert.equal(await get('/hot.txt'), `${version}`);
  }
  busy = false;
  await Promise.all(crowd);
});

test('each request of a burst gets its own file', async () => {
  const names = Array.from({ length: 100 }, (_, i) => ['Aa', 'BB', 'missing', 'long'][i % 4]);
  const texts = { Aa: 'first', BB: 'of the same hash', long: 'x'.repeat(100_000) };
  for (const [name, text] of Object.entries(texts)) put(name, text);
  for (let round = 0; round < 3; round++)
    assert.deepEqual(
      await Promise.all(names.map((name) => get(`/${name}`))),
      names.map((name) => texts[name] ?? 'Not Found'),
    );
});

test('a date in the future is not passed on', async () => {
  fs.utimesSync(put('future.txt', 'x'), 4e9, 4e9);
  assert.ok(Date.parse((await curl(plain, '/future.txt'))['last-modified']) <= Date.now());
});

// More than the sockets' buffers hold, so the server cannot finish while its client waits.
const HUGE = 64 << 20;
function putHuge() {
  const path = put('huge.bin', 'old');
  fs.truncateSync(path, HUGE);
  fs.utimesSync(path, 1, 1);
  return path;
}

for (const [way, url] of Object.entries({ sent: `${plain}/huge.bin`, copied: `${routed}/custom/huge.bin` })) {
  for (const [name, change] of Object.entries({
    truncated: (path) => fs.truncateSync(path, 100),
    overwritten: (path) => overwrite(path, 'new', HUGE - 100),
    'written anew with its old size and date': putHuge,
  }))
    test(`a file that is ${name} while it is ${way} is cut short`, async () => {
      const path = putHuge();
      const response = await begin(url);
      log.text = '';
      change(path);
      await assert.rejects(finish(response), { code: 'ECONNRESET' });
      await until(() => log.text.includes('huge.bin changed while it was being sent'));
    });

  test(`a file that is replaced while it is ${way} arrives whole, as it was`, async () => {
    const path = putHuge();
    const response = await begin(url);
    fs.renameSync(put('next', 'new'), path);
    const body = await finish(response);
    assert.deepEqual([body.length, body.toString('latin1', 0, 3)], [HUGE, 'old']);
  });

  test(`stalled clients cost little while a file is ${way}, and nothing once gone`, async (t) => {
    const proc = `/proc/${server.pid}`;
    const memory = () => 1024 * Number(/RssAnon:\s*(\d+)/.exec(fs.readFileSync(`${proc}/status`, 'utf8'))[1]);
    const leadsToFile = (fd) => fs.statSync(`${proc}/fd/${fd}`, { throwIfNoEntry: false })?.size === HUGE;
    putHuge();
    put('small.txt', 'small');
    const before = memory();
    log.text = '';
    const stalled = await Promise.all(Array.from({ length: 20 }, () => begin(url)));
    for (let i = 0; i < 200; i++) assert.equal(await get('/small.txt'), 'small');
    const checked = process.env.EDDY_SANITIZE || fs.realpathSync(`${proc}/exe`) !== fs.realpathSync(server.spawnfile);
    if (checked) t.diagnostic('memory cannot be measured here');
    else assert.ok(memory() - before < stalled.length * (256 << 10), `${memory() - before}`);
    for (const response of stalled) response.destroy();
    await until(() => !fs.readdirSync(`${proc}/fd`).some(leadsToFile));
    assert.equal(log.text, '');
  });
}

test('a deployment swaps the folder', async () => {
  put('version.txt', 'old');
  assert.equal(await get('/version.txt'), 'old');
  fs.mkdirSync(join(top, 'release'));
  fs.writeFileSync(join(top, 'release/version.txt'), 'new');
  fs.symlinkSync('release', join(top, 'link'));
  fs.renameSync(join(top, 'link'), folder);
  assert.equal(await get('/version.txt'), 'new');
});
