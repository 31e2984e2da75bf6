'use strict';
// watchFile() and unwatchFile(), which poll.

const path = require('node:path');
const { clearTimeout, setTimeout } = require('node:timers');
const EventEmitter = require('../../events');
const { validateFunction, validateUint32 } = require('../validators');
const { toPath } = require('./arguments');
const { operations } = require('./operations');
const { toBigIntStats, toStats } = require('./stats');

const COMPARED = ['ctimeMs', 'mtimeMs', 'birthtimeMs', 'size', 'mode', 'uid', 'gid', 'ino', 'dev'];
const FIELD_COUNT = 18;

/** @type {Map<string, StatWatcher>} by absolute path */
const watchers = new Map();

class StatWatcher extends EventEmitter {
  /** @type {any} */
  #timer;
  #referenced;
  #stopped = false;

  /** @param {string} file @param {Record<string, any>} options */
  constructor(file, { interval = 5007, persistent = true, bigint = false }) {
    super();
    validateUint32(interval, 'interval');
    this.#referenced = persistent;
    const missing = () =>
      bigint ? toBigIntStats(Array(FIELD_COUNT).fill(0n)) : toStats(Array(FIELD_COUNT).fill(0));
    /** @type {any} the last that were found */
    let known;
    /** @type {string | undefined} */
    let lastFailure;
    const poll = () =>
      operations.stat(file, { bigint })((error, stats) => {
        if (this.#stopped) return;
        this.#timer = setTimeout(poll, interval);
        if (!this.#referenced) this.#timer.unref();
        const previous = known;
        const changed =
          error?.code !== lastFailure ||
          (stats && known && COMPARED.some((key) => stats[key] !== known[key]));
        lastFailure = error?.code;
        known = stats ?? known;
        if (changed) this.emit('change', stats ?? missing(), previous ?? missing());
      });
    poll();
  }

  stop() {
    if (this.#stopped) return;
    this.#stopped = true;
    clearTimeout(this.#timer);
    process.nextTick(() => this.emit('stop'));
  }

  ref() {
    this.#referenced = true;
    this.#timer?.ref();
    return this;
  }

  unref() {
    this.#referenced = false;
    this.#timer?.unref();
    return this;
  }
}

/** @param {any} filename @param {any} options @param {any} [listener] */
function watchFile(filename, options, listener) {
  const file = path.resolve(String(toPath(filename)));
  if (typeof options !== 'object' || !options) [options, listener] = [{}, options];
  validateFunction(listener, 'listener');
  const watcher = watchers.get(file) ?? new StatWatcher(file, options);
  watchers.set(file, watcher);
  return watcher.on('change', listener);
}

/** @param {any} filename @param {any} [listener] */
function unwatchFile(filename, listener) {
  const file = path.resolve(String(toPath(filename)));
  const watcher = watchers.get(file);
  if (typeof listener === 'function') watcher?.removeListener('change', listener);
  else watcher?.removeAllListeners('change');
  if (watcher?.listenerCount('change') !== 0) return;
  watcher.stop();
  watchers.delete(file);
}

module.exports = { watchFile, unwatchFile };
