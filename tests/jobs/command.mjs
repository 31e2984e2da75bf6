// Runs `eddy jobs` in folders of its own, on a SQLite file or on a Redis that it starts.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { describe } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { eddy, temporaryFolder } from '../js/harness.mjs';

export { eddy };

const PATIENCE = 120_000;

/** As a command's input: a pipe that stays open, for the test to write to. */
export const OPEN = Symbol('open');

export const numbers = (count) => Array.from({ length: count }, (_, i) => String(i + 1));
export const lines = (items) => items.map((item) => `${item}\n`).join('');

/** The arguments that run a shell script, with the item as $1. */
export const sh = (script) => ['--', 'sh', '-c', script, 'sh', '{}'];

/** A run's arguments, with --resume. */
export const resumed = ([run, ...rest]) => [run, '--resume', ...rest];

export async function until(condition) {
  for (const end = Date.now() + PATIENCE; !(await condition()); await sleep(15)) {
    assert.ok(Date.now() < end, `never: ${condition}`);
  }
}

/** A zombie that nobody has reaped yet has ended too. */
export function isRunning(pid) {
  try {
    return !/\) [ZX]/.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export async function startRedis(t, ...settings) {
  const probe = net.createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const options = ['--bind', '127.0.0.1', '--port', port, '--save', '', '--appendonly', 'yes'];
  const server = new Folder(t).spawn('redis-server', [...options, ...settings]);
  await until(() => server.stdout.includes('Ready to accept connections'));
  return { url: `redis://127.0.0.1:${port}`, port, server };
}

class Running {
  #chunks = [];
  stderr = '';

  constructor(child) {
    this.child = child;
    child.stdout.on('data', (chunk) => this.#chunks.push(chunk));
    child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.ended = once(child, 'close').then(([status, signal]) => {
      assert.doesNotMatch(this.stderr, /Sanitizer|runtime error:/);
      return Object.assign(this, { status, signal });
    });
  }

  get bytes() {
    return Buffer.concat(this.#chunks);
  }

  get stdout() {
    return this.bytes.toString();
  }

  kill(signal) {
    this.child.kill(signal);
    return this.ended;
  }
}

export class Folder {
  constructor(t, env = {}) {
    this.t = t;
    this.path = temporaryFolder();
    this.state = temporaryFolder();
    const own = { EDDY_STORE: undefined, XDG_STATE_HOME: this.state, NODE_EXTRA_CA_CERTS: undefined };
    this.env = { ...process.env, ...own, ...env };
  }

  write(name, contents, options) {
    fs.writeFileSync(path.join(this.path, name), contents, options);
  }

  /** The path of the store that has this folder's runs. */
  get runsStore() {
    const folder = path.join(this.state, 'eddy');
    return path.join(folder, fs.readdirSync(folder).find((name) => name.endsWith('.db')));
  }

  has(name) {
    return fs.existsSync(path.join(this.path, name));
  }

  /** The lines of a file that commands append to. */
  lines(name) {
    const text = this.has(name) ? fs.readFileSync(path.join(this.path, name), 'utf8') : '';
    return text.split('\n').slice(0, -1);
  }

  spawn(program, args, input = '') {
    const options = { cwd: this.path, env: this.env, timeout: PATIENCE, killSignal: 'SIGKILL' };
    const running = new Running(spawn(program, args, options));
    running.child.stdin.on('error', () => {});
    if (input !== OPEN) running.child.stdin.end(input);
    this.t.after(() => running.kill('SIGKILL'));
    return running;
  }

  /** Runs a shell line, in which `eddy` is the command under test. */
  shell(line) {
    return this.spawn('bash', ['-c', `PATH=${path.dirname(eddy)}:$PATH; ${line}`]).ended;
  }

  start(args, input) {
    return this.spawn(eddy, ['jobs', ...args], Array.isArray(input) ? lines(input) : input);
  }

  /** Runs a subcommand to its end, and checks its exit status. */
  async jobs(args, input, status = 0) {
    const outcome = await this.start(args, input).ended;
    assert.equal(outcome.status, status, outcome.stderr);
    return outcome;
  }

  /** Like jobs(), with no terminal to ask at, even if the tests have one. */
  async unattended(args, items, status = 0) {
    const outcome = await this.spawn('setsid', ['-w', eddy, 'jobs', ...args], lines(items)).ended;
    assert.equal(outcome.status, status, outcome.stderr);
    return outcome;
  }

  /** Checks that a subcommand is refused, with a message and no output. */
  async refused(args, message, input) {
    const outcome = await this.jobs(args, input, 2);
    assert.match(outcome.stderr, message);
    assert.equal(outcome.stdout, '');
    return outcome;
  }

  async status(...args) {
    return JSON.parse((await this.jobs(['status', '--json', ...args])).stdout);
  }

  /** As [waiting, running, done, failed]. */
  async counts(...args) {
    const { waiting, running, done, failed } = await this.status(...args);
    return [waiting, running, done, failed];
  }

  async results(...args) {
    const { bytes } = await this.jobs(['results', '--json', ...args]);
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return text.split('\n').slice(0, -1).map(JSON.parse);
  }
}

/** Declares tests twice. `await open(t)` gives each a new folder with an empty store. */
export function onEachStore(declare) {
  describe('SQLite', { concurrency: 4 }, () => declare(async (t) => new Folder(t)));
  describe('Redis', { concurrency: 4 }, () =>
    declare(async (t) => new Folder(t, { EDDY_STORE: (await startRedis(t)).url })),
  );
}
