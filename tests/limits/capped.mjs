// Runs the command under a cap on memory, and on time. The time is the processor's, which a loaded
// machine does not lengthen. The caps are many times what a case needs.
import assert from 'node:assert/strict';
import path from 'node:path';
import { eddy, run, temporaryFolder } from '../js/harness.mjs';

const CPU_SECONDS = 10;

/** Runs a shell line, in which `eddy` is the command under test. */
export async function capped(line, { files, mebibytes = 400, input } = {}) {
  const caps = `ulimit -t ${CPU_SECONDS} -d ${mebibytes * 1024} -c 0`;
  const PATH = `${path.dirname(eddy)}:${process.env.PATH}`;
  const env = { PATH, EDDY_STORE: undefined, XDG_STATE_HOME: temporaryFolder() };
  // timeout ends the whole group, so that a hang leaves nothing behind.
  return run('timeout', ['-s', 'KILL', '100', 'bash', '-c', `${caps} && ${line}`], { cwd: temporaryFolder(files), env, input });
}

export async function assertRefused(line, status, message, options) {
  const outcome = await capped(line, options);
  assert.match(outcome.stderr, message);
  assert.equal(outcome.status, status, outcome.stderr);
}
