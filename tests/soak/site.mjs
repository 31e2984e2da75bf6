// The soak's folder and processes, none of which outlasts it.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

const KEPT_ERRORS = 4096;

export class Site {
  #children = new Set();
  #daemons = new Set();

  constructor(build) {
    this.build = build;
    this.eddy = path.join(build, 'eddy');
    this.folder = fs.mkdtempSync(path.join(os.tmpdir(), 'eddy-soak-'));
    process.on('exit', () => {
      for (const child of this.#children) child.kill('SIGKILL');
      fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    });
  }

  /** The child also has `ended`, for its status or signal, and the end of its `errors`. */
  spawn(program, args, input = '', env = {}) {
    const child = spawn(program, args, { cwd: this.folder, env: { ...process.env, ...env } });
    this.#children.add(child);
    child.errors = '';
    child.stdin.on('error', () => {}).end(input);
    child.stderr.on('data', (chunk) => (child.errors = (child.errors + chunk).slice(-KEPT_ERRORS)));
    child.ended = once(child, 'close').then(([status, signal]) => {
      this.#children.delete(child);
      const report = `${child.spawnargs.join(' ')} ended with ${status ?? signal}\n${child.errors}`;
      assert.ok(!this.#daemons.has(child), report);
      assert.ok([null, 'SIGKILL', 'SIGTERM'].includes(signal), report);
      assert.doesNotMatch(child.errors, /Sanitizer|runtime error:/);
      return status ?? signal;
    });
    return child;
  }

  /** Starts a process that must run until stop(), and then end with status 0. */
  daemon(...args) {
    const child = this.spawn(...args);
    this.#daemons.add(child);
    return child;
  }

  /** Runs a process that must succeed, and gives its output. */
  async run(...args) {
    const child = this.spawn(...args);
    const output = await text(child.stdout);
    assert.equal(await child.ended, 0, child.errors);
    return output;
  }

  async stop() {
    const daemons = [...this.#daemons];
    this.#daemons.clear();
    for (const child of daemons) child.kill('SIGTERM');
    for (const child of daemons) assert.equal(await child.ended, 0, child.errors);
  }
}

export const linesOf = (child) => createInterface({ input: child.stdout });

/** Waits for a line of output that matches, and discards the rest. */
export function lineFrom(child, pattern) {
  return new Promise((resolve, reject) => {
    linesOf(child).on('line', (line) => pattern.test(line) && resolve(pattern.exec(line)));
    child.ended.then(() => reject(new Error(`${child.spawnfile} ended early\n${child.errors}`)));
  });
}
