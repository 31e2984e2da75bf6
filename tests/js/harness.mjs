// Runs scripts on eddy and on the Node that runs the tests, and compares what they do.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';

const TIME_LIMIT = 120_000;

export const eddy = path.resolve(process.env.EDDY_BUILD ?? 'build', 'eddy');

/** The QuickJS that the build found: its library, and the prefix that it is installed in. */
export const engine = {
  get archive() {
    const cache = fs.readFileSync(path.join(path.dirname(eddy), 'CMakeCache.txt'), 'utf8');
    return /^EDDY_QUICKJS_ARCHIVE:\w+=(.*)/m.exec(cache)[1];
  },
  get prefix() {
    return this.archive.replace(/(.*)\/lib\w*\/.*/, '$1');
  },
};

/** Returns a new folder that holds `files`, by relative path, until the tests end. */
export function temporaryFolder(files = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'eddy-js-')));
  process.setMaxListeners(0).on('exit', () => fs.rmSync(folder, { recursive: true, force: true }));
  for (const [name, contents] of Object.entries(files)) {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const isData = typeof contents === 'string' || Buffer.isBuffer(contents);
    fs.writeFileSync(file, isData ? contents : JSON.stringify(contents));
  }
  return folder;
}

/**
 * Runs a command to its end, by default in an empty folder. Gives {status, signal, stdout,
 * stderr}.
 */
export async function run(command, args, { input = '', env, cwd = temporaryFolder() } = {}) {
  const child = spawn(command, args, {
    cwd,
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...env },
    timeout: TIME_LIMIT,
    killSignal: 'SIGKILL',
  });
  child.stdin.on('error', () => {}).end(input);
  const [stdout, stderr, [status, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  return { status, signal, stdout, stderr };
}

/** Checks that eddy gives Node's standard output and exit status, and returns eddy's outcome. */
export async function compare(args, options) {
  // While V8 optimises a function on another thread, it keeps garbage alive through a gc().
  const nodeOptions = args.includes('--expose-gc') ? ['--no-concurrent-recompilation'] : [];
  const [expected, actual] = await Promise.all([
    run(process.execPath, [...nodeOptions, ...args], options),
    run(eddy, args, options),
  ]);
  assert.notEqual(expected.stdout, '', `the script prints nothing on Node\n${expected.stderr}`);
  const outcome = ({ stdout, status, signal }) => ({ stdout: stdout.split('\n'), status, signal });
  try {
    assert.deepEqual(outcome(actual), outcome(expected));
  } catch (error) {
    error.message += `\neddy's standard error:\n${actual.stderr}`;
    throw error;
  }
  assert.doesNotMatch(actual.stderr, /Sanitizer|runtime error:/);
  return actual;
}

/** Runs a shell command in which `js` runs `CODE` on `RUNTIME`. */
export function shell(RUNTIME, command, CODE) {
  const env = { RUNTIME, CODE, TERM: 'xterm', SHELL: '/bin/sh' };
  return run('sh', ['-c', `js() { "$RUNTIME" -e "$CODE"; }; ${command}`], { env });
}

/** Checks that the command prints the same with both runtimes, and returns that. */
export async function compareShell(command, code) {
  const runs = [process.execPath, eddy].map((runtime) => shell(runtime, command, code));
  const [expected, actual] = await Promise.all(runs);
  assert.equal(actual.stdout, expected.stdout, actual.stderr);
  return actual.stdout;
}

/**
 * Adds a test for each script directly in scripts/NAME. A script must end with status 0, unless it
 * holds a line such as "// status: 1".
 */
export function compareScripts(name) {
  const folder = path.join(import.meta.dirname, 'scripts', name);
  for (const script of fs.readdirSync(folder).filter((each) => /\.[cm]?js$/.test(each))) {
    test(`${name}/${script} behaves as on Node`, async () => {
      const file = path.join(folder, script);
      const wanted = /^\/\/ status: (\d+)$/m.exec(fs.readFileSync(file, 'utf8'))?.[1] ?? 0;
      const { status, stderr } = await compare([file]);
      assert.equal(status, Number(wanted), stderr);
    });
  }
}
