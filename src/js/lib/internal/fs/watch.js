'use strict';
// watch(), in its callback and promise forms.

const binding = require('binding:fs');
const loop = require('binding:loop');
const path = require('node:path');
const EventEmitter = require('../../events');
const fs = require('node:fs');
const { validateBoolean, validateObject } = require('../validators');
const { toOptions, toPath } = require('./arguments');
const { abortError } = require('./steps');

class FSWatcher extends EventEmitter {
  /** @type {Map<string, {handle: any, wait: bigint}>} by path below the root, which is '' */
  #watches = new Map();
  #root;
  #options;
  #referenced;

  /** @param {string} root @param {Record<string, any>} options */
  constructor(root, options) {
    super();
    this.#root = root;
    this.#options = options;
    this.#referenced = options.persistent ?? true;
    try {
      this.#add('', false);
    } catch (/** @type {any} */ error) {
      this.close();
      throw Object.assign(error, { filename: error.path });
    }
  }

  /** @param {string} relative @param {boolean} isNew so that what it holds has not been reported */
  #add(relative, isNew) {
    const place = relative ? path.join(this.#root, relative) : this.#root;
    const watch = { handle: binding.watch(place), wait: 0n };
    this.#watches.get(relative)?.handle.close();
    this.#watches.set(relative, watch);
    this.#wait(relative, watch);
    if (!this.#options.recursive || !fs.statSync(place).isDirectory()) return;
    for (const entry of fs.readdirSync(place, { withFileTypes: true })) {
      const inner = path.join(relative, entry.name);
      if (isNew) process.nextTick(() => this.#report('rename', inner));
      if (entry.isDirectory()) this.#follow(inner, isNew);
    }
  }

  /**
   * Brings the watches at and below a name up to date.
   * @param {string} relative
   * @param {boolean} isNew
   */
  #follow(relative, isNew) {
    for (const [key, { handle }] of this.#watches.has(relative) ? this.#watches : []) {
      if (!`${key}/`.startsWith(`${relative}/`)) continue;
      handle.close();
      this.#watches.delete(key);
    }
    try {
      if (fs.lstatSync(path.join(this.#root, relative)).isDirectory()) this.#add(relative, isNew);
    } catch (/** @type {any} */ error) {
      if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error;
    }
  }

  /** @param {string} relative @param {{handle: any, wait: bigint}} watch */
  #wait(relative, watch) {
    watch.wait = watch.handle.next(
      (/** @type {unknown} */ error, /** @type {[boolean, any]} */ change) => {
        if (this.#watches.get(relative) !== watch) return;
        if (error) return this.#fail(error);
        this.#wait(relative, watch);
        const [renamed, name] = change;
        if (!this.#options.recursive) return this.#report(renamed ? 'rename' : 'change', name);
        // A folder's own removal also reaches the watch of its parent.
        if (
          relative &&
          !fs.existsSync(path.join(this.#root, relative)) &&
          path.basename(relative) === `${name}`
        )
          return;
        const inner = path.join(relative, `${name}`);
        try {
          if (renamed) this.#follow(inner, true);
        } catch (failure) {
          return this.#fail(failure);
        }
        this.#report(renamed ? 'rename' : 'change', inner);
      },
    );
    if (!this.#referenced) loop.unref(watch.wait);
  }

  /** @param {string} event @param {any} name */
  #report(event, name) {
    if (this.#watches.size === 0) return;
    const { encoding } = this.#options;
    const bytes = require('node:buffer').Buffer.from(name);
    this.emit('change', event, encoding === 'buffer' ? bytes : bytes.toString(encoding || 'utf8'));
  }

  /** @param {unknown} error */
  #fail(error) {
    this.close();
    this.emit('error', error);
  }

  close() {
    if (this.#watches.size === 0) return;
    for (const { handle } of this.#watches.values()) handle.close();
    this.#watches.clear();
    process.nextTick(() => this.emit('close'));
  }

  /** @param {boolean} referenced */
  #setReferenced(referenced) {
    this.#referenced = referenced;
    for (const { wait } of this.#watches.values()) loop[referenced ? 'ref' : 'unref'](wait);
    return this;
  }
  ref() {
    return this.#setReferenced(true);
  }
  unref() {
    return this.#setReferenced(false);
  }
}

/** @param {any} filename @param {any} options @param {any} [listener] */
function watch(filename, options, listener) {
  if (typeof options === 'function') listener = options;
  const { recursive, signal } = (options = toOptions(options));
  validateBoolean(recursive ?? false, 'options.recursive');
  const watcher = new FSWatcher(String(toPath(filename, 'filename')), options);
  if (listener) watcher.on('change', listener);
  const close = () => watcher.close();
  if (signal?.aborted) process.nextTick(close);
  signal?.addEventListener('abort', close);
  return watcher.once('close', () => signal?.removeEventListener('abort', close));
}

/** @param {any} filename @param {any} [options] */
async function* watchChanges(filename, options = {}) {
  validateObject(options, 'options');
  const { persistent = true, encoding = 'utf8', signal } = options;
  validateBoolean(persistent, 'options.persistent');
  toOptions({ encoding, signal });
  if (signal?.aborted) throw abortError(signal);
  const watcher = watch(filename, options);
  try {
    for await (const [eventType, name] of EventEmitter.on(watcher, 'change', { signal })) {
      yield { __proto__: null, eventType, filename: name };
    }
  } finally {
    watcher.close();
  }
}

module.exports = { watch, watchChanges };
