'use strict';
// The engine lacks Array.fromAsync.

/**
 * @this {any}
 * @param {any} items
 * @param {(item: any, index: number) => unknown} [map]
 * @param {unknown} [self]
 */
async function fromAsync(items, map = undefined, self = undefined) {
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

Object.defineProperty(Array, 'fromAsync', { value: fromAsync, writable: true, configurable: true });
