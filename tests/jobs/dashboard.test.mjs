import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { test } from 'node:test';
import { CHROMIUM, chromiumFlags } from '../js/chromium.mjs';
import { Folder, numbers, sh, until } from './command.mjs';

const MARKUP = `</script><img src=x onerror="document.title='ran'">&amp;`;
const ESCAPED = `&lt;/script&gt;&lt;img src=x onerror="document.title='ran'"&gt;&amp;amp;`;

async function startDashboard(folder) {
  const dashboard = folder.start(['dashboard']);
  await until(() => dashboard.stdout.endsWith('\n'));
  return new URL(dashboard.stdout.trim());
}

async function statusOf(url, headers) {
  const [response] = await once(http.get(url, { headers, agent: false }), 'response');
  return response.resume().statusCode;
}

test('Chromium shows progress, workers and failures, and what jobs hold stays text', async (t) => {
  const folder = new Folder(t);
  const queue = ['--queue', MARKUP];
  await folder.jobs(['add', ...queue], [...numbers(2), MARKUP]);
  const script = '[ "$1" = 1 ] || [ "$1" = 2 ] || { echo "out $1"; printf "err \\377$1" >&2; false; }';
  const worker = folder.start(['work', '-j7', ...queue, ...sh(script)]);
  await folder.jobs(['wait'], '', 1);

  const url = await startDashboard(folder);
  const flags = [...chromiumFlags(), '--virtual-time-budget=2500', '--dump-dom', url];
  const page = (await folder.spawn(CHROMIUM, flags).ended).stdout.replace(/<script[^]*/, '');
  for (const expected of [
    `<title>3/3 ${ESCAPED}</title>`,
    `<h3>${ESCAPED}</h3>`,
    `<pre>out ${ESCAPED}\n</pre>`,
    `<pre>err \ufffd${ESCAPED}</pre>`,
    'max="3" value="3"',
    '<dt>done</dt><dd>2</dd>',
    '<dt>rate</dt>',
    `<td>${worker.child.pid}</td>`,
  ]) {
    assert.ok(page.includes(expected), `${expected} is not in ${page}`);
  }
  assert.doesNotMatch(page, /<img/);
});

test('every path needs the token and the printed Host', async (t) => {
  const folder = new Folder(t);
  await folder.jobs(['add'], ['a']);
  const url = await startDashboard(folder);
  assert.match(url.href, /^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{32}$/);
  const another = (await startDashboard(folder)).search;
  for (const path of ['/', '/status', '/failures']) {
    const base = url.origin + path;
    assert.equal(await statusOf(base + url.search), 200);
    for (const query of ['', '?token=', another, url.search.slice(0, -1), `${url.search}0`]) {
      assert.equal(await statusOf(base + query), 403);
    }
    for (const host of [`example.com:${url.port}`, '127.0.0.1', `${url.host}.example.com`]) {
      assert.equal(await statusOf(base + url.search, { host }), 403);
    }
  }
});
