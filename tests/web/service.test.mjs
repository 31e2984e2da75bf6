// THREADED: eddy_http_main(), from its start to its end.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import { text } from 'node:stream/consumers';
import test from 'node:test';
import { until } from '../examples/server.mjs';

const program = `${process.env.EDDY_BUILD}/tests/web-service-program`;
const ANY_PORT = '127.0.0.1:0';
const times = (count, make) => Array.from({ length: count }, make);

/** `before` is shell code, and `socket` becomes descriptor 3. */
function launch(t, args, { before = '', socket = 'ignore' } = {}) {
  const stdio = ['pipe', 'pipe', 'pipe', socket];
  const child = spawn('bash', ['-c', `${before}\nexec "$0" "$@"`, program, ...args], { stdio });
  t.after(() => child.kill('SIGKILL'));
  const self = { child, stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (more) => (self[name] += more));
  self.ended = once(child, 'close').then(([status, signal]) => (self.status = status ?? signal));
  self.count = (word) => self.stdout.split('\n').filter((line) => line.startsWith(word)).length;
  self.says = (word, count = 1) =>
    until(() => self.count(word) >= count || assert.equal(self.status, undefined, self.stderr));
  self.stop = async (signal = 'SIGTERM') => {
    child.kill(signal);
    assert.deepEqual([await self.ended, self.stderr], [0, '']);
  };
  return self;
}

async function start(t, args, options) {
  const self = launch(t, args, options);
  await self.says('ready');
  self.address = /^ready (.*)/m.exec(self.stdout)[1];
  return self;
}

function connect(address) {
  const [host, rest] = address.split(':');
  return net.connect(host === 'unix' ? { path: rest } : { host, port: Number(rest) });
}

async function ask(socket, path = '/') {
  socket.write(`GET ${path} HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n`);
  const answer = await text(socket);
  assert.match(answer, /^HTTP\/1.1 200/);
  return answer.split('\r\n\r\n')[1];
}

const get = (address, path) => ask(connect(address), path);

async function connected(address) {
  const socket = connect(address);
  await once(socket, 'connect');
  return socket;
}

const refuses = (address) =>
  connected(address).then(
    (socket) => void socket.destroy(),
    ({ code }) => code === 'ECONNREFUSED',
  );

async function assertFails(service, message) {
  assert.equal(await service.ended, 1);
  assert.match(service.stderr, message);
  assert.equal(service.stderr.match(/^eddy: /gm).length, 1, service.stderr);
}

/** Lends a listening socket to `use`, which must give it to its children at once. */
async function withSocket(use) {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const result = use(server._handle.fd, `127.0.0.1:${server.address().port}`);
  server.close();
  return result;
}

const ACTIVATE = 'export LISTEN_PID=$$ LISTEN_FDS=1';

test('every loop is set up, serves a share of the clients, and is torn down', async (t) => {
  const service = await start(t, [ANY_PORT, 'loops=3', 'log']);
  assert.equal(service.count('setup data'), 3);
  // A loop that a busy machine holds up is passed over for a while, so shares are not exact.
  const shares = {};
  while (Object.values(shares).filter((share) => share >= 10).length < 3) {
    const loop = await get(service.address);
    shares[loop] = (shares[loop] ?? 0) + 1;
    assert.ok(shares[loop] < 200, JSON.stringify(shares));
  }
  await service.stop();
  assert.equal(service.count('teardown data'), 3);
  assert.ok(service.count('finished data') >= 30);
});

test('by default there is a loop for each core that the process may use', async (t) => {
  const [, core] = /Cpus_allowed_list:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'));
  const pinned = await start(t, [ANY_PORT], { before: `taskset -pc ${core} $$ >/dev/null` });
  assert.equal(pinned.count('setup'), 1);
  await pinned.stop('SIGINT');
});

