// Node 20 has no iterator helpers, so there generators say what to expect.
const steps = Object.getPrototypeOf(Object.getPrototypeOf([].values()));
steps.map ??= function* (change) {
  for (const item of this) yield change(item);
};
steps.flatMap ??= function* (expand) {
  for (const item of this) for (const each of expand(item)) yield each;
};

function* logged(name, atEnd = () => {}) {
  try {
    yield* [1, 2];
  } finally {
    show('closed', name);
    atEnd();
  }
}

const leaveEarly = (helper) =>
  show(outcome(() => JSON.stringify([helper.next(), helper.return()])), helper.next().done);

leaveEarly([1, 2].values().map(String).map(Number));
leaveEarly(new Set([1, 2]).values().flatMap((n) => [n, n]));
leaveEarly(logged('outer').flatMap(() => logged('inner')));
leaveEarly(logged('outer').flatMap(() => logged('inner', () => Array(-1))));

const reentered = logged('source', () => reentered.return()).map(String);
leaveEarly(reentered);
