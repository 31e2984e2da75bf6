// Connections that rest, wait their turn or go away. server_program.c explains the paths.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { askHttp1, askHttp2, filler, Log, startServer } from './server.mjs';

const get = (path) => `GET ${path} HTTP/1.1\r\nHost: a\r\n\r\n`;
const post = (path, length) => `POST ${path} HTTP/1.1\r\nHost: a\r\nContent-Length: ${length}\r\n\r\n`;

function visit(server, text) {
  const socket = server.connect().setEncoding('latin1');
  const log = new Log();
  socket.on('data', (part) => log.add(part)).on('close', () => log.end());
  socket.write(text);
  const received = () => log.items.join('');
  return { socket, log, text: received, answers: (count) => log.until(() => received().split('HTTP/1.1 200').length > count) };
}

for (const tls of [false, true]) {
  const where = tls ? ', over TLS' : '';

  test(`a client that goes away cancels a handler that asked${where}`, async (t) => {
    const server = await startServer(t, { tls });
    const cases = [
      ['/watch/mark/hang', get],
      ['/watch/mark/hang?unread', (path) => `${post(path, 5)}ab`],
      ['/watch/byte/mark/hang', (path) => `${post(path, 5)}ab`],
      ['/watch/read/mark/hang', (path) => post(path, 500_000) + filler(500_000)],
      ['/read/watch/mark/hang', (path) => `${post(path, 2)}ab`],
      ['/watch/begin/write=1/mark/hang', get],
      ['/watch/mark/hang?pipelined', (path) => get('/watch/respond=1') + get(path) + get('/fail')],
    ];
    for (const leave of ['destroy', 'end', ...(tls ? [] : ['resetAndDestroy'])])
      for (const [path, request] of cases) {
        const target = `${path}?${leave}`;
        const { socket } = visit(server, request(target));
        await server.said(`mark ${target}`);
        socket[leave]();
        assert.equal(await server.said(`return ${target}`), 'ECANCELED');
        assert.match(await server.said(`finish ${target}`), /^(0 0|200 1) cut$/);
      }
    const { socket } = visit(server, `${post('/watch/mark/read', 5)}ab`);
    await server.said('mark /watch/mark/read');
    socket.destroy();
    assert.match(await server.said('return /watch/mark/read'), /ECONNRESET|ECANCELED/);
    await server.end();
    assert.deepEqual(server.lines('failure'), []);
  });

  test(`a response whose tasks were cancelled does not look whole${where}`, async (t) => {
    const server = await startServer(t, { tls });
    const client = visit(server, get('/watch/begin/write=1/spawn'));
    await client.answers(1);
    client.socket.end();
    assert.equal(await server.said('finish /watch/begin/write=1/spawn'), '200 1 cut');
    await client.log.untilEnd();
    assert.ok(client.text().endsWith('1\r\na\r\n'));
  });

  test(`watching for that disturbs no client that stays${where}`, async (t) => {
    const server = await startServer(t, { tls });
    const body = filler(1_000_000);
    assert.ok((await askHttp1(server, '/watch/echo', { body })).body.equals(body));
    const client = visit(server, get('/watch/mark/gate/respond=1'));
    await server.said('mark');
    client.socket.write(post('/watch/read/respond=1', 200_000) + filler(200_000) + get('/watch/respond=1').repeat(50));
    await askHttp1(server, '/open/respond=0');
    await client.answers(52);
    client.socket.write(get('/respond=1'));
    await client.answers(53);
  });

  test(`a handler that did not ask goes on${where}`, async (t) => {
    const server = await startServer(t, { tls });
    const { socket } = visit(server, get('/watch/respond=0') + get('/mark/gate/mark/respond=0'));
    await server.said('mark');
    await once(socket.destroy(), 'close');
    await askHttp1(server, '/respond=0');
    await askHttp1(server, '/open/respond=0');
    await server.said('finish /mark');
    assert.equal(server.lines('mark').length, 2);
  });

  test(`a download that is dropped counts what was written${where}`, async (t) => {
    const server = await startServer(t, { tls });
    const client = visit(server, get('/begin/write=999999999'));
    await client.log.until(() => client.text().length > 200_000);
    client.socket.destroy();
    const [status, bytes, ending] = (await server.said('finish /begin/write=999999999')).split(' ');
    assert.ok(status === '200' && Number(bytes) > 100_000 && ending === 'cut', bytes);
  });

  test(`an idle connection has no task${where}`, async (t) => {
    const server = await startServer(t, { tls });
    const count = async () => Number((await askHttp1(server, '/tasks')).body);
    const alone = await count();
    for (let i = 0; i < 5; i++) {
      await once(server.connect(), tls ? 'secureConnect' : 'connect');
      await visit(server, get('/watch/respond=1')).answers(1);
      await askHttp2(server.session(), '/respond=1');
    }
    assert.equal(await count(), alone);
    visit(server, get('/watch/mark/hang'));
    await server.said('mark');
    assert.equal(await count(), alone + 1);
  });

  test(`max_connections counts both protocols${where}`, async (t) => {
    const server = await startServer(t, { tls, max_connections: 2 });
    const session = server.session();
    await askHttp2(session, '/respond=1');
    const second = visit(server, get('/respond=1'));
    await second.answers(1);
    const third = visit(server, get('/mark/respond=1'));
    for (let i = 0; i < 20; i++) await askHttp2(session, '/respond=1');
    assert.deepEqual(server.lines('mark'), []);
    session.close();
    await third.answers(1);
    // One that is waiting at the stop is still served.
    const fourth = visit(server, get('/respond=1'));
    await once(fourth.socket, 'connect');
    await server.stop();
    await fourth.answers(1);
  });
}

test('a head that is refused, cut short or late finishes once', async (t) => {
  const server = await startServer(t, { head_timeout: 500 });
  const clients = ['GET / HTTP/1.1\r\n\r\n', 'GET / HT', 'G', ''].map((text) => visit(server, text));
  clients[1].socket.end();
  for (const client of clients) await client.log.untilEnd();
  await server.end();
  assert.deepEqual(server.lines('finish').sort(), ['finish  400 11 whole', 'finish  400 11 whole', 'finish  408 15 whole']);
});

test('an upgrade finishes with 101', async (t) => {
  const server = await startServer(t);
  visit(server, 'GET /watch/upgrade HTTP/1.1\r\nHost: a\r\nConnection: upgrade\r\nUpgrade: other\r\n\r\n');
  assert.equal(await server.said('finish /watch/upgrade'), '101 0 whole');
});
