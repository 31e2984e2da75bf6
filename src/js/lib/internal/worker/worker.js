'use strict';
// A worker, as its parent sees it. Beside the script's own port, a control port carries the start,
// the standard streams and a fatal error. It closes when the thread has ended.

const binding = require('binding:worker');
const path = require('node:path');
const EventEmitter = require('../../events');
const { defineError, ERR_INVALID_ARG_TYPE, ERR_UNSUPPORTED } = require('../errors');
const { validateArray, validateString } = require('../validators');
const { MessageChannel, drain, portFor, receiveMessageOnPort } = require('./ports');
const { thread } = require('./state');

const MIB = 2 ** 20;
const SHARE_ENV = Symbol.for('nodejs.worker_threads.SHARE_ENV');
/** The engine's frames are this much larger than V8's, for which stackSizeMb is meant. */
const FRAME_RATIO = 4;

const ERR_WORKER_PATH = defineError('ERR_WORKER_PATH', TypeError, (name) => {
  const hint = /^(file|data):/.exec(name)
    ? ` Wrap ${name.startsWith('file') ? 'file://' : 'data:'} URLs with \`new URL\`.`
    : '';
  return (
    `The worker script or module filename must be an absolute path or a ` +
    `relative path starting with './' or '../'.${hint} Received "${name}"`
  );
});
const ERR_WORKER_OUT_OF_MEMORY = defineError(
  'ERR_WORKER_OUT_OF_MEMORY',
  Error,
  'Worker terminated due to reaching memory limit: JS heap out of memory',
);
const ERR_WORKER_INIT_FAILED = defineError(
  'ERR_WORKER_INIT_FAILED',
  Error,
  'Worker initialization failure: the cause is on standard error',
);

/**
 * @param {any} given
 * @param {boolean} isCode
 * @returns {{file?: string, source?: string, url?: string}}
 */
function toProgram(given, isCode) {
  if (isCode) {
    if (typeof given === 'string') return { source: given };
    throw require('../errors').ERR_INVALID_ARG_VALUE(
      'options.eval',
      isCode,
      "must be false when 'filename' is not a string",
    );
  }
  if (given?.protocol === 'data:') return { url: given.href };
  if (given?.href) return { file: require('node:url').fileURLToPath(given) };
  if (typeof given !== 'string') throw ERR_INVALID_ARG_TYPE('filename', ['string', 'URL'], given);
  if (!/^\.{0,2}\//.test(given)) throw ERR_WORKER_PATH(given);
  return { file: path.resolve(given) };
}

/** @param {any} env @returns {Record<string, string>} */
function toEnvironment(env) {
  if (env === SHARE_ENV) throw ERR_UNSUPPORTED('worker_threads.SHARE_ENV');
  if (typeof (env ??= process.env) !== 'object') {
    throw ERR_INVALID_ARG_TYPE(
      'options.env',
      ['object', 'undefined', 'null', 'worker_threads.SHARE_ENV'],
      env,
    );
  }
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, `${value}`]));
}

/** The options of `eddy run` that can differ between threads. */
const THREAD_FLAGS = [
  ...[
    '-r',
    '--require',
    '--import',
    '-C',
    '--conditions',
    '--input-type',
    '--unhandled-rejections',
  ],
  ...['--no-warnings', '--trace-warnings', '--no-deprecation', '--throw-deprecation'],
];

/** Passing on the process's own flags is allowed. @param {unknown[]} flags */
function refuseUnknownFlags(flags) {
  const unknown = flags
    .map(String)
    .filter(
      (flag) =>
        flag.startsWith('-') &&
        !THREAD_FLAGS.includes(flag.split('=')[0]) &&
        !process.execArgv.includes(flag),
    );
  if (unknown.length === 0) return;
  const message = `Initiated Worker with invalid execArgv flags: ${unknown.join(', ')}`;
  throw defineError('ERR_WORKER_INVALID_EXEC_ARGV', Error, message)();
}

/** @type {Set<Worker>} */
const running = new Set();

