'use strict';
// ChildProcess and spawn().

const binding = require('binding:child_process');
const loop = require('binding:loop');
const EventEmitter = require('../../events');
const { AbortError, defineError } = require('../errors');
const { errnoError, errorName } = require('../system-errors');
const {
  validateAbortSignal,
  validateArray,
  validateObject,
  validateOneOf,
  validateString,
} = require('../validators');
const {
  describeEnding,
  launchError,
  listStdio,
  toLaunch,
  toSignalNumber,
  toStdio,
  validateLimits,
} = require('./options');

const ERR_IPC_ONE_PIPE = defineError(
  'ERR_IPC_ONE_PIPE',
  Error,
  'Child process can have only one IPC pipe',
);

const EBUSY = -16;

/** Failures to start that come as an event. Others are thrown. */
const REPORTED_LATER = /^E(ACCES|AGAIN|MFILE|NFILE|NOENT)$/;

/**
 * Gives our end of a pipe to `adopt`, and closes it if that throws.
 * @param {any} handle @param {number} index @param {(fd: number) => any} adopt
 */
function takePipe(handle, index, adopt) {
  const fd = handle.takeFd(index);
  try {
    return adopt(fd);
  } catch (error) {
    require('node:fs').closeSync(fd);
    throw error;
  }
}

/** @param {number} index @param {any} handle null if the start failed */
function openPipe(index, handle) {
  const options = { readable: index > 0, writable: index === 0 || index > 2 };
  if (handle) {
    return takePipe(handle, index, (fd) => new (require('node:net').Socket)({ ...options, fd, manualStart: true }));
  }
  const write = (/** @type {any[]} */ ...args) => args.at(-1)();
  const stream = new (require('node:stream').Duplex)({ ...options, write, read() {} });
  if (index > 0) process.nextTick(() => stream.end().push(null));
  return stream;
}

/**
 * @param {Record<string, any>} launch @param {any[]} stdio as given @param {number[]} descriptors
 * @returns {[any, number[]]} a handle or minus errno, and the descriptors that were used
 */
function start(launch, stdio, descriptors) {
  /** @param {number[]} used @returns {[any, number[]]} */
  const attempt = (used) => [binding.spawn({ __proto__: null, ...launch, stdio: used }), used];
  if (!stdio.some((given) => given._handle)) return attempt(descriptors);
  const lend = require('./lend');
  lend.prepareInputs(stdio);
  const direct = lend.hasWaitingWrites(stdio) ? null : attempt(descriptors);
  return direct && direct[0] !== EBUSY
    ? direct
    : attempt(lend.withPipesForSockets(stdio, descriptors));
}

/** Sockets that another child reads, and the outputs of children that have ended. */
const [lent, orphans] = [new WeakSet(), new WeakSet()];

/** Output that nobody reads would never end. @param {any} stream */
function discardOutput(stream) {
  if (!stream?.readable) return;
  orphans.add(stream);
  if (!lent.has(stream)) stream.resume();
}

class ChildProcess extends EventEmitter {
  connected = false;
  /** @type {string | null} */
  signalCode = null;
  /** @type {number | null} */
  exitCode = null;
  killed = false;
  /** @type {string | null} */
  spawnfile = null;
  /** @type {any} */
  _handle = null;
  /** @type {any[]} */
  stdio = [];
  /** @type {any} */
  stdin;
  /** @type {any} */
  stdout;
  /** @type {any} */
  stderr;
  #wait = 0n;
  /** The exit, and each output, must end before the close event. */
  #open = 1;

  /** @param {any} launch */
  spawn(launch) {
    validateObject(launch, 'options');
    const stdio = listStdio(launch.stdio);
    const channel = stdio.indexOf('ipc');
    if (channel !== stdio.lastIndexOf('ipc')) throw ERR_IPC_ONE_PIPE();
    const { file, args = [], envPairs = [], serialization = 'json' } = launch;
    validateOneOf(launch.serialization, 'options.serialization', [undefined, 'json', 'advanced']);
    validateArray(envPairs, 'options.envPairs');
    validateString(file, 'options.file');
    validateArray(args, 'options.args');
    if (channel >= 0)
      envPairs.push(
        `NODE_CHANNEL_FD=${channel}`,
        `NODE_CHANNEL_SERIALIZATION_MODE=${serialization}`,
      );
    this.spawnfile = file;
    this.spawnargs = args;

    const descriptors = stdio.map(toStdio);
    const [started, used] = start({ ...launch, args, envPairs }, stdio, descriptors);
    if (typeof started === 'number') {
      if (!REPORTED_LATER.test(errorName(started))) throw errnoError(started, 'spawn');
      process.nextTick(() =>
        this.#ended([started, null], launchError(started, 'spawn', { file, args })),
      );
    } else {
      this._handle = started;
      this.pid = started.pid;
      const relays = [1, 2]
        .filter((i) => used[i] === binding.PIPE && descriptors[i] >= 0)
        .map((i) => require('./lend').relay(openPipe(i, started), stdio[i]));
      this.#wait = started.wait((/** @type {any} */ error, /** @type {number} */ ending) => {
        const end = () => this.#ended(error ? [error.errno, null] : describeEnding(ending), error);
        // A script that hears of the exit may end the socket.
        if (relays.length > 0) Promise.all(relays).then(() => process.nextTick(end));
        else end();
      });
      process.nextTick(() => this.#started());
    }

