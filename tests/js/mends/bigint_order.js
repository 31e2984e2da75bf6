const magnitudes = [0, 0.5, 1, 3.5, 5, 10, 2 ** 31 + 0.5, 2 ** 53, 2 ** 63, 1e30, Number.MAX_VALUE];
const numbers = [...magnitudes, Infinity, NaN].flatMap((n) => [n, -n]);
const bigints = magnitudes
  .map((n) => BigInt(Math.floor(n)))
  .flatMap((n) => [n - 1n, n, n + 1n])
  .flatMap((n) => [n, -n]);

for (const big of bigints) {
  const outcomes = numbers.map((n) => [big < n, big <= n, big > n, n >= big, n < big]);
  console.log(outcomes.map((each) => each.map(Number).join('')).join(' '));
}
