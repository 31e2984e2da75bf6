// One measurement's processes and files, which all end with it.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildFolder, usageTool } from './programs.mjs';

/** @import { Readable } from 'node:stream' */
/** @import { Program } from './programs.mjs' */

// It triples node's start-up. npm may need it, so only measured programs go without.
const environment = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };

/** @type {(pid: string, file: string) => string} Empty for a process that has just ended. */
function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** A running program with its children, which share a process group of their own. */
export class Process {
  /** @type {AsyncIterator<string> | undefined} */
  #lines;
  #ended = false;

  /**
   * @param {string[]} argv
   * @param {Record<string, string>} env
   * @param {string} cwd
   */
  constructor([file, ...args], env, cwd) {
    this.child = spawn(file, args, {
      cwd,
      env: { ...environment, XDG_STATE_HOME: cwd, ...env },
      detached: true,
      stdio: ['pipe', 'pipe', 'inherit', 'pipe'],
    });
    this.stdout = /** @type {Readable} */ (this.child.stdout);
    /** @type {Promise<number | string>} Its exit status, its signal, or why it did not start. */
    this.exited = once(this.child, 'exit').then(
      ([status, signal]) => status ?? signal,
      (error) => error.message,
    );
    this.exited.then(() => {
      this.kill();
      this.#ended = true;
    });
  }

  /** Returns the next line of its standard output. */
  async line() {
    this.#lines ??= createInterface({ input: this.stdout })[Symbol.asyncIterator]();
    const { value, done } = await this.#lines.next();
    if (done) throw new Error(`${this.child.spawnfile} ended early: ${await this.exited}`);
    return /** @type {string} */ (value);
  }

  /** @param {number} port Waits until this accepts connections on 127.0.0.1. */
  async listening(port) {
    while (!this.#ended) {
      const socket = connect(port, '127.0.0.1');
      const accepted = await once(socket, 'connect').catch(() => false);
      socket.destroy();
      if (accepted) return;
      await sleep(5);
    }
    throw new Error(`${this.child.spawnfile} ended before it listened: ${await this.exited}`);
  }

  #group() {
    const members = readdirSync('/proc').filter((pid) => {
      const [state, , group] = readProc(pid, 'stat').split(') ').at(-1)?.split(' ') ?? [];
      return state !== 'Z' && group === String(this.child.pid);
    });
    if (members.length === 0) throw new Error(`${this.child.spawnfile} is no longer running`);
    return members;
  }

  /** Returns the nanoseconds of CPU that it and its live children have used. */
  cpu() {
    return Number(execFileSync(usageTool.argv[0], ['cpu', ...this.#group()]));
  }

  /** Returns the most bytes that it and its live children have had resident. */
  peakMemory() {
    const peaks = this.#group().map((pid) => /VmHWM:\s*(\d+)/.exec(readProc(pid, 'status'))?.[1]);
    return peaks.reduce((sum, kibibytes) => sum + Number(kibibytes) * 1024, 0);
  }

  /** @param {NodeJS.Signals} [signal] Signals the whole group. */
  kill(signal = 'SIGKILL') {
    if (this.#ended || !this.child.pid) return;
    try {
      process.kill(-this.child.pid, signal);
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'ESRCH') throw error;
    }
  }
}

/** @type {Set<Trial>} */
const openTrials = new Set();
process.on('exit', () => openTrials.forEach((trial) => trial.abandon()));

export class Trial {
  /** @type {Process[]} */
  #processes = [];
  /** The programs' working folder. /tmp may be memory, where a sync would cost nothing. */
  folder = mkdtempSync(join(buildFolder, 'bench', 'trial-'));

  constructor() {
    openTrials.add(this);
  }

  /**
   * Starts a program, such as a server, that runs until the trial ends.
   * @param {Program} program
   * @param {(string | number)[]} [args]
   */
  start(program, args = []) {
    if (!openTrials.has(this)) throw new Error('the trial has ended');
    const started = new Process([...program.argv, ...args.map(String)], program.env, this.folder);
    this.#processes.push(started);
    return started;
  }

  /**
   * Runs a program to its end, and throws unless it succeeds. `figure` is the number on its last
   * line, `wall` and `cpu` are nanoseconds, and `peakMemory` is bytes.
   * @param {Program} program
   * @param {(string | number)[]} [args]
   */
  async run(program, args) {
    const argv = [...usageTool.argv, 'run', ...program.argv];
    const started = this.start({ ...program, argv }, args);
    started.child.stdin?.end();
    const [output, usage, status] = await Promise.all([
      text(started.stdout),
      text(/** @type {Readable} */ (started.child.stdio[3])),
      started.exited,
    ]);
    if (status !== 0) throw new Error(`${program.argv.join(' ')} failed: ${status}`);
    const [wall, cpu, peakMemory] = usage.split(' ').map(Number);
    return { output, figure: Number(output.trim().split('\n').at(-1)), wall, cpu, peakMemory };
  }

  /** Returns a port of 127.0.0.1 that nothing listens on. */
  async freePort() {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
    await once(server.close(), 'close');
    return port;
  }

  /** Kills the processes and removes the folder, without waiting. */
  abandon() {
    openTrials.delete(this);
    for (const started of this.#processes) started.kill();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Also waits for the processes, so that their exit does not slow the next trial. */
  async end() {
    this.abandon();
    await Promise.all(this.#processes.map((started) => started.exited));
  }
}
