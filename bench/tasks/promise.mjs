const count = Number(process.argv[2]);

/** @param {number} value */
const increment = (value) => value + 1;

const start = performance.now();
let chain = Promise.resolve(0);
for (let i = 0; i < count; i++) chain = chain.then(increment);
const total = await chain;
const elapsed = performance.now() - start;

if (total !== count) throw new Error(`the chain gave ${total}`);
console.log((elapsed * 1e6) / count);
