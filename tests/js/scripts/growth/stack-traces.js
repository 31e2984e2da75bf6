require('../../mends/support.cjs');

const below = (depth, act) => (depth ? [below(depth - 1, act)][0] : act());
const frames = (error) => error.stack.split('\n').length - 1;

for (const trace of [() => new Error(), () => outcome(() => null.x), () => Error.captureStackTrace({})]) {
  const descend = (depth) => {
    trace();
    if (depth) descend(depth - 1);
  };
  show(isLinear(25, descend));
}

// The limit counts neither native frames, nor constructors, nor what lies above a given function.
class First extends Error {}
class Second extends First {}
const throughNatives = (depth) =>
  depth ? Reflect.apply([].map, [depth - 1], [throughNatives])[0] : new Second();
function outer() {
  const holder = {};
  below(200, () => Error.captureStackTrace(holder, outer));
  return holder;
}
for (const limit of [0, 1, 10, 60]) {
  Error.stackTraceLimit = limit;
  show(frames(below(100, () => new Second())), frames(throughNatives(100)), frames(below(100, outer)));
}
Error.stackTraceLimit = Infinity;
show(frames(below(300, () => new Error())) > 300);
show((function caller() { return outer(); })().stack.split('\n')[1].includes('caller'));
