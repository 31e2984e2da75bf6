const { AsyncLocalStorage } = require('node:async_hooks');
const { once } = require('node:events');
const http = require('node:http');
const net = require('node:net');
const { text } = require('node:stream/consumers');
const { HOST, attempt, listen } = require('./support/servers');

const answer = async (request) => text((await once(request, 'response'))[0]);

async function pooling() {
  let connections = 0;
  const server = http.createServer((request, response) => request.pipe(response));
  server.on('connection', () => connections++);
  const agent = new http.Agent({ keepAlive: true, maxSockets: 2 });
  const options = { host: HOST, port: await listen(server), agent, method: 'POST' };
  const storage = new AsyncLocalStorage();
  const post = (n) =>
    new Promise((resolve) => {
      const done = async (response) => resolve([storage.getStore(), await text(response)].join());
      storage.run(n, () => http.request(options, done).end(`body ${n}`));
    });
  console.log(await Promise.all([1, 2, 3, 4, 5].map(post)), connections);
  console.log((await answer(http.request(options).end('x'.repeat(8 << 20)))).length);

  const patient = http.request({ ...options, headers: { Expect: '100-continue' } });
  patient.on('continue', () => patient.end('after continue'));
  console.log(await answer(patient));
  server.close();
}

async function wire() {
  let reply;
  const server = net.createServer((peer) => {
    peer.on('error', () => {});
    peer.once('data', (data) => {
      console.log(JSON.stringify(String(data).replace(/:\d+\r/, '\r')));
      if (reply !== undefined) peer.end(reply);
    });
  });
  const url = `http://user:secret@${HOST}:${await listen(server)}/a b?c`;
  const get = (response, options) => {
    reply = response;
    return http.get(url, { agent: false, ...options });
  };
  await attempt('until close', () => answer(get('HTTP/1.0 200 OK\r\n\r\nall of it')));
  await attempt('cut short', () => answer(get('HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nsome')));
  await attempt('no answer', () => answer(get('')));
  await attempt('nonsense', () => answer(get('what?\r\n\r\n')));
  await attempt('HEAD', () =>
    answer(get('HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n', { method: 'HEAD' })),
  );

  const hinted = get(
    'HTTP/1.1 103 Hint\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nT: v\r\n\r\n',
  );
  hinted.on('information', ({ statusCode }) => console.log('interim', statusCode));
  const [response] = await once(hinted, 'response');
  console.log(await text(response), response.trailers, response.complete);

  for (const [event, method, head] of [
    ['upgrade', 'GET', '101 Go\r\nConnection: Upgrade\r\nUpgrade: x'],
    ['connect', 'CONNECT', '200 OK'],
  ]) {
    const [message, socket, rest] = await once(
      get(`HTTP/1.1 ${head}\r\n\r\nrest`, { method }),
      event,
    );
    console.log(event, message.statusCode, rest + (await text(socket)));
  }

  const controller = new AbortController();
  server.once('connection', (peer) => peer.once('data', () => controller.abort()));
  await attempt('aborted', () => answer(get(undefined, { signal: controller.signal })));
  await attempt('bad path', () => http.get({ host: HOST, path: '/a\r\nB: c' }));
  await attempt('bad protocol', () => http.get(`https://${HOST}/`));
  server.close();
}

pooling().then(wire);