test('a second copy cannot share the port', async (t) => {
  const first = await start(t, [ANY_PORT, 'loops=2']);
  const second = launch(t, [first.address, 'loops=2']);
  await assertFails(second, /^eddy: error: cannot listen on 127.0.0.1:\d+: .*EADDRINUSE.*\n$/);
  assert.equal(second.stdout, '');
  await first.stop();
});

test('a unix socket is served, and removed', async (t) => {
  const folder = fs.mkdtempSync(`${os.tmpdir()}/eddy-service-`);
  const service = await start(t, [`unix:${folder}/socket`, 'loops=2']);
  const loops = new Set();
  await until(async () => loops.add(await get(service.address)).size === 2);
  await service.stop();
  fs.rmdirSync(folder);
});

test('a failure anywhere ends all loops, with one message', async (t) => {
  for (const [setting, message] of [
    ['fail=one-setup', /cannot set up the service[^]*one-setup as asked/],
    ['fail=every-setup', /cannot set up the service[^]*every-setup as asked/],
    ['fail=ready', /ready as asked/],
    ['pattern=GET nowhere', /GET nowhere/],
    ['descriptor=1', /cannot serve descriptor 1/],
    ['grace=-1', /must not be negative/],
  ]) {
    const service = launch(t, [ANY_PORT, 'loops=3', setting]);
    await assertFails(service, message);
    assert.equal(service.count('ready'), 0);
    assert.equal(service.count('teardown'), service.count('setup'));
  }
  await assertFails(launch(t, ['-']), /no address/);
  await assertFails(launch(t, ['-'], { before: `${ACTIVATE}2` }), /LISTEN_FDS is 12/);
  await assertFails(launch(t, [ANY_PORT], { before: 'export EDDY_BACKEND=none' }), /EDDY_BACKEND/);
  for (const [setting, signal] of [
    ['fail=later', 'SIGUSR2'],
    ['fail=teardown', 'SIGTERM'],
  ]) {
    const service = await start(t, [ANY_PORT, 'loops=3', setting]);
    service.child.kill(signal);
    await assertFails(service, /as asked/);
  }
});

test('a stop cancels a setup that waits', async (t) => {
  const service = launch(t, [ANY_PORT, 'loops=2', 'slow-setup']);
  await service.says('waiting');
  await service.says('setup');
  await service.stop();
  assert.deepEqual([service.count('ready'), service.count('teardown')], [0, 1]);
});

test('handlers on every loop see the stop, and finish', async (t) => {
  const service = await start(t, [ANY_PORT, 'loops=3']);
  const answers = times(6, () => get(service.address, '/stop'));
  await service.says('handling early', 6);
  await service.stop();
  assert.deepEqual(await Promise.all(answers), Array(6).fill('stopping'));
});

test('handlers are cancelled when the grace is over', async (t) => {
  const service = await start(t, [ANY_PORT, 'loops=2', 'grace=500']);
  const cut = assert.rejects(get(service.address, '/for-ever'));
  await service.says('handling');
  await service.stop();
  await cut;
});

for (const path of ['/for-ever', '/block'])
  test(`a second signal does not wait for ${path}`, async (t) => {
    const service = await start(t, [ANY_PORT, 'loops=2', 'grace=600000']);
    const cut = assert.rejects(get(service.address, path));
    await service.says('handling');
    service.child.kill('SIGTERM');
    await until(() => refuses(service.address));
    service.child.kill('SIGINT');
    assert.deepEqual([await service.ended, service.stderr], [130, '']);
    await cut;
  });

for (const busy of [true, false])
  test(`a signal that is repeated at once counts as one, while ${busy ? 'busy' : 'idle'}`, async (t) => {
    const service = await start(t, [ANY_PORT, 'loops=2', 'grace=600000']);
    const end = busy ? assert.rejects(get(service.address, '/for-ever')) : service.ended;
    if (busy) await service.says('handling');
    const begun = performance.now();
    const repeating = setInterval(() => service.child.kill('SIGTERM'), 1);
    await end.finally(() => clearInterval(repeating));
    assert.ok(performance.now() - begun >= 50);
    assert.equal(service.stderr, '');
  });

