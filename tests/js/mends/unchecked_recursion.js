// Node 20 has no iterator helpers, so there generators stand in for them.
const DEPTH = 300_000;
const helped = typeof Iterator === 'function';

function chain(link, first) {
  for (let i = 0; i < DEPTH; i++) first = link(first);
  return first;
}

function* relay(iterator) {
  yield* iterator;
}

const links = [
  (iterator) => iterator.map(String),
  (iterator) => Iterator.from(Object.setPrototypeOf(Object.assign(iterator, { next: iterator.next }), null)),
  (iterator) => Iterator.concat(iterator),
];
for (const link of links) show(outcome(() => chain(helped ? link : relay, [1].values()).next()));

function wrapInFinally(inner) {
  let outer;
  Promise.prototype.finally.call({ then: (handler) => (outer = handler) }, inner);
  return outer;
}
show(outcome(chain(wrapInFinally, () => {})));

// The checks must not break the promises that the engine makes at the very end of the stack.
async function descend() {
  await descend();
}
descend().catch((error) => show(error.name));
