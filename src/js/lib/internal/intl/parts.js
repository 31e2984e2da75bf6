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

/**
 * Returns formatted text with another value for one of its fields.
 * @param {any[]} formatted @param {(field: number) => boolean} isWanted @param {string} value
 */
function replaceField([text, ...numbers], isWanted, value) {
  const at = numbers.findIndex((field, i) => i % 3 === 0 && isWanted(field));
  const [start, end] = numbers.slice(at + 1);
  const growth = value.length - (end - start);
  const moved = numbers.map((number, i) =>
    i % 3 !== 0 && number >= end ? number + growth : number,
  );
  return [text.slice(0, start) + value + text.slice(end), ...moved];
}

module.exports = { replaceField, toParts };
