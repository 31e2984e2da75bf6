'use strict';
// execFile() and exec(), which gather a child's output.

const { Buffer } = require('node:buffer');
const { clearTimeout, setTimeout } = require('node:timers');
const { defineError } = require('../errors');
const { validateFunction, validateObject } = require('../validators');
const { DEFAULT_MAX_BUFFER, validateLimits, validateText } = require('./options');

const ERR_CHILD_PROCESS_STDIO_MAXBUFFER = defineError(
  'ERR_CHILD_PROCESS_STDIO_MAXBUFFER',
  RangeError,
  (name) => `${name} maxBuffer length exceeded`,
);

/**
 * Each of the three may be left out.
 * @param {any[]} given
 * @returns {[any[], Record<string, any>, any]}
 */
function splitArguments(given) {
  const [first] = given;
  const hasArgs =
    first == null ||
    (typeof first !== 'function' && (Array.isArray(first) || typeof first !== 'object'));
  const [args, second, third] = hasArgs ? given : [undefined, ...given];
  const [options, callback] = typeof second === 'function' ? [undefined, second] : [second, third];
  if (options != null) validateObject(options, 'options');
  if (callback != null) validateFunction(callback, 'callback');
  return [args ?? [], options ?? {}, callback];
}

/**
 * @param {any} stream @param {Record<string, any>} options @param {() => void} overflow
 * @returns {() => any} gives what has been gathered
 */
function gather(stream, { encoding, maxBuffer }, overflow) {
  /** @type {any[]} */
  const chunks = [];
  let room = maxBuffer;
  if (Buffer.isEncoding(encoding)) stream.setEncoding(encoding);
  stream.on('data', (/** @type {any} */ chunk) => {
    const size = Buffer.byteLength(chunk, stream.readableEncoding ?? undefined);
    chunks.push(size > room ? chunk.slice(0, Math.max(room, 0)) : chunk);
    if ((room -= size) < 0) overflow();
  });
  return () => (stream.readableEncoding ? chunks.join('') : Buffer.concat(chunks));
}

/** @param {any} file @param {any[]} rest */
function execFile(file, ...rest) {
  const [args, given, callback] = splitArguments(rest);
  const options = { __proto__: null, encoding: 'utf8', maxBuffer: DEFAULT_MAX_BUFFER, ...given };
  options.maxBuffer ??= Infinity;
  validateLimits(options);
  if (given.argv0 != null) validateText(given.argv0, 'options.argv0');
  const { cwd, env, uid, gid, shell, signal, timeout, killSignal } = /** @type {any} */ (options);
  const child = require('node:child_process').spawn(file, args, {
    cwd,
    env,
    uid,
    gid,
    shell,
    signal,
    killSignal,
  });
  /** @type {any} */
  let failure;
  let ended = false;
  let stopped = false;

  const dropOutput = () => [child.stdout, child.stderr].forEach((stream) => stream.destroy());
  const stop = () => {
    dropOutput();
    stopped = true;
    try {
      child.kill(killSignal ?? undefined);
    } catch (error) {
      fail(error);
    }
  };
  const timer = timeout > 0 ? setTimeout(stop, timeout) : undefined;
  const outputs = ['stdout', 'stderr'].map((name) =>
    gather(child[name], options, () => {
      failure ??= ERR_CHILD_PROCESS_STDIO_MAXBUFFER(name);
      stop();
    }),
  );

  /** @param {number | null} [code] @param {string | null} [signalName] */
  function finish(code, signalName) {
    if (ended) return;
    ended = true;
    clearTimeout(timer);
    const [stdout, stderr] = outputs.map((output) => output());
    const cmd = [file, ...args].join(' ');
    if (!failure && code !== 0) {
      const details = {
        code: Number(code) < 0 ? require('../system-errors').errorName(Number(code)) : code,
        killed: child.killed || stopped,
        signal: signalName,
      };
      failure = Object.assign(new Error(`Command failed: ${cmd}\n${stderr}`), details);
    }
    callback?.(failure ? Object.assign(failure, { cmd }) : null, stdout, stderr);
  }

  /** @param {unknown} error */
  function fail(error) {
    failure = error;
    dropOutput();
    finish();
  }

  return child.on('close', finish).on('error', fail);
}

/**
 * @param {any} command
 * @param {any} options
 * @returns {Record<string, any>} with the shell filled in
 */
function withShell(command, options) {
  validateText(command, 'command');
  return {
    __proto__: null,
    ...options,
    shell: typeof options?.shell === 'string' ? options.shell : true,
  };
}

/** @param {any} command @param {any} [options] @param {any} [callback] */
function exec(command, options, callback) {
  if (typeof options === 'function') [options, callback] = [undefined, options];
  return require('node:child_process').execFile(command, withShell(command, options), callback);
}

module.exports = { exec, execFile, splitArguments, withShell };
