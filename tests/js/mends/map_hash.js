const filling = (shift) => (count) => {
  for (let i = 0n, keys = new Set(); i < count; i++) keys.add((i << shift) + 7n);
};
show([32n, 50n, 96n].every((shift) => isLinear(150, filling(shift))));

// A value is found however it was computed.
const keys = new Set([0n, -1n, 5n << 32n, -(1n << 63n), 1n << 63n, 1n << 200n]);
show([...keys].map((key) => keys.has(key + (1n << 300n) - (1n << 300n)) && !keys.has(key + 2n)));