class Worker extends EventEmitter {
  static {
    require('../lifecycle').state.collectOutput = () =>
      running.forEach((worker) => worker.#printTheRest());
  }

  /** @type {any} null once it has ended */
  #thread;
  #control;
  #port;
  #id = binding.nextId();
  #limits;
  /**
   * By descriptor: the output streams that were asked for, and whether they stay out of ours.
   * @type {any[]}
   */
  #outputs = [];
  #captured;
  /** @type {any} */
  #stdin = null;
  /** Until it has spoken or is told to stop, its end means that it could not start. */
  #starting = true;

  /** @param {any} program @param {Record<string, any>} [options] */
  constructor(program, options = {}) {
    super();
    const { argv = [], execArgv, name = '', resourceLimits } = options;
    validateArray(execArgv ?? [], 'options.execArgv');
    validateArray(argv, 'options.argv');
    validateString(name, 'options.name');
    refuseUnknownFlags(execArgv ?? []);
    this.#limits = { stackSizeMb: 4, ...resourceLimits };
    this.#captured = [false, options.stdout, options.stderr];
    const start = {
      ...toProgram(program, options.eval),
      env: toEnvironment(options.env),
      argv: argv.map(String),
      execArgv:
        execArgv ??
        process.execArgv.filter((/** @type {string} */ flag) => !flag.startsWith('--input-type')),
      threadId: this.#id,
      resourceLimits: this.#limits,
      environmentData: thread.environmentData,
      workerData: options.workerData,
      closesDescriptors: options.trackUnmanagedFds ?? true,
      hasStdin: !!options.stdin,
    };

    const { port1, port2 } = new MessageChannel();
    const [ours, theirs] = binding.channel();
    this.#port = port1;
    this.#control = portFor(ours);
    this.#control.postMessage({ ...start, parentPort: port2 }, [
      port2,
      ...(options.transferList ?? []),
    ]);
    const { stackSizeMb, maxOldGenerationSizeMb = 0 } = this.#limits;
    this.#thread = binding.start(
      theirs,
      Math.max(stackSizeMb, 0.25) * FRAME_RATIO * MIB,
      maxOldGenerationSizeMb * MIB,
    );
    running.add(this);
    if (options.stdin) this.#stdin = require('./stdio').writableTo(this.#control, 0);

    this.#control
      .on('message', (/** @type {any} */ message) => this.#obey(message))
      .on('close', () => this.#ended());
    port1.on('message', (/** @type {unknown} */ message) => {
      drain(this.#control); // what the worker printed before comes first
      this.emit('message', message);
    });
    port1.unref();
    process.nextTick(() => process.emit('worker', this));
  }

  /** @param {any} message */
  #obey({ type, fd, chunk, error, properties }) {
    this.#starting = false;
    if (type === 'online') this.emit('online');
    if (type === 'data') this.#print(fd, chunk);
    if (type !== 'error') return;
    // The messages that the worker sent before it failed come first.
    process.nextTick(() => {
      drain(this.#port);
      const isFull =
        error === null || (error?.name === 'InternalError' && error.message === 'out of memory');
      const ranOut = isFull && this.#limits.maxOldGenerationSizeMb;
      this.emit(
        'error',
        ranOut ? ERR_WORKER_OUT_OF_MEMORY() : properties ? Object.assign(error, properties) : error,
      );
    });
  }

  /** @param {1 | 2} fd @param {any} chunk */
  #print(fd, chunk) {
    if (this.#captured[fd] || this.#outputs[fd]) this.#output(fd).push(chunk);
    else process[fd === 1 ? 'stdout' : 'stderr'].write(chunk);
  }

  /** @param {1 | 2} fd */
  #output(fd) {
    if (!this.#outputs[fd]) {
      this.#outputs[fd] = new (require('node:stream').Readable)({ read() {} });
      if (!this.#captured[fd])
        this.#outputs[fd].pipe(process[fd === 1 ? 'stdout' : 'stderr'], { end: false });
      if (!this.#thread) this.#outputs[fd].push(null);
    }
    return this.#outputs[fd];
  }

  /** Stops the thread first, or there might be no end to it. */
  #printTheRest() {
    running.delete(this);
    this.#thread.stop();
    for (let next; (next = receiveMessageOnPort(this.#control)?.message); ) {
      if (next.type === 'data' && !this.#captured[next.fd])
        process[next.fd === 1 ? 'stdout' : 'stderr'].write(next.chunk);
    }
  }

  #ended() {
    running.delete(this);
    drain(this.#port);
    const status = this.#thread.join();
    this.#thread = null;
    this.#port.close();
    this.#outputs.forEach((output) => output.push(null));
    if (status < 0)
      this.emit('error', require('../system-errors').errnoError(status, 'new Worker'));
    else if (this.#starting) this.emit('error', ERR_WORKER_INIT_FAILED());
    this.emit('exit', status < 0 ? 1 : status);
  }

  /** @param {[unknown, unknown?]} args */
  postMessage(...args) {
    if (this.#thread) this.#port.postMessage(...args);
  }

  /** @param {(error: null, status: number) => void} [callback] deprecated */
  terminate(callback) {
    if (!this.#thread) return Promise.resolve();
    this.ref();
    this.#starting = false;
    this.#thread.stop();
    if (typeof callback === 'function') {
      const message =
        'Passing a callback to worker.terminate() is deprecated. It returns a Promise instead.';
      process.emitWarning(message, 'DeprecationWarning', 'DEP0132');
      this.once('exit', (/** @type {number} */ status) => callback(null, status));
    }
    return new Promise((resolve) => this.once('exit', resolve));
  }

  ref() {
    this.#control.ref();
  }
  unref() {
    this.#control.unref();
  }
  get threadId() {
    return this.#thread ? this.#id : -1;
  }
  get resourceLimits() {
    return this.#thread ? { ...this.#limits } : {};
  }
  get stdin() {
    return this.#stdin;
  }
  get stdout() {
    return this.#output(1);
  }
  get stderr() {
    return this.#output(2);
  }
  get performance() {
    throw ERR_UNSUPPORTED('worker.performance');
  }
  async getHeapSnapshot() {
    throw ERR_UNSUPPORTED('worker.getHeapSnapshot()');
  }
}

module.exports = { Worker, SHARE_ENV };
