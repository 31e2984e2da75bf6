// HTTP/2 clients that misbehave, frame by frame. server_program.c explains the paths.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { ACK, CONTINUATION, DATA, END_HEADERS, END_STREAM, GOAWAY, HEADERS, PING, PREFACE } from './server.mjs';
import { PRIORITY, SETTINGS, WINDOW_UPDATE } from './server.mjs';
import { askHttp2, cancel, fields, filler, frame, get, head, post, rawHttp2, startServer, word } from './server.mjs';

const [NO_ERROR, PROTOCOL_ERROR, INTERNAL_ERROR, FLOW_CONTROL_ERROR] = [0, 1, 2, 3];
const [REFUSED_STREAM, ENHANCE_YOUR_CALM, HTTP_1_1_REQUIRED] = [7, 11, 13];
const WIDEST = 2 ** 31 - 1;

const ids = (count, first = 1) => Array.from({ length: count }, (_, i) => first + 2 * i);
const widen = () => frame(WINDOW_UPDATE, 0, 0, word(WIDEST - 65535));

async function start(t, options, settings) {
  const server = await startServer(t, options);
  return { server, client: rawHttp2(server, settings) };
}

async function assertServes(server) {
  assert.equal((await askHttp2(server.session(), '/respond=1')).status, 200);
}

function assertGrowth(server, before, megabytes) {
  if (!process.env.EDDY_SANITIZE) assert.ok(server.peakBytes() - before < megabytes * 1e6);
}

test('a reset cancels its own stream, with what that started, and no other', async (t) => {
  const { server, client } = await start(t);
  const paths = ['/mark/hang', '/mark/read', '/begin/mark/write=999999', '/mark/begin/spawn', '/mark/gate/respond=0'];
  client.send(ids(5).map((id, i) => (i === 1 ? post : get)(id, paths[i])));
  await server.log.until(() => server.lines('mark').length === 5);
  await client.sync();
  client.send(ids(4).map(cancel));
  const outcomes = await Promise.all(paths.slice(0, 4).map((path) => server.said(`finish ${path}`)));
  assert.deepEqual(outcomes, ['0 0 cut', '0 0 cut', '200 65535 cut', '200 0 cut']);
  for (const path of paths.slice(0, 3)) assert.equal(await server.said(`return ${path}`), 'ECANCELED');
  client.send(get(11, '/open/respond=0'));
  await client.answered(9);
  assert.deepEqual(server.lines('failure'), []);
});

test('the end of the connection resets every stream', async (t) => {
  const { server, client } = await start(t, {}, { window: 2 });
  client.send(get(1, '/hang'), get(3, '/respond=5'), get(5, '/respond=999999'));
  await Promise.all([client.next(DATA, 3), client.next(DATA, 5)]);
  client.socket.destroy();
  assert.equal(await server.said('finish /hang'), '0 0 cut');
  assert.equal(await server.said('finish /respond=5'), '200 2 cut');
  assert.equal(await server.said('finish /respond=999999'), '200 2 cut');
});

test('a malformed request reaches no handler, and spares the connection', async (t) => {
  const { server, client } = await start(t);
  const malformed = [
    ...[['Upper', 'a'], ['a', 'b\r\nc: d'], ['a', 'b\0'], ['a b', 'c'], ['', 'a'], [':path', '/mark']],
    ...[['connection', 'close'], ['transfer-encoding', 'chunked'], ['content-length', '1'], ['content-length', '-1']],
  ].map((field) => head('/mark', 'GET', [field]));
  malformed.push(head('/mark a'), head('mark'), head(''), head('/mark', 'G T'), fields([[':method', 'GET']]));
  let id = -1;
  for (const block of malformed) {
    client.send(frame(HEADERS, END_HEADERS | END_STREAM, (id += 2), block));
    assert.equal(await client.resetCode(id), PROTOCOL_ERROR);
  }
  const other = (path) => fields([[':method', 'GET'], [':scheme', 'x'], [':path', path], ['host', 'a']]);
  const userInHost = fields([[':method', 'GET'], [':scheme', 'http'], [':path', '/mark'], [':authority', 'u@a']]);
  for (const block of [head('/mark', 'GET', [['host', 'b']]), other('mark'), userInHost]) {
    client.send(frame(HEADERS, END_HEADERS | END_STREAM, (id += 2), block));
    await client.answered(id);
  }
  client.send(frame(HEADERS, END_HEADERS, (id += 2), fields([[':method', 'CONNECT'], [':authority', 'a:1']])));
  assert.equal(await client.resetCode(id), HTTP_1_1_REQUIRED);
  await server.end();
  assert.deepEqual(server.log.items.slice(1, -1), [...Array(3).fill('finish  400 11 whole'), 'finish  0 0 cut']);
});

