const later = () => new Promise((resolve) => setTimeout(resolve, 1));

async function main() {
  const [object, symbol] = [new WeakRef({ name: 'object' }), new WeakRef(Symbol('symbol'))];
  gc();
  await null;
  show('made', object.deref()?.name, symbol.deref()?.description);

  const holder = { target: { name: 'held' } };
  const held = new WeakRef(holder.target);
  await later();
  held.deref();
  holder.target = null;
  gc();
  show('looked at', held.deref()?.name);

  await later();
  gc();
  show('later', object.deref(), held.deref());

  class Sub extends WeakRef {}
  show(new Sub(Sub).deref() === Sub, new Sub(Sub) instanceof Sub, held.constructor === WeakRef);
  for (const misuse of [() => WeakRef({}), () => new WeakRef(), () => held.deref.call({})])
    show(outcome(misuse));
  for (const [owner, name] of [
    [globalThis, 'WeakRef'],
    [WeakRef, 'prototype'],
    [WeakRef.prototype, 'deref'],
    [WeakRef.prototype, 'constructor'],
  ]) {
    const { value, ...attributes } = Object.getOwnPropertyDescriptor(owner, name);
    show(value.name, value.length, JSON.stringify(attributes));
  }
}

main();
