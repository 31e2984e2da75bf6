/** @typedef {(error: unknown, result?: number | null) => void} Callback */

export const limit = 100;

/**
 * Adds the keys, checks the results, and prints nanoseconds an item.
 * @param {(key: string, callback: Callback) => void} add
 */
export function measure(add) {
  const count = Number(process.argv[2]);
  let left = count;
  let expected = 0;
  let total = 0;
  const start = performance.now();

  /** @type {Callback} */
  const collect = (error, result) => {
    if (error) throw error;
    total += result ?? 0;
    if (--left > 0) return;
    if (total !== expected) throw new Error(`the results add up to ${total}`);
    console.log(((performance.now() - start) * 1e6) / count);
  };
  for (let i = 0; i < count; i++) {
    const key = `item-${i}`;
    expected += key.length;
    add(key, collect);
  }
}
