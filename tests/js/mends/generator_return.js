const sources = [
  'function* () { for (const item of [yield 1, "b"]) yield item; }',
  'function* () { try { for (const item of yield 1) yield item; } finally { show("finally"); } }',
  'function* () { for (const a of [1]) for (const b of ([, x = yield a] = [2])) yield b; }',
  'async function* () { for await (const item of yield 1) yield item; }',
  'async function* () { const [a, b = yield 1] = [1]; }',
  `async function* () {
    const iterator = { next: () => ({}), return: () => ({ then: () => show('awaited') }) };
    for (const item of { [Symbol.iterator]: () => iterator }) yield 1;
  }`,
];

(async () => {
  for (const source of sources) {
    const make = outcome(() => (0, eval)(`(${source})`));
    if (typeof make !== 'function') return show(make);
    for (const method of ['next', 'return']) {
      const generator = make();
      show(JSON.stringify([await generator.next(), await generator[method](['a'])]));
    }
  }
})();
