const numbers = [0.1, 1.5, 0.9999999999999999, 254.5, 2 ** 54, 1e23, Number.MIN_VALUE, Number.MAX_VALUE];

for (const radix of [2, 3, 7, 16, 27, 36])
  show(...[...numbers, 0, 35, Infinity, NaN].flatMap((n) => [n.toString(radix), (-n).toString(radix)]));
