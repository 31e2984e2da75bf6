function nest(depth, innermost = {}) {
  for (let i = 0; i < depth; i++) innermost = [innermost];
  return innermost;
}

const repeatedly = (depth) => {
  const value = nest(depth);
  for (let i = 0; i < 8; i++) outcome(() => JSON.stringify(value));
};
show(isLinear(80, repeatedly));

// Cycles are still found, even through an object that nothing else holds.
const ring = {};
ring.next = nest(100, ring);
show(outcome(() => JSON.stringify(ring)));
const ownParent = function () {
  return this;
};
show(outcome(() => JSON.stringify({ toJSON: () => Object.defineProperty({}, 'self', { get: ownParent, enumerable: true }) })));
const twice = {};
show(JSON.stringify([twice, [twice]]));

// A script's own search is not cut short.
const list = [{}];
show(list.includes(list[0]), list.includes({}), Reflect.apply([].includes, list, list));
