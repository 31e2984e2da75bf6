const bigints = [1n, 2n ** 63n, 2n ** 64n - 1n, 2n ** 127n, 3n ** 100n].flatMap((n) => [n, -n]);

for (const bits of [0, 1, 63, 64, 65, 127, 128, 129, 192, 300])
  show(...bigints.map((n) => BigInt.asUintN(bits, n)));
show(BigInt.asUintN('64', '-1'), BigInt.asUintN(2 ** 53 - 1, 5n), BigInt.asUintN.length);
for (const [bits, n] of [[64, 1], [65, 1], [-1, 1n], [2 ** 53 - 1, -1n]])
  show(outcome(() => BigInt.asUintN(bits, n)));