test('a body that differs from its stated length is never taken for whole', async (t) => {
  const { server, client } = await start(t);
  for (const [id, body] of [[1, 'ab'], [3, 'abcd']]) {
    client.send(post(id, `/mark/read/respond=0?${id}`, [['content-length', '3']]));
    await server.said(`mark /mark/read/respond=0?${id}`);
    client.send(frame(DATA, END_STREAM, id, body));
    assert.equal(await client.resetCode(id), PROTOCOL_ERROR);
    assert.equal(await server.said(`return /mark/read/respond=0?${id}`), 'ECANCELED');
  }
});

test('a broken frame or preface ends the connection', async (t) => {
  const server = await startServer(t);
  for (const bad of [frame(DATA, 0, 0, 'a'), get(2, '/mark'), frame(PING, 0, 0, 'a'), frame(HEADERS, 5, 1, [255, 255])]) {
    const client = rawHttp2(server);
    client.send(bad);
    assert.notEqual(await client.goAwayCode(), NO_ERROR);
    await client.log.untilEnd();
  }
  await once(server.connect().resume().end('PRIVATE / HTTP/1.1\r\nHost: a\r\n\r\n'), 'close');
  assert.deepEqual(server.log.items.slice(1), []);
});

test('streams past the limit are refused, and handlers that linger count', async (t) => {
  const { server, client } = await start(t, { max_streams: 2 });
  client.send(ids(3).map((id) => get(id, '/hang')));
  assert.equal(await client.resetCode(5), REFUSED_STREAM);
  client.send(cancel(1), cancel(3), get(7, '/respond=0/gate'), get(9, '/respond=0/gate'));
  await client.answered(9);
  client.send(get(11, '/mark/respond=0'));
  await client.sync();
  await askHttp2(server.session(), '/open/respond=0');
  await client.answered(11);
  await server.said('mark');
  const order = server.log.items.filter((line) => /^(mark|return \/open)/.test(line));
  assert.deepEqual(order, ['return /open/respond=0 0', 'mark /mark/respond=0']);
});

for (const [cause, reset] of [
  ['that it sends', cancel],
  ['that it provokes', (id) => frame(WINDOW_UPDATE, 0, id, word(WIDEST))],
])
  test(`a client is sent away for too many resets ${cause}`, async (t) => {
    const { server, client } = await start(t);
    let sent = 0;
    for (; client.all(GOAWAY).length === 0; sent += 100) {
      client.send(ids(100, 2 * sent + 1).flatMap((id) => [get(id, '/hang'), reset(id)]));
      await Promise.any([client.sync(), client.next(GOAWAY)]);
      await Promise.any([client.sync(), client.next(GOAWAY)]);
    }
    assert.ok(sent >= 500 && sent < 1000, `${sent}`);
    assert.equal(await client.goAwayCode(), ENHANCE_YOUR_CALM);
    await client.log.untilEnd();
    await assertServes(server);
  });

test('headers that expand a thousandfold get 431 in bounded memory', async (t) => {
  const { server, client } = await start(t);
  const before = server.peakBytes();
  const block = Buffer.concat([head('/mark'), fields([['a', 'a'.repeat(4000)]], true), Buffer.alloc(12000, 0xbe)]);
  client.send(frame(HEADERS, END_HEADERS | END_STREAM, 1, block));
  assert.equal(await server.said('finish'), '431 31 whole');
  assertGrowth(server, before, 10);
});

