'use strict';
// The engine's unregister() looks at every entry, and it misses those whose targets have been
// collected but whose callbacks have not yet run: a resource is then released twice. Here each token
// gets one of the engine's registries to itself, which unregister() drops and silences.

const { FinalizationRegistry: Registry, WeakMap, Set } = globalThis;
const { register, unregister } = Registry.prototype;
const { get, set } = WeakMap.prototype;
const { add, has, delete: remove } = Set.prototype;
const { apply } = Reflect;

/** @typedef {{registry?: object, waiting: number}} Group the entries that share a token */

class FinalizationRegistry {
  #cleanUp;
  #withoutToken;
  /** Never holds anything, and is there to refuse what cannot be a token. */
  #empty;
  /** @type {WeakMap<WeakKey, Group>} */
  #byToken = new WeakMap();
  /** A group must outlive its token, which is often its target. @type {Set<Group>} */
  #groups = new Set();

  /** @param {(held: unknown) => void} cleanUp */
  constructor(cleanUp) {
    this.#cleanUp = cleanUp;
    this.#withoutToken = new Registry(cleanUp);
    this.#empty = new Registry(cleanUp);
  }

  /** @param {WeakKey} target @param {unknown} held @param {WeakKey} [token] */
  register(target, held, token = undefined) {
    if (token === undefined) return apply(register, this.#withoutToken, [target, held]);
    let group = this.#groupOf(token);
    if (!group?.registry) group = this.#newGroup();
    apply(register, group.registry, [target, held]);
    if (group.waiting++ > 0) return;
    apply(set, this.#byToken, [token, group]);
    apply(add, this.#groups, [group]);
  }

  /** @param {WeakKey} token */
  unregister(token) {
    const group = this.#groupOf(token);
    return group !== undefined && this.#drop(group);
  }

  /** @param {WeakKey} token @returns {Group | undefined} */
  #groupOf(token) {
    apply(unregister, this.#empty, [token]);
    return apply(get, this.#byToken, [token]);
  }

  #newGroup() {
    /** @type {Group} */
    const group = { registry: undefined, waiting: 0 };
    const cleanUp = this.#cleanUp;
    group.registry = new Registry((held) => {
      if (!apply(has, this.#groups, [group])) return;
      if (--group.waiting === 0) this.#drop(group);
      cleanUp(held);
    });
    return group;
  }

  /** @param {Group} group @returns {boolean} whether it had entries */
  #drop(group) {
    group.registry = undefined;
    return apply(remove, this.#groups, [group]);
  }
}

Object.defineProperty(FinalizationRegistry.prototype, Symbol.toStringTag, {
  value: 'FinalizationRegistry',
  configurable: true,
});
Object.assign(globalThis, { FinalizationRegistry });
