'use strict';

/**
 * Cuts formatted text into the parts of formatToParts(). Where fields nest, the inner one counts.
 * @param {any[]} formatted the text, and then each field's number, start and end
 * @param {(field: number, value: string) => string} typeOf
 */
function toParts([text, ...numbers], typeOf) {
  const fields = [];
  for (let i = 0; i < numbers.length; i += 3) fields.push(numbers.slice(i, i + 3));
  const owners = new Array(text.length).fill(undefined);
  for (const [field, start, end] of fields.sort((a, b) => b[2] - b[1] - (a[2] - a[1])))
    owners.fill(field, start, end);
  const parts = [];
  for (let start = 0, end = 1; start < text.length; end++) {
    if (end < text.length && owners[end] === owners[start]) continue;
    const value = text.slice(start, end);
    const type = owners[start] === undefined ? 'literal' : typeOf(owners[start], value);
    parts.push({ type, value });
    start = end;
  }
  return parts;
}

module.exports = { toParts };
