import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import test from 'node:test';
import { fileURLToPath } from 'node:url';
import { connect, until } from './server.mjs';

const program = (name) => `${process.env.EDDY_BUILD}/examples/embed/${name}`;
const needs = (name) => ({ timeout: 120_000, skip: !existsSync(program(name)) && 'not built' });
const rules = fileURLToPath(new URL('../../examples/embed/game.js', import.meta.url));

function fileWith(t, name, text) {
  const folder = mkdtempSync(join(tmpdir(), 'eddy-embed-'));
  t.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

function lineReader(input) {
  const lines = createInterface({ input })[Symbol.asyncIterator]();
  return async () => (await lines.next()).value;
}

async function startGame(t, ...args) {
  const screen = spawn('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp'], { stdio: 'pipe' });
  t.after(() => screen.kill());
  const env = {
    ...process.env,
    DISPLAY: `:${await lineReader(screen.stdout)()}`,
    SDL_VIDEODRIVER: 'x11',
    SDL_RENDER_DRIVER: 'software',
    SDL_FRAMEBUFFER_ACCELERATION: '0',
    // SDL would look for the machine's buses, and libdbus leaks when it does.
    DBUS_SESSION_BUS_ADDRESS: 'disabled:',
    DBUS_SYSTEM_BUS_ADDRESS: 'disabled:',
  };
  const child = spawn(program('game'), args, { env });
  t.after(() => child.kill('SIGKILL'));
  const [line, errorLine] = [lineReader(child.stdout), lineReader(child.stderr)];
  return { child, line, errorLine, exited: once(child, 'exit') };
}

test('GLib runs the work that its own callbacks start', needs('glib'), (t) => {
  const file = fileWith(t, 'notes', 'hello');
  const options = { encoding: 'utf8', timeout: 60_000 };
  const { status, stdout, stderr } = spawnSync(program('glib'), [file, `${file}.gone`], options);
  assert.deepEqual(stdout.trimEnd().split('\n').sort(), [
    `GLib: open ${file}`,
    `GLib: open ${file}.gone`,
    `eddy: ${file} has 5 bytes`,
  ]);
  assert.match(stderr, /gone: No such file/);
  assert.equal(status, 1);
});

test("the game's script uses timers, a file and a socket", needs('game'), async (t) => {
  const scores = fileWith(t, 'best', '0.5\n');
  const game = await startGame(t, rules, scores);
  const [, port] = /^best score 0.5; commands on port (\d+)$/.exec(await game.line());
  const player = await connect(Number(port));
  t.after(() => player.destroy());
  const answer = lineReader(player);
  const say = (command) => (player.write(`${command}\n`), answer());

  await until(async () => !(await say('score')).endsWith('falling 0'));
  await say('drop 320');
  await until(async () => !(await say('score')).startsWith('score 0'));
  await say('save');
  assert.ok(Number(readFileSync(scores, 'utf8')) >= 1);
  await say('quit');
  const summary = await game.line();
  t.diagnostic(summary);
  const [, frames, rate] = /^(\d+) frames, ([\d.]+) a second$/.exec(summary);
  assert.ok(Number(frames) >= 60 && Number(rate) < 61, summary);
  assert.deepEqual(await game.exited, [0, null]);
});

test('the game outlives a script that fails and exits', needs('game'), async (t) => {
  const source = `let frames = 0;
    game.update = () => { if (++frames === 3) throw new Error('a bad frame'); };
    setInterval(() => frames > 5 && process.exit(9));
    process.on('exit', () => console.log('script ended'));`;
  const game = await startGame(t, fileWith(t, 'bad.js', source));
  assert.equal(await game.errorLine(), 'script: Error: a bad frame');
  assert.equal(await game.line(), 'script ended');
  game.child.kill('SIGTERM'); // SDL makes this a quit event
  assert.match(await game.line(), /^\d+ frames/);
  assert.deepEqual(await game.exited, [0, null]);
});
