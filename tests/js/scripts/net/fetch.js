const http = require('node:http');
const { text } = require('node:stream/consumers');
const { gzipSync } = require('node:zlib');
const { HOST, listen } = require('./support/servers');

const show = (label, action) =>
  Promise.resolve()
    .then(action)
    .then(
      (value) => console.log(label, value),
      (error) => console.log(label, error.name),
    );

const routes = {
  async '/echo'(request, response) {
    const { method, headers } = request;
    const body = await text(request).catch(() => '');
    response.setHeader('Set-Cookie', ['a=1', 'b=2']);
    response.end(
      JSON.stringify([method, headers['content-type'], headers['content-length'], headers.x, body]),
    );
  },
  '/mirror'(request, response) {
    request.pipe(response.setHeader('Content-Type', request.headers['content-type']));
  },
  '/moved': (_, response) => response.writeHead(302, { Location: '/echo' }).end(),
  '/zipped': (_, response) =>
    response.setHeader('Content-Encoding', 'gzip').end(gzipSync('unzipped')),
  '/large': (_, response) => response.end(Buffer.alloc(5 << 20)),
  '/cut': (_, response) => response.write('part', () => response.destroy()),
  '/endless': (_, response) => response.write('start'),
  '/silent'() {},
};

async function classes() {
  const headers = new Headers([
    ['B', ' 1 '],
    ['a', '2'],
    ['b', '3'],
    ['Set-Cookie', 'x'],
    ['set-cookie', 'y'],
  ]);
  console.log([...headers], headers.get('B'), headers.getSetCookie());
  await show('bad value', () => headers.set('a', 'x\ny'));
  await show('body on GET', () => new Request('http://h/', { body: 'x' }));
  await show('relative', () => new Request('/a'));
  await show('status', () => new Response('', { status: 99 }));
  const response = Response.json({ a: 1 }, { status: 201 });
  console.log(
    await response.clone().text(),
    response.bodyUsed,
    await response.json(),
    response.bodyUsed,
  );
  await show('twice', () => response.text());
  const request = new Request('http://h/', {
    method: 'post',
    body: new URLSearchParams('a=1&a=é'),
  });
  console.log(request.method, [...(await new Request(request).formData())], request.bodyUsed);
  console.log(await (await fetch('data:text/plain;base64,aGk=')).text());
}

async function transfers() {
  const server = http.createServer((request, response) => routes[request.url](request, response));
  const origin = `http://${HOST}:${await listen(server)}`;
  const read = async (path, init) => (await fetch(origin + path, init)).text();
  const stream = (...parts) => ReadableStream.from(parts.map((part) => Buffer.from(part)));
  await show('get', () => read('/echo', { headers: { X: 'é' } }));
  for (const body of [
    'text',
    '',
    undefined,
    new Uint8Array([65]),
    new Blob(['b'], { type: 'a/b' }),
    stream('x', 'y'),
  ]) {
    await show('post', () => read('/echo', { method: 'POST', body, duplex: 'half' }));
  }
  const broken = new ReadableStream({ pull: (controller) => controller.error(new Error('no')) });
  await show('broken upload', () =>
    read('/echo', { method: 'POST', body: broken, duplex: 'half' }),
  );

  const form = new FormData();
  form.append('na"me', 'line\nbreak');
  form.append('file', new Blob(['contents'], { type: 'text/x' }), 'a.txt');
  const back = await (await fetch(`${origin}/mirror`, { method: 'PUT', body: form })).formData();
  const file = back.get('file');
  console.log([back.get('na"me'), file.name, file.type, await file.text()]);

  const moved = await fetch(`${origin}/moved`, { method: 'POST', body: 'x' });
  console.log(
    moved.redirected,
    moved.url.slice(origin.length),
    moved.headers.getSetCookie(),
    await moved.text(),
  );
  await show('immutable', () => moved.headers.set('a', 'b'));
  await show('manual', async () => (await fetch(`${origin}/moved`, { redirect: 'manual' })).status);
  await show('refused redirect', () => read('/moved', { redirect: 'error' }));
  await show('head', async () => (await fetch(`${origin}/large`, { method: 'HEAD' })).body);
  await show('zipped', () => read('/zipped'));
  let size = 0;
  for await (const chunk of (await fetch(`${origin}/large`)).body) size += chunk.length;
  console.log(size);
  await show('cut', () => read('/cut'));
  await show('timeout', () => read('/silent', { signal: AbortSignal.timeout(20) }));
  const controller = new AbortController();
  const endless = await fetch(`${origin}/endless`, controller);
  setTimeout(() => controller.abort(), 5);
  await show('aborted body', () => endless.text());
  await (await fetch(`${origin}/endless`)).body.cancel();
  server.close().closeAllConnections();
}

classes().then(transfers);
