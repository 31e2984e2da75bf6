function sparse(count) {
  const array = Object.assign([], { name: 'kept' });
  for (let i = 0; i < count; i++) array[3 * i + 1] = i;
  return array;
}

const SHORTENINGS = [
  (array) => (array.length = 0),
  (array) => Object.defineProperty(array, 'length', { value: 5, writable: false }).length,
  (array) => {
    'use strict';
    Object.defineProperty(array, 7, { configurable: false }).length = 0;
  },
];

for (const count of [5, 20, 1000]) {
  for (const shorten of SHORTENINGS) {
    const array = sparse(count);
    show(
      outcome(() => shorten(array)),
      array.length,
      Object.keys(array),
    );
  }
}

show(
  isLinear(500, (count) => {
    for (const array = sparse(count); array.length > 0;) array.length--;
  }),
);
