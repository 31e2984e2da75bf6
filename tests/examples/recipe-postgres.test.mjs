import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { on, once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import net from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test, { after, before } from 'node:test';
import { NEVER, requireRecipe, startRecipe, success } from './recipes.mjs';
import { connect, freePort, until } from './server.mjs';

requireRecipe('postgres-cancel');

const output = (...command) => execFileSync(...command, { encoding: 'utf8' }).trim();
const programs = output('pg_config', ['--bindir']);
if (!existsSync(join(programs, 'initdb'))) {
  console.log("skipped: PostgreSQL's server is not installed");
  process.exit(77);
}

const ENDLESS = 'SELECT pg_sleep(3600)';
// libpq and the server would both obey PGHOSTADDR, PGDATA and the like.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^PG/.test(name)));
const folder = mkdtempSync(join(tmpdir(), 'eddy-postgres-'));
let server, serverPort;
let log = '';

before(async () => {
  const options = { cwd: folder, env: { ...env, LC_ALL: 'C' } };
  // PostgreSQL refuses to run as root.
  if (process.getuid() === 0) {
    [options.uid, options.gid] = ['-u', '-g'].map((flag) => Number(output('id', [flag, 'nobody'])));
    chownSync(folder, options.uid, options.gid);
  }
  execFileSync(join(programs, 'initdb'), ['-D', 'data', '-U', 'test', '-A', 'trust', '-N'], options);
  serverPort = await freePort();
  const flags = ['-D', 'data', '-F', '-h', '127.0.0.1', '-p', `${serverPort}`, '-k', ''];
  server = spawn(join(programs, 'postgres'), flags, options);
  server.stderr.on('data', (text) => (log += text));
  await until(() => {
    assert.equal(server.exitCode, null, log);
    return log.includes('ready to accept connections');
  });
});

after(async () => {
  if (server?.kill('SIGINT')) await once(server, 'close');
  rmSync(folder, { recursive: true });
});

function start(t, port, ...statements) {
  const conninfo = `host=127.0.0.1 port=${port} user=test dbname=postgres gssencmode=disable`;
  return startRecipe(t, 'postgres-cancel', [conninfo, ...statements.flat()], env);
}

/** Stands between the recipe and the server. Each connection waits until the test passes it on. */
async function startProxy(t) {
  const proxy = net.createServer((client) => t.after(() => client.destroy()));
  t.after(() => proxy.close());
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const clients = on(proxy, 'connection');
  return {
    port: proxy.address().port,
    accept: async () => (await clients.next()).value[0],
    async passOn(client) {
      const upstream = await connect(serverPort);
      t.after(() => upstream.destroy());
      client.pipe(upstream).pipe(client);
    },
  };
}

test('a deadline stops the query on the server, and the same session goes on', async (t) => {
  const session = [NEVER, 'SELECT pg_backend_pid()'];
  const recipe = start(t, serverPort, session, ['200', ENDLESS], session);
  const pid = await recipe.line();
  assert.match(pid, /^\d+$/);
  assert.deepEqual(await recipe.end(), success('timed out', pid));
  await until(() => log.includes(`[${pid}] ERROR:  canceling statement due to user request`));
});

test('the loop runs while it connects and cancels, and a lost request is repeated', async (t) => {
  const proxy = await startProxy(t);
  const recipe = start(t, proxy.port, ['200', ENDLESS], [NEVER, 'SELECT 6 * 7']);
  const session = await proxy.accept();
  await recipe.ticking();
  await proxy.passOn(session);

  const ignored = await proxy.accept();
  await recipe.ticking();
  ignored.resume().end();
  (async () => {
    for (;;) await proxy.passOn(await proxy.accept());
  })();
  assert.deepEqual(await recipe.end(), success('timed out', '42'));
});

test('a query that finishes before it can be cancelled gives its result', async (t) => {
  const proxy = await startProxy(t);
  const gate = start(t, serverPort, [NEVER, 'SELECT 1 FROM pg_advisory_lock(1)'], [NEVER, ENDLESS]);
  assert.equal(await gate.line(), '1');
  const recipe = start(t, proxy.port, ['200', "SELECT 'late' FROM pg_advisory_lock(1)"]);
  await proxy.passOn(await proxy.accept());
  const request = await proxy.accept();

  const release =
    "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND granted";
  assert.deepEqual(await start(t, serverPort, [NEVER, release]).end(), success('t'));
  request.resume().end();
  (async () => {
    for (;;) (await proxy.accept()).resume().end();
  })();
  assert.deepEqual(await recipe.end(), success('late'));
});

test('a large statement, a large result and an error leave the connection usable', async (t) => {
  const recipe = start(
    t,
    serverPort,
    [NEVER, `SELECT length('${'x'.repeat(100_000)}')`],
    [NEVER, 'SELECT generate_series(5, 200000)'],
    [NEVER, 'SELECT 1 / 0'],
    [NEVER, 'CREATE TABLE t ()'],
  );
  assert.deepEqual(await recipe.end(), success('100000', '5', 'failed: division by zero', 'ok'));
});

test("a failure to connect has libpq's message", async (t) => {
  const proxy = await startProxy(t);
  const recipe = start(t, proxy.port);
  (await proxy.accept()).resume().end();
  const { status, errors } = await recipe.end();
  assert.equal(status, 1);
  assert.match(errors, /connection to server at "127.0.0.1"/);
});
