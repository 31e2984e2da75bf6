'use strict';
// Clocks, and the resources that the process uses.
// expose: process.hrtime process.uptime process.cpuUsage process.resourceUsage process.memoryUsage
// expose: process.getActiveResourcesInfo process.availableMemory process.constrainedMemory

const { kindOf, readText } = require('binding:loader');
const loop = require('binding:loop');
const binding = require('binding:process');

const errors = () => require('../errors');
const validators = () => require('../validators');

/** @param {[number, number]} [since] @returns {[number, number]} seconds and nanoseconds */
function hrtime(since) {
  const now = loop.hrtime();
  const [seconds, nanoseconds] = [Number(now / 1_000_000_000n), Number(now % 1_000_000_000n)];
  if (since === undefined) return [seconds, nanoseconds];
  validators().validateArray(since, 'time');
  if (since.length !== 2) throw errors().ERR_OUT_OF_RANGE('time', '2', since.length);
  const borrow = nanoseconds < since[1] ? 1 : 0;
  return [seconds - since[0] - borrow, nanoseconds - since[1] + borrow * 1e9];
}
hrtime.bigint = loop.hrtime;

/** @param {Record<string, number>} [before] microseconds */
function cpuUsage(before) {
  const [user, system] = binding.resourceUsage();
  if (!before) return { user, system };
  validators().validateObject(before, 'prevValue');
  for (const name of ['user', 'system']) {
    validators().validateNumber(before[name], `prevValue.${name}`);
    const valid = before[name] >= 0 && before[name] <= Number.MAX_SAFE_INTEGER;
    if (!valid) throw errors().ERR_INVALID_ARG_RANGE(`prevValue.${name}`, before[name]);
  }
  return { user: user - before.user, system: system - before.system };
}

/** In the order of struct rusage. */
const USAGE_FIELDS = `userCPUTime systemCPUTime maxRSS sharedMemorySize unsharedDataSize
  unsharedStackSize minorPageFault majorPageFault swappedOut fsRead fsWrite ipcSent ipcReceived
  signalsCount voluntaryContextSwitches involuntaryContextSwitches`.split(/\s+/);

function resourceUsage() {
  const numbers = binding.resourceUsage();
  return Object.fromEntries(USAGE_FIELDS.map((name, i) => [name, numbers[i]]));
}

function memoryUsage() {
  const [heapTotal, arrayBuffers] = binding.heapUsage();
  const heapUsed = heapTotal;
  return { rss: memoryUsage.rss(), heapTotal, heapUsed, external: arrayBuffers, arrayBuffers };
}
memoryUsage.rss = () => Number(/VmRSS:\s*(\d+)/.exec(readText('/proc/self/status'))?.[1]) * 1024;

/** @type {Record<string, string>} Node's names for timers. Other work keeps eddy's. */
const RESOURCE_NAMES = { setTimeout: 'Timeout', setInterval: 'Timeout', setImmediate: 'Immediate' };

function getActiveResourcesInfo() {
  /** @type {string[]} */
  const work = loop.pendingWork();
  return work.filter((name) => name !== 'nextTick').map((name) => RESOURCE_NAMES[name] ?? name);
}

/** @returns {number} the bytes that this process's control group allows, or 0 without a limit */
function constrainedMemory() {
  const file = `/sys/fs/cgroup${/^0::(.*)$/m.exec(readText('/proc/self/cgroup'))?.[1]}/memory.max`;
  return (kindOf(file) && Number(readText(file))) || 0;
}

function availableMemory() {
  const limit = constrainedMemory();
  return limit ? Math.max(limit - memoryUsage.rss(), 0) : require('node:os').freemem();
}

const uptime = () => loop.now() / 1000;

module.exports = {
  hrtime,
  uptime,
  cpuUsage,
  resourceUsage,
  memoryUsage,
  getActiveResourcesInfo,
  availableMemory,
  constrainedMemory,
};
