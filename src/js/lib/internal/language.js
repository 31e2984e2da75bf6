'use strict';
// What V8 has and the engine lacks.

const { captureStackTrace } = require('binding:loader');

Object.defineProperty(Error, 'captureStackTrace', {
  value: captureStackTrace,
  writable: true,
  configurable: true,
});
Error.stackTraceLimit = 10;

for (const name of ['dispose', 'asyncDispose']) {
  if (!(name in Symbol))
    Object.defineProperty(Symbol, name, { value: Symbol.for(`nodejs.${name}`) });
}

/**
 * @this {any}
 * @param {any} items
 * @param {(item: any, index: number) => unknown} [map]
 * @param {unknown} [self]
 */
async function fromAsync(items, map, self) {
  if (map !== undefined && typeof map !== 'function')
    throw new TypeError(`${map} is not a function`);
  const array = typeof this === 'function' ? new this() : [];
  const iterable = items[Symbol.asyncIterator] ?? items[Symbol.iterator];
  let index = 0;
  for await (const item of iterable ? items : Array.from(items)) {
    array[index] = map ? await map.call(self, item, index) : item;
    index++;
  }
  array.length = index;
  return array;
}

if (!('fromAsync' in Array)) {
  Object.defineProperty(Array, 'fromAsync', {
    value: fromAsync,
    writable: true,
    configurable: true,
  });
}
