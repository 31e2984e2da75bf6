const filling = (shift) => (count) => {
  for (let i = 0n, keys = new Set(); i < count; i++) keys.add((i << shift) + 7n);
};
function askWithLongKey(count) {
  const key = 'x'.repeat(count * 10);
  for (let i = 0, cache = new Set([key]); i < count; i++) cache.has(key);
}
show([32n, 50n, 96n].every((shift) => isLinear(150, filling(shift))) && isLinear(60, askWithLongKey));

// A value is found however it was computed.
const keys = new Set([0n, -1n, 5n << 32n, -(1n << 63n), 1n << 63n, 1n << 200n]);
show([...keys].map((key) => keys.has(key + (1n << 300n) - (1n << 300n)) && !keys.has(key + 2n)));

// So is a text, in each of the forms that the engine has for one.
for (const half of ['ab'.repeat(64), 'ab'.repeat(400), 'a☃'.repeat(400)]) {
  const texts = new Set([...Array(500).keys(), [half, half].join('')]);
  const [name] = Object.keys({ [half + half]: 1 });
  const flattened = half + half;
  flattened.normalize();
  const forms = [half + half, flattened, name, Symbol(half + half).description, `☃${name}`.slice(1)];
  show([...forms, ...forms].map((text) => texts.has(text)));
  let growing = half + 'a';
  while (!texts.has(growing) && growing.length < name.length) growing += name[growing.length];
  show(texts.has(growing));
}