const FLOODS = {
  pings: [[], frame(PING, 0, 0, '12345678')],
  settings: [[], frame(SETTINGS, 0, 0)],
  priorities: [[], frame(PRIORITY, 0, 3, [0, 0, 0, 1, 1])],
  'empty data': [post(1, '/read'), frame(DATA, 0, 1)],
  'unread data': [post(1, '/hang'), frame(DATA, 0, 1, filler(16384))],
  'unknown frames': [[], frame(99, 0, 0)],
  'empty continuations': [frame(HEADERS, 0, 1, head('/mark')), frame(CONTINUATION, 0, 1)],
  continuations: [frame(HEADERS, 0, 1, head('/mark')), frame(CONTINUATION, 0, 1, fields([['a', 'b'.repeat(9000)]]))],
};

for (const [name, [opening, repeated]] of Object.entries(FLOODS))
  test(`a flood of ${name} takes bounded memory, and others are served`, async (t) => {
    const { server, client } = await start(t);
    await client.sync();
    const before = server.peakBytes();
    client.socket.pause();
    client.send(opening);
    const batch = Buffer.alloc(repeated.length * Math.ceil(1e6 / repeated.length), repeated);
    for (let round = 0; round < 10; round++) {
      client.send(batch, batch);
      await assertServes(server);
    }
    assertGrowth(server, before, 10);
    assert.deepEqual(server.lines('failure'), []);
  });

test('a client that sends past its window is refused', async (t) => {
  const { client } = await start(t);
  client.send(post(1, '/hang'), Array(5).fill(frame(DATA, 0, 1, filler(16384))));
  assert.equal(await Promise.any([client.resetCode(1), client.goAwayCode()]), FLOW_CONTROL_ERROR);
});

test('a client that goes on sending after its response is told to stop', async (t) => {
  const { server, client } = await start(t);
  client.send(post(1, '/respond=1', [['content-length', '999999999']]));
  assert.equal(await server.said('finish /respond=1'), '200 1 whole');
  await client.answered(1);
  assert.equal(await client.resetCode(1), NO_ERROR);
});

test('an unread body holds up no other', async (t) => {
  const server = await startServer(t);
  const session = server.session();
  session.request({ ':path': '/hang', ':method': 'POST' }).on('error', () => {}).write(filler(500_000));
  assert.equal((await askHttp2(session, '/echo', { body: filler(500_000) })).body.length, 500_000);
});

test('an endless download holds up no other', async (t) => {
  const { client } = await start(t, {}, { window: WIDEST });
  client.send(get(1, '/begin/write=999999999999'));
  await client.next(DATA, 1);
  client.send(get(3, '/respond=5'), get(5, '/respond=100000'));
  // The connection's window is the bottleneck, as on a slow link.
  for (let round = 0; round < 100; round++) {
    client.send(frame(WINDOW_UPDATE, 0, 0, word(16384)));
    await client.sync();
  }
  const ended = client.all(DATA).filter(({ flags }) => flags & END_STREAM);
  assert.deepEqual(ended.map(({ id }) => id), [3, 5]);
});

for (const stall of ['a closed window', 'a full socket'])
  test(`downloads behind ${stall} take bounded memory`, async (t) => {
    const { server, client } = await start(t, {}, { window: stall === 'a full socket' ? WIDEST : 0 });
    await client.sync();
    const before = server.peakBytes();
    client.socket.pause();
    client.send(widen(), ids(128).map((id) => get(id, '/mark/begin/write=999999999')));
    await server.log.until(() => server.lines('mark').length === 128);
    for (let round = 0; round < 10; round++) await assertServes(server);
    assertGrowth(server, before, 30);
  });

test('head_timeout ends a preface or a head that stays unfinished', async (t) => {
  const server = await startServer(t, { head_timeout: 500 });
  const [silent, later, preface] = [rawHttp2(server), rawHttp2(server), server.connect()];
  preface.resume().write(PREFACE.subarray(0, 10));
  later.send(get(1, '/hang'), frame(HEADERS, 0, 3, head('/mark')));
  await Promise.all([silent.log.untilEnd(), later.log.untilEnd(), once(preface, 'close')]);
  assert.deepEqual(server.lines('mark'), []);
});

test('idle_timeout spares a running handler, and pings do not put it off', async (t) => {
  const { server, client } = await start(t, { idle_timeout: 50 });
  client.send(get(1, '/gate/respond=1'));
  const pinging = setInterval(() => client.send(frame(PING, 0, 0, '12345678')), 5).unref();
  await sleep(150);
  await askHttp2(server.session(), '/open/respond=0');
  await client.answered(1);
  assert.equal(await client.goAwayCode(), NO_ERROR);
  await client.log.untilEnd();
  clearInterval(pinging);
});