    this.stdio = descriptors.map((fd, i) =>
      fd === binding.PIPE && i !== channel ? openPipe(i, this._handle) : null,
    );
    [this.stdin, this.stdout, this.stderr] = this.stdio;
    for (const output of this.stdio.slice(1)) if (output) this.#closeAfter(output, 'close');
    if (this._handle && stdio.some((given) => given._handle))
      for (const input of require('./lend').inputsAmong(stdio)) this.#borrow(input);
    if (channel >= 0 && this._handle) {
      this.#closeAfter(
        takePipe(started, channel, (fd) =>
          require('./channel').attachChannel(this, fd, serialization),
        ),
        'close',
      );
    }
    return typeof started === 'number' ? started : 0;
  }

  /** Until now the outputs are not read, so that one can become another child's input as it is. */
  #started() {
    for (const output of this.stdio.slice(1)) if (output && !lent.has(output)) output.read(0);
    this.emit('spawn');
  }

  /** A socket that is the child's input is the child's to read. @param {any} socket */
  #borrow(socket) {
    require('../stdio/input-socket').stopReading(socket.pause());
    lent.add(socket);
    // A paused stream still reads ahead. One that the script resumes may compete with the child.
    const { _read } = Object.getPrototypeOf(socket);
    socket._read = () => {
      if (socket.readableFlowing) _read.call(socket);
      else socket._readableState.reading = false;
    };
    this.once('exit', () => {
      delete socket._read;
      if (lent.delete(socket) && orphans.has(socket)) socket.resume();
      if (socket.listenerCount('readable') > 0) socket.read(0);
    });
  }

  /** @param {any} emitter @param {string} event */
  #closeAfter(emitter, event) {
    this.#open++;
    emitter.once(event, () => this.#closeOne());
  }

  #closeOne() {
    if (--this.#open === 0) this.emit('close', this.exitCode, this.signalCode);
  }

  /** @param {[number | null, string | null]} ending @param {unknown} error */
  #ended(ending, error) {
    [this.exitCode, this.signalCode] = ending;
    this.stdin?.destroy();
    this._handle?.close();
    this._handle = null;
    if (error) this.emit('error', error);
    else this.emit('exit', this.exitCode, this.signalCode);
    process.nextTick(() => this.stdio.forEach(discardOutput));
    this.#closeOne();
  }

  /** @param {string | number} [signal] */
  kill(signal = 'SIGTERM') {
    const number = signal === 0 ? 0 : toSignalNumber(signal);
    const status = this._handle?.kill(number);
    if (status === 0) return (this.killed = true);
    if (status !== undefined && errorName(status) !== 'ESRCH')
      this.emit('error', errnoError(status, 'kill'));
    return false;
  }

  ref() {
    if (this._handle) loop.ref(this.#wait);
  }

  unref() {
    if (this._handle) loop.unref(this.#wait);
  }

  [Symbol.dispose]() {
    if (!this.killed) this.kill();
  }
}

/** @param {any} file @param {any} [args] @param {any} [options] @returns {any} */
function spawn(file, args, options) {
  const launch = toLaunch(file, args, options);
  const { timeout, signal, killSignal } = launch;
  validateLimits({ timeout, killSignal });
  validateAbortSignal(signal, 'options.signal');
  const child = new ChildProcess();
  child.spawn(launch);
  if (timeout > 0 && child._handle) {
    const { setTimeout, clearTimeout } = require('node:timers');
    const timer = setTimeout(() => child.kill(killSignal ?? undefined), timeout);
    child.once('exit', () => clearTimeout(timer));
  }
  const abort = () => {
    if (child.kill(killSignal ?? undefined))
      child.emit('error', new AbortError(undefined, { cause: signal.reason }));
  };
  if (signal?.aborted) process.nextTick(abort);
  else if (signal && child._handle) {
    signal.addEventListener('abort', abort);
    child.once('exit', () => signal.removeEventListener('abort', abort));
  }
  return child;
}

module.exports = { ChildProcess, spawn };
