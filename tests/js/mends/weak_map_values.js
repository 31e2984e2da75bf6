const later = () => new Promise((resolve) => setTimeout(resolve, 1));
const maps = [new WeakMap(), new WeakMap(), new WeakMap()];

// Node 20 needs a pass of its collector for each link of a chain, so the long one is eddy's alone.
const LINKS = globalThis.process?.versions.eddy ? 100_000 : 1000;

/** Gives the first key of a chain whose entries were added from its end. */
function chain(wrap) {
  let key = { last: true };
  for (let i = 0; i < LINKS; i++) {
    const earlier = {};
    maps[i % 2].set(earlier, wrap(key));
    key = earlier;
  }
  return key;
}

function isWhole(key, unwrap) {
  for (let i = LINKS; i-- > 0; ) key = unwrap(maps[i % 2].get(key));
  return key.last;
}

/** A random graph of plain references and weak entries. Gives its nodes weakly, and which must stay. */
function graph(seed, roots) {
  const below = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
  const nodes = Array.from({ length: 300 }, (_, id) => ({ id, to: [], map: new WeakMap() }));
  const pick = () => nodes[below(nodes.length)];
  const entries = nodes.flatMap((key) => [0, 1, 2].map(() => [pick(), key, pick()]));
  const outer = nodes.map((key) => [maps[2], key, below(2) ? pick() : key]);
  for (const node of nodes) if (below(2)) node.to.push(pick());
  for (const [owner, key, value] of entries) owner.map.set(key, value);
  for (const [map, key, value] of outer) map.set(key, value);
  roots.push(pick(), pick(), pick());
  const alive = new Set(roots.slice(-3));
  for (let size = 0; size < alive.size; ) {
    size = alive.size;
    for (const node of alive) {
      for (const other of [...node.to, maps[2].get(node)]) alive.add(other);
      for (const key of alive) if (node.map.has(key)) alive.add(node.map.get(key));
    }
  }
  return nodes.map((node) => [new WeakRef(node), alive.has(node)]);
}

function ownKey() {
  const key = {};
  maps[0].set(key, { key });
  return new WeakRef(key);
}

async function main() {
  const roots = [];
  const own = ownKey();
  const nodes = [1, 2, 3, 4, 5, 6, 7, 8].flatMap((seed) => graph(seed, roots));
  const chains = [chain((key) => key), chain((key) => [key])];
  await later();
  gc();
  show('a value that names its key', own.deref());
  show('chains', isWhole(chains[0], (key) => key), isWhole(chains[1], ([key]) => key));
  const wrong = nodes.filter(([node, alive]) => Boolean(node.deref()) !== alive);
  show('graphs', nodes.filter(([, alive]) => alive).length, wrong.length, roots.length);
}

main();