test('a loop that is stuck holds up no new client, and shows in the dump', async (t) => {
  const service = await start(t, [ANY_PORT, 'loops=2']);
  const blocked = get(service.address, '/block');
  await service.says('handling');
  const others = new Set(await Promise.all(times(20, () => get(service.address))));
  // TSan holds a signal back from a thread that is inside a system call which it does not wrap.
  if (process.env.EDDY_SANITIZE !== 'thread') {
    service.child.kill('SIGUSR1');
    await until(() => service.stderr.match(/blocking pool.*\n/g)?.length === 3);
    assert.deepEqual(service.stderr.match(/loop \d of 3/g).sort(), times(3, (_, i) => `loop ${i + 1} of 3`));
    assert.equal(service.stderr.match(/: running/g).length, 1);
    service.stderr = '';
  }
  service.child.stdin.end();
  assert.ok(!others.has(await blocked));
  await until(async () => (await get(service.address)) === (await blocked));
  await service.stop();
});

test('a program that handles SIGUSR1 keeps it', async (t) => {
  const service = await start(t, [ANY_PORT, 'loops=2', 'own-signal']);
  service.child.kill('SIGUSR1');
  await service.says('signal');
  await service.stop();
});

for (const limit of [0, 2])
  test(`a stop serves all who had connected, with max_connections ${limit}`, async (t) => {
    const service = await start(t, [ANY_PORT, 'loops=1', `connections=${limit}`]);
    const answers = [get(service.address, '/block')];
    await service.says('handling');
    // More than eddy queues, so that some are still in the kernel's backlog.
    for (let i = 0; i < 200; i++) answers.push(ask(await connected(service.address)));
    service.child.kill('SIGTERM');
    await until(() => refuses(service.address));
    service.child.stdin.end();
    await Promise.all(answers);
    assert.deepEqual([await service.ended, service.stderr], [0, '']);
  });

test('the limit on descriptors is raised', async (t) => {
  const service = await start(t, [ANY_PORT, 'loops=2'], { before: 'ulimit -Sn 100' });
  const sockets = await Promise.all(times(200, () => connected(service.address)));
  for (const socket of sockets.reverse()) await ask(socket);
  await service.stop();
});

test('a descriptor takes the place of the address', (t) =>
  withSocket(async (socket, address) => {
    const service = await start(t, ['-', 'loops=2', 'descriptor=3'], { socket });
    assert.equal(service.address, address);
    await get(address);
    await service.stop();
  }));

test("another process's LISTEN_FDS is ignored", async (t) => {
  await (await start(t, [ANY_PORT, 'loops=1'], { before: `${ACTIVATE} LISTEN_PID=1` })).stop();
});

test('under load, no request fails while the socket passes from process to process', (t) =>
  withSocket(async (socket, address) => {
    const before = `read -r; ${ACTIVATE}`;
    const generations = times(6, () => launch(t, [ANY_PORT, 'loops=2'], { before, socket }));
    const served = {};
    let done = false;
    const load = times(16, async () => {
      while (!done) {
        const [pid] = (await get(address)).split('/');
        served[pid] = (served[pid] ?? 0) + 1;
      }
    });
    async function restart() {
      for (const [index, next] of generations.entries()) {
        const previous = generations[index - 1];
        // Half of them overlap, and half leave the socket unserved for a while, as systemd does.
        if (index % 2) await previous.stop();
        next.child.stdin.write('\n');
        await next.says('ready');
        if (index % 2 === 0) await previous?.stop();
        await until(() => served[next.child.pid] >= 200);
      }
      done = true;
    }
    await Promise.all([...load, restart()]);
    await generations.at(-1).stop();
  }));
