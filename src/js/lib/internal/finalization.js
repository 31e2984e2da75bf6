'use strict';
// The tokens of a FinalizationRegistry, for engine/mends/finalization_registry.c. The entries that
// share a token get one of the engine's registries to themselves, which unregister() drops and
// silences.

/** @typedef {{registry?: FinalizationRegistry<unknown>, waiting: number}} Group */

const Registry = FinalizationRegistry;

class Tokens {
  #cleanUp;
  /** @type {WeakMap<WeakKey, Group>} */
  #byToken = new WeakMap();
  /** A group must outlive its token, which is often its target. @type {Set<Group>} */
  #groups = new Set();

  /** @param {(held: unknown) => void} cleanUp */
  constructor(cleanUp) {
    this.#cleanUp = cleanUp;
  }

  /** @param {WeakKey} target @param {unknown} held @param {WeakKey} token */
  register(target, held, token) {
    const known = this.#groupOf(token);
    const group = known?.registry ? known : this.#newGroup();
    group.registry?.register(target, held);
    group.waiting++;
    this.#byToken.set(token, group);
    this.#groups.add(group);
  }

  /** @param {WeakKey} token */
  unregister(token) {
    const group = this.#groupOf(token);
    return group !== undefined && this.#drop(group);
  }

  /** @param {any} token */
  #groupOf(token) {
    const isWeak =
      typeof token === 'symbol' ? Symbol.keyFor(token) === undefined : Object(token) === token;
    if (!isWeak) throw new TypeError(`Invalid unregisterToken ('${String(token)}')`);
    return this.#byToken.get(token);
  }

  #newGroup() {
    /** @type {Group} */
    const group = { registry: undefined, waiting: 0 };
    const cleanUp = this.#cleanUp;
    group.registry = new Registry((held) => {
      if (!this.#groups.has(group)) return;
      if (--group.waiting === 0) this.#drop(group);
      cleanUp(held);
    });
    return group;
  }

  /** @param {Group} group @returns {boolean} whether it had entries */
  #drop(group) {
    group.registry = undefined;
    return this.#groups.delete(group);
  }
}

/** Each registry's callback, until it first meets a token. @type {WeakMap<object, any>} */
const known = new WeakMap();

/** @param {object} registry @returns {Tokens} */
function tokensOf(registry) {
  const found = known.get(registry);
  if (!found) throw new TypeError('FinalizationRegistry object expected');
  if (typeof found === 'function') known.set(registry, new Tokens(found));
  return known.get(registry);
}

module.exports = {
  /** @param {object} registry @param {Function} cleanUp */
  track: (registry, cleanUp) => void known.set(registry, cleanUp),
  /** @param {object} registry @param {WeakKey} target @param {unknown} held @param {WeakKey} token */
  register: (registry, target, held, token) => tokensOf(registry).register(target, held, token),
  /** @param {object} registry @param {WeakKey} token */
  unregister: (registry, token) => tokensOf(registry).unregister(token),
};
