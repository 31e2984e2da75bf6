'use strict';
// The process object. Parts that few scripts use are in the files beside this one, and load lazily.

const { nextTick } = require('binding:loop');
const binding = require('binding:process');
const EventEmitter = require('../../events');
const { defineLazy } = require('../lazy');

/** The release of Node whose behaviour eddy follows. Packages choose their code by it. */
const NODE_VERSION = '20.20.2';

/** @type {number | string | undefined} */
let exitCode;

/** @param {any} code */
function setExitCode(code) {
  if (code != null) {
    const numeric = typeof code === 'string' && code !== '' && !Number.isNaN(+code);
    require('../validators').validateInteger(numeric ? +code : code, 'code');
  }
  exitCode = code ?? undefined;
}

let title = 'eddy';

/** As on Node, a worker's title is only its own. @param {unknown} value */
function setTitle(value) {
  title = `${value}`;
  if (require('../options').startup.isWorker) return;
  if (binding.forkable()) require('binding:title').set(title);
  else require('../warnings').warnIgnored('process.title in an embedded script');
}

/** @param {'startListening' | 'stopListening'} method @returns {(event: unknown) => void} */
const forSignals = (method) => (event) => {
  if (typeof event === 'string' && event.startsWith('SIG')) require('./signals')[method](event);
};

/** @param {string[]} args @param {string[]} flags */
function setUpProcess(args, flags) {
  const prototype = Object.create(EventEmitter.prototype, {
    constructor: { value: function process() {}, writable: true, configurable: true },
  });
  prototype.constructor.prototype = prototype;
  Object.setPrototypeOf(process, prototype);
  EventEmitter.call(process);
  const execPath = binding.executable();
  Object.assign(process, {
    version: `v${NODE_VERSION}`,
    versions: { node: NODE_VERSION, eddy: binding.version },
    release: { name: 'node', lts: 'Iron' },
    arch: binding.arch,
    platform: 'linux',
    argv: [execPath, ...args],
    argv0: binding.invocationName(),
    execArgv: [...flags],
    execPath,
    pid: binding.identity()[0],
    domain: null,
    _exiting: false,
    nextTick,
    cwd: binding.cwd,
    abort: binding.abort,
    reallyExit: binding.exit,
  });
  Object.defineProperties(process, {
    [Symbol.toStringTag]: { value: 'process', writable: true },
    title: { get: () => title, set: setTitle, enumerable: true, configurable: true },
    exitCode: { get: () => exitCode, set: setExitCode, enumerable: true },
    ppid: { get: () => binding.identity()[1], enumerable: true, configurable: true },
  });
  defineLazy(process, 'env', () =>
    require('./environment').createEnvironment(binding.environment(), binding.setTimeZone),
  );
  process.on('newListener', forSignals('startListening'));
  process.on('removeListener', forSignals('stopListening'));
  process.on('warning', (/** @type {Error} */ warning) => require('../warnings').print(warning));
}

module.exports = { setUpProcess };
