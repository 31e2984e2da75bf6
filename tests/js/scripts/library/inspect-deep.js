const { inspect } = require('node:util');

let list = null;
for (let value = 0; value < 100_000; value++) list = { value, next: list };
const text = inspect(list, { depth: Infinity });
console.log(text.slice(0, 80), text.slice(-10), text.length > 1e5);
