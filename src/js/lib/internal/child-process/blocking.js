'use strict';
// spawnSync(), execFileSync() and execSync().

const binding = require('binding:child_process');
const { defineError, ERR_UNSUPPORTED } = require('../errors');
const { toBytes } = require('../fs/arguments');
const { splitArguments, withShell } = require('./exec');
const options = require('./options');

const ETIMEDOUT = -110;
const ENOBUFS = -105;
/** The longest timeout whose nanoseconds fit 64 bits with room to spare. */
const LONGEST_TIMEOUT = 2 ** 42;

/** @param {any} file @param {any} [args] @param {any} [given] @returns {Record<string, any>} */
function spawnSync(file, args, given) {
  const launch = options.toLaunch(file, args, given);
  options.validateLimits(launch);
  const { input, encoding, maxBuffer = options.DEFAULT_MAX_BUFFER, timeout, killSignal } = launch;
  const listed = options.listStdio(launch.stdio);
  if (listed.includes('ipc'))
    throw defineError('ERR_IPC_SYNC_FORK', Error, 'IPC cannot be used with synchronous forks')();
  const stdio = listed.map(options.toStdio);
  if (stdio.includes(binding.PIPE, 3))
    throw ERR_UNSUPPORTED('pipes beyond stdio[2] in spawnSync()');
  const piped = stdio.map((fd) => fd === binding.PIPE);
  if (piped[0]) stdio[0] = binding.IGNORE; // unless there is input
  const bytes = input
    ? toBytes(input, encoding === 'buffer' ? undefined : encoding, 'options.stdio[0]')
    : undefined;
  const limits = {
    maxBuffer: Math.min(Math.max(maxBuffer ?? Infinity, 1), Number.MAX_SAFE_INTEGER),
    timeout: Math.min(timeout ?? 0, LONGEST_TIMEOUT),
    killSignal: options.toSignalNumber(killSignal ?? 'SIGTERM'),
  };
  const inputBytes = typeof bytes === 'string' ? require('node:buffer').Buffer.from(bytes) : bytes;
  if (listed.some((each) => each._handle)) require('./lend').prepareInputs(listed);
  const outcome = binding.run({ __proto__: null, ...launch, ...limits, stdio }, inputBytes);

  /** @param {number} errno */
  const failure = (errno) => ({ error: options.launchError(errno, 'spawnSync', launch) });
  if (typeof outcome === 'number') {
    return {
      ...failure(outcome),
      status: null,
      signal: null,
      output: null,
      pid: 0,
      stdout: null,
      stderr: null,
    };
  }
  const decode = (/** @type {any} */ data) =>
    encoding && encoding !== 'buffer' ? data.toString(encoding) : data;
  const output = stdio.map((_, i) =>
    i > 0 && piped[i] ? decode(i === 1 ? outcome.out : outcome.err) : null,
  );
  const [status, signal] = options.describeEnding(outcome.ending);
  const problem =
    (outcome.truncated && failure(ENOBUFS)) || (outcome.timedOut && failure(ETIMEDOUT));
  return {
    ...problem,
    status,
    signal,
    output,
    pid: outcome.pid,
    stdout: output[1],
    stderr: output[2],
  };
}

/**
 * @param {Record<string, any>} result
 * @param {Record<string, any>} given
 * @param {string} command
 */
function outputOrThrow(result, given, command) {
  const { stderr, error, status } = result;
  if (!given.stdio && stderr?.length > 0) process.stderr.write(stderr);
  if (!error && status === 0) return result.stdout;
  throw Object.assign(
    error ?? new Error(`Command failed: ${command}${stderr?.length > 0 ? `\n${stderr}` : ''}`),
    result,
  );
}

/** @param {any} file @param {any[]} rest */
function execFileSync(file, ...rest) {
  const [args, given] = splitArguments(rest);
  return outputOrThrow(
    spawnSync(file, args, given),
    given,
    [given.argv0 || file, ...args].join(' '),
  );
}

/** @param {any} command @param {any} [given] */
function execSync(command, given) {
  given = withShell(command, given);
  return outputOrThrow(spawnSync(command, given), given, command);
}

module.exports = { spawnSync, execFileSync, execSync };
