'use strict';
async function* resource(name) {
  try {
    yield 1;
    yield 2;
  } finally {
    await new Promise((resolve) => setTimeout(resolve));
    show('released', name);
  }
}
const closing = (close) => ({
  [Symbol.asyncIterator]: () => ({ next: async () => ({ done: false }), return: close }),
});
function refuse() {
  const refusal = Promise.reject(new Error('cannot close'));
  refusal.catch(() => {}); // The bare engine drops it, which would end the script.
  return refusal;
}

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
    const iterator = { next: refuse, return: () => show('wrongly closed') };
    for await (const item of { [Symbol.asyncIterator]: () => iterator }) show(item);
  },
  async exhausted() {
    const iterator = { next: async () => ({ done: true }), return: () => show('wrongly closed') };
    for await (const item of { [Symbol.asyncIterator]: () => iterator }) show(item);
  },
  async synchronous() {
    for await (const item of [Promise.resolve('a'), 'b']) return item;
  },
  async nested() {
    const trail = [];
    outer: for (const n of [1, 2, 3]) {
      try {
        for await (const item of resource(`nested ${n}`)) {
          try {
            for (const inner of [item]) if (n === inner) continue outer;
            switch (n) {
              case 2:
                continue;
            }
            return trail;
          } finally {
            trail.push(`inner ${n}`);
          }
        }
      } finally {
        show('outer finally', n);
      }
    }
  },
  async bindingFails() {
    try {
      for await (const [item] of resource('unbound')) return item;
    } catch (error) {
      return error.name;
    }
  },
  async ownBindings() {
    const getters = [];
    for await (const item of [1, 2]) getters.push(() => item);
    return getters.map((get) => get());
  },
  async compiledLater() {
    const loop = 'for await (const item of resource("later")) break; show("after");';
    const AsyncFunction = (async () => {}).constructor;
    const AsyncGeneratorFunction = relay.constructor;
    await new Function('resource', `return (async () => { ${loop} })()`)(resource);
    await AsyncFunction('resource', loop)(resource);
    await AsyncGeneratorFunction('resource', loop)(resource).next();
    await eval(`(async () => { ${loop} })()`);
    await (0, eval)(`async (resource) => { ${loop} }`)(resource);
  },
  async namesAndText() {
    const __loop = 'mine';
    async function looping() {
      for await (const item of [1]) return [item, __loop, eval('item')];
    }
    return [await looping(), '__forAwait' in globalThis, looping];
  },
  async microtasks() {
    let count = 0;
    (async () => {
      while (count < 100) count = (await count) + 1;
    })();
    const marks = [];
    for await (const item of [1, 2]) marks.push(item, count);
    for await (const item of closing(async () => ({}))) if (!item) break;
    return [marks, count];
  },
};

(async () => {
  for (const [name, run] of Object.entries(cases)) {
    show(name, String(await run().catch((error) => error.message)));
  }
})();
