const upTo = (count) => Array.from({ length: count }, (_, i) => i);

function reuse(count) {
  const seen = new Set(upTo(count));
  for (let i = 0; i < count; i++) seen.clear();
}
show(isLinear(1500, reuse));

// A map that has shrunk grows again, and its iterators go on.
const map = new Map(upTo(5000).entries());
const keys = map.keys();
keys.next();
for (const count of [3, 3000, 0, 10]) {
  map.clear();
  for (const key of upTo(count)) map.set(`k${key}`, key);
  show(map.size, upTo(count).every((key) => map.get(`k${key}`) === key), map.has(1));
}
show([...keys], outcome(() => Map.prototype.clear.call(new Set())));
