const later = () => new Promise((resolve) => setTimeout(resolve, 5));
const cleaned = [];
const registry = new FinalizationRegistry((held) => cleaned.push(held));
const [late, early, shared] = [{}, {}, Symbol('shared')];

function fill() {
  const cycle = {};
  registry.register((cycle.self = cycle), 'cycle', cycle);
  registry.register({}, 'plain');
  registry.register({}, 'late', late);
  registry.register({}, 'early', early);
  registry.register({}, 'first', shared);
  registry.register({}, 'second', shared);
}

async function main() {
  fill();
  show(registry.unregister(early), registry.unregister(early), registry.unregister({}));
  gc();
  show('after the collection', registry.unregister(late));
  for (let i = 0; i < 200 && cleaned.length < 4; i++) await later();
  show(cleaned.sort(), registry.unregister(shared));
  registry.register(early, 'again', shared);
  show(registry.unregister(shared));

  for (const misuse of [
    () => FinalizationRegistry(() => {}),
    () => new FinalizationRegistry(),
    () => registry.register(1, 1),
    () => registry.register(early, early, late),
    () => registry.register(early, 1, 1),
    () => registry.unregister(),
    () => registry.unregister.call({}, early),
  ])
    show(outcome(misuse));
  const { prototype, length } = FinalizationRegistry;
  show(registry, length, prototype.register.length, Object.getOwnPropertyNames(prototype).sort());

  const registerAndUnregister = (count) => {
    const tokens = Array.from({ length: count }, () => ({}));
    for (const token of tokens) registry.register(token, 0, token);
    for (const token of tokens) registry.unregister(token);
  };
  show('linear', isLinear(300, registerAndUnregister));
}

main();
