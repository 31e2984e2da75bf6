'use strict';

const binding = require('binding:os');
const { defineLazy } = require('./internal/lazy');
const { validateInt32 } = require('./internal/validators');

const LAST_ERRNO = 133;
const MILLISECONDS_A_TICK = 10;

/** @param {string} path @returns {string} */
const readText = (path) => require('node:fs').readFileSync(path, 'latin1');

/** @param {string} name of a line in /proc/meminfo @returns {number} in bytes */
const memory = (name) =>
  Number(new RegExp(`^${name}: *(\\d+)`, 'm').exec(readText('/proc/meminfo'))?.[1]) * 1024;

/**
 * @param {() => any} call
 * @returns {any} what it gives, with a failure in the form of Node's SystemError
 */
function system(call) {
  try {
    return call();
  } catch (/** @type {any} */ { errno, code, syscall }) {
    const message = require('./internal/system-errors').systemErrors.get(errno)?.[1];
    const text = `A system error occurred: ${syscall} returned ${code} (${message})`;
    const error = require('./internal/errors').defineError('ERR_SYSTEM_ERROR', Error, text)();
    throw Object.assign(error, {
      name: 'SystemError',
      info: { errno, code, message, syscall },
      errno,
      syscall,
    });
  }
}

function cpus() {
  const processors = readText('/proc/cpuinfo').split('\n\n');
  return [...readText('/proc/stat').matchAll(/^cpu\d+ (.*)/gm)].map(([, ticks], i) => {
    const [user, nice, sys, idle, , irq] = ticks
      .split(' ')
      .map((count) => Number(count) * MILLISECONDS_A_TICK);
    const model = /^model name\s*: (.*)/m.exec(processors[i])?.[1] ?? 'unknown';
    const speed = Math.trunc(Number(/^cpu MHz\s*: (.*)/m.exec(processors[i])?.[1] ?? 0));
    return { model, speed, times: { user, nice, sys, idle, irq } };
  });
}

function networkInterfaces() {
  const listed = system(binding.interfaces);
  /** @type {Record<string, object[]>} */
  const interfaces = {};
  for (const { name, address, netmask, prefix, internal, scopeid } of listed) {
    if (address === undefined) continue;
    const hardware = listed.find(
      (/** @type {any} */ each) => each.mac && each.name === name.split(':')[0],
    );
    const mac = (hardware?.mac.toString('hex') ?? '').padEnd(12, '0').replace(/..(?!$)/g, '$&:');
    const entry = {
      address,
      netmask,
      family: scopeid === undefined ? 'IPv4' : 'IPv6',
      mac,
      internal,
      cidr: `${address}/${prefix}`,
    };
    (interfaces[name] ??= []).push(scopeid === undefined ? entry : { ...entry, scopeid });
  }
  return interfaces;
}

/** @param {{encoding?: string}} [options] */
function userInfo(options) {
  const user = system(binding.user);
  const encoding = options?.encoding;
  for (const key of ['username', 'homedir', 'shell']) {
    if (encoding !== 'buffer')
      user[key] = user[key].toString(
        require('node:buffer').Buffer.isEncoding(encoding) ? encoding : 'utf8',
      );
  }
  return user;
}

function getPriority(pid = 0) {
  validateInt32(pid, 'pid');
  return system(() => binding.getPriority(pid));
}

/** @param {number} pid @param {number} [priority] */
function setPriority(pid, priority) {
  if (priority === undefined) [pid, priority] = [0, pid];
  validateInt32(pid, 'pid');
  validateInt32(priority, 'priority', -20, 19);
  system(() => binding.setPriority(pid, priority));
}

function tmpdir() {
  const { TMPDIR, TMP, TEMP } = process.env;
  return (TMPDIR || TMP || TEMP || '/tmp').replace(/(?<=.)\/$/, '');
}

function makeConstants() {
  const bare = (/** @type {object} */ values) => Object.assign(Object.create(null), values);
  const numbers = Array.from({ length: LAST_ERRNO }, (_, i) => [binding.errnoName(i + 1), i + 1]);
  const errno = Object.fromEntries(numbers.filter(([name]) => name));
  return bare({
    UV_UDP_REUSEADDR: 4,
    dlopen: bare({ RTLD_LAZY: 1, RTLD_NOW: 2, RTLD_GLOBAL: 256, RTLD_LOCAL: 0, RTLD_DEEPBIND: 8 }),
    errno: bare({ ...errno, ENOTSUP: errno.EOPNOTSUPP, EWOULDBLOCK: errno.EAGAIN }),
    signals: Object.freeze(bare(require('./internal/process/signals').signalNumbers)),
    priority: bare({
      PRIORITY_LOW: 19,
      PRIORITY_BELOW_NORMAL: 10,
      PRIORITY_NORMAL: 0,
      PRIORITY_ABOVE_NORMAL: -7,
      PRIORITY_HIGH: -14,
      PRIORITY_HIGHEST: -20,
    }),
  });
}

/**
 * @type {Record<string, () => unknown>} each can also stand for its result, as in `${os.hostname}`
 */
const facts = {
  arch: () => process.arch,
  availableParallelism: () => binding.usableProcessors(),
  endianness: () => (new Uint8Array(Uint16Array.of(1).buffer)[0] ? 'LE' : 'BE'),
  freemem: () => memory('MemAvailable'),
  homedir: () => process.env.HOME ?? userInfo().homedir,
  hostname: () => binding.names().hostname,
  machine: () => binding.names().machine,
  platform: () => process.platform,
  release: () => binding.names().release,
  tmpdir,
  totalmem: () => memory('MemTotal'),
  type: () => binding.names().type,
  uptime: () => parseFloat(readText('/proc/uptime')),
  version: () => binding.names().version,
};
for (const fact of Object.values(facts))
  Object.assign(fact, { [Symbol.toPrimitive]: () => fact() });

module.exports = {
  ...facts,
  cpus,
  getPriority,
  loadavg: () => readText('/proc/loadavg').split(' ', 3).map(Number),
  networkInterfaces,
  setPriority,
  userInfo,
};
Object.defineProperties(module.exports, {
  EOL: { value: '\n', enumerable: true, configurable: true },
  devNull: { value: '/dev/null', enumerable: true, configurable: true },
});
defineLazy(module.exports, 'constants', makeConstants);
