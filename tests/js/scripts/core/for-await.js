'use strict';
const log = console.log;
async function* resource(name) {
  try {
    yield 1;
    yield 2;
  } finally {
    await new Promise((resolve) => setTimeout(resolve));
    log('released', name);
  }
}
const closing = (close) => ({
  [Symbol.asyncIterator]: () => ({ next: async () => ({ done: false }), return: close }),
});
const refuse = async () => {
  throw new Error('cannot close');
};

async function* relay() {
  for await (const item of resource('relayed')) yield item;
}

const cases = {
  async break() {
    for await (const item of resource('break')) if (item) break;
  },
  async return() {
    for await (const item of resource('return')) return item;
  },
  async throw() {
    for await (const item of resource('throw')) throw new Error(`threw ${item}`);
  },
  async labels() {
    outer: for await (const a of resource('outer'))
      for await (const b of resource('inner'))
        if (a === b) continue outer;
        else break outer;
  },
  async generator() {
    for await (const item of relay()) return item;
  },
  async closeFails() {
    for await (const item of closing(refuse)) return item;
  },
  async bodyErrorWins() {
    for await (const item of closing(refuse)) throw new Error(`body ${item}`);
  },
  async badResult() {
    try {
      for await (const item of closing(async () => 1)) return item;
    } catch (error) {
      return error.name;
    }
  },
  async noReturn() {
    for await (const item of closing(undefined)) return item;
  },
  async nextFails() {
    const iterator = { next: refuse, return: () => log('wrongly closed') };
    for await (const item of { [Symbol.asyncIterator]: () => iterator }) log(item);
  },
  async exhausted() {
    const iterator = { next: async () => ({ done: true }), return: () => log('wrongly closed') };
    for await (const item of { [Symbol.asyncIterator]: () => iterator }) log(item);
  },
  async synchronous() {
    for await (const item of [Promise.resolve('a'), 'b']) return item;
  },
  async yieldInHead() {
    function* sync() {
      for (const item of [yield 1, 'b']) yield item;
    }
    async function* async() {
      for await (const item of yield 1) yield item;
    }
    const [a, b] = [sync(), async()];
    return [a.next(), a.next('a'), await b.next(), await b.next(['c'])].map(({ value }) => value);
  },
  async lineNumbers() {
    for await (const item of [1]) return new Error(item).stack.match(/for-await.js:\d+/)[0];
  },
};

(async () => {
  for (const [name, run] of Object.entries(cases)) {
    log(name, String(await run().catch((error) => error.message)));
  }
})();
