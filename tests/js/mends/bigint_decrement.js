const bigints = [0n, 2n ** 63n, 2n ** 64n, 10n ** 20n, 2n ** 128n].flatMap((n) => [n, -n, 1n - n]);

for (const value of [...bigints, ...bigints.map(Object), 1, '1', null, Object(1), undefined]) {
  let [before, after] = [value, value];
  show(--before, before, after--, after, Object.is(after, -0));
}

let conversions = 0;
const counters = [{ valueOf: () => 2n ** 64n + BigInt(conversions++) }, Symbol()];
show(--counters[0], conversions, outcome(() => counters[1]--));
