'use strict';
// What a `for await` loop calls once repair.js has rewritten it.
// expose: globalThis.__forAwait

const { promiseResult } = require('binding:loader');

/** @param {unknown} result */
function check(result) {
  if (Object(result) !== result) throw new TypeError(`Iterator result ${result} is not an object`);
}

/**
 * Takes one step of a synchronous iterator, as the language's own adaptor does.
 * @param {Function} step
 * @param {object} iterator
 * @returns {Promise<IteratorResult<unknown>>}
 */
async function stepSync(step, iterator) {
  const result = step.call(iterator);
  check(result);
  const { done, value } = result;
  return { value: await value, done };
}

/** The iterator that the engine sees. Its return() only notes that the loop was left early. */
class Loop {
  left = false;
  failed = false;
  check = check;
  #sync = false;
  /** @type {any} */
  #iterator;
  /** @type {any} */
  #return;

  /** @param {any} iterable */
  watch(iterable) {
    const openAsync = iterable[Symbol.asyncIterator];
    const open = openAsync ?? iterable[Symbol.iterator];
    if (typeof open !== 'function') throw new TypeError('value is not async iterable');
    const iterator = (this.#iterator = open.call(iterable));
    const { next } = iterator;
    this.#sync = open !== openAsync;
    /** @type {any} */
    let last;
    const watched = {
      next: () => {
        last = this.#sync ? stepSync(next, iterator) : next.call(iterator);
        if (typeof last?.then === 'function') last = Promise.resolve(last);
        return last;
      },
      // The engine also calls this when the iterator has run out.
      return: () => {
        this.left = !(promiseResult(last) ?? last).done;
        return {};
      },
    };
    return { [Symbol.asyncIterator]: () => watched };
  }

  closable() {
    this.#return = this.#iterator.return ?? undefined;
    return this.#sync || this.#return !== undefined;
  }

  close() {
    if (!this.#sync) return this.#return.call(this.#iterator);
    return this.#return ? stepSync(this.#return, this.#iterator) : Promise.resolve({});
  }
}

exports.__forAwait = () => new Loop();