test('idle_timeout spares a request that came while the loop was busy', async (t) => {
  const { server, client } = await start(t, { idle_timeout: 500 });
  client.send(get(1, '/respond=0'));
  await client.answered(1);
  rawHttp2(server).send(get(1, '/mark/block=800/respond=0'));
  await server.said('mark');
  client.send(get(3, '/respond=1'));
  // This machine may have taken longer than the limit. Then GOAWAY must say that it was not served.
  const lastServed = (await client.next(GOAWAY)).payload.readUInt32BE();
  assert.equal(client.all(DATA).length, lastServed === 3 ? 1 : 0);
});

test('idle_timeout applies once a stalled stream is reset', async (t) => {
  const { client } = await start(t, { idle_timeout: 50 }, { window: 0 });
  client.send(get(1, '/respond=1'));
  await client.next(HEADERS, 1);
  client.send(cancel(1));
  assert.equal(await client.goAwayCode(), NO_ERROR);
});

test('transfer_timeout ends a stream whose window stays closed', async (t) => {
  const { server, client } = await start(t, { transfer_timeout: 100 }, { window: 0 });
  client.send(get(1, '/respond=999999'), get(3, '/respond=5'));
  assert.equal(await client.resetCode(1), INTERNAL_ERROR);
  await client.log.untilEnd();
  assert.equal(await server.said('finish /respond=999999'), '200 0 cut');
  assert.equal(await server.said('finish /respond=5'), '200 0 cut');
  assert.deepEqual(server.lines('failure'), []);
});

test('transfer_timeout ends a connection that takes no bytes', async (t) => {
  const { server, client } = await start(t, { transfer_timeout: 100 }, { window: WIDEST });
  client.socket.pause();
  client.send(widen(), get(1, '/hang'), get(3, '/begin/write=999999999'));
  assert.equal(await server.said('finish /hang'), '0 0 cut');
  assert.match(await server.said('finish /begin'), / cut$/);
});

test('a stop sends GOAWAY twice, and serves what crossed the first', async (t) => {
  const { server, client } = await start(t);
  client.send(post(1, '/mark/read/respond=1'));
  await server.said('mark');
  await server.stop();
  const ping = await client.next(PING);
  client.send(get(3, '/respond=1'), frame(PING, ACK, 0, ping.payload));
  await client.log.until(() => client.all(GOAWAY).length === 2);
  const [first, second] = client.all(GOAWAY).map(({ payload }) => [payload.readUInt32BE(), payload.readUInt32BE(4)]);
  assert.deepEqual(first, [WIDEST, NO_ERROR]);
  // Unless this machine took more than the second that the server waits.
  if (second[0] !== 1) assert.deepEqual([second, (await client.answered(3)).id], [[3, NO_ERROR], 3]);
  client.send(get(5, '/mark'), frame(DATA, END_STREAM, 1, 'a'));
  await client.answered(1);
  await server.exited();
  assert.equal(server.lines('mark').length, 1);
});

test('a stop spares a request when a busy loop finds both the ping answered and its wait over', async (t) => {
  const { server, client } = await start(t);
  client.send(post(1, '/read/respond=1'), post(3, '/read/mark/block=1300/respond=0'));
  await client.sync();
  await server.stop();
  const ping = await client.log.find(({ type, flags }) => type === PING && !(flags & ACK));
  client.send(frame(DATA, END_STREAM, 3));
  await server.said('mark');
  client.send(frame(PING, ACK, 0, ping.payload));
  await client.log.until(() => client.all(GOAWAY).length >= 2);
  client.send(frame(DATA, END_STREAM, 1, 'a'));
  assert.equal(await server.said('finish /read/respond=1'), '200 1 whole');
});

test('a stop does not wait for a client that ignores it, nor past its grace', async (t) => {
  for (const [options, path] of [[{}, '/mark/respond=0'], [{ grace: 50 }, '/mark/hang']]) {
    const { server, client } = await start(t, options);
    client.send(get(1, path));
    await server.said('mark');
    await server.stop();
    await server.exited();
    assert.equal(server.lines('finish').length, 1);
    assert.deepEqual(server.lines('failure'), []);
  }
});
