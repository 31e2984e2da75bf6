'use strict';
// Reads an input as a series of choices. Past its end, each is the first.

module.exports = (bytes) => {
  let used = 0;
  const below = (bound) => (bytes[used++] ?? 0) % bound;
  const pick = (list) => list[below(list.length)];
  const some = (bound, make) => Array.from({ length: below(bound) }, () => make());
  return { below, pick, some };
};
