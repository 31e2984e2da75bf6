// Seeded choices for the generators, which run only on Node.
let state = 0;

export function setSeed(seed) {
  state = Math.imul(seed + 1, 0x2545f491);
}

/** Gives 32 random bits: a counter, through MurmurHash3's finalizer. */
export function bits() {
  let mixed = (state = (state + 0x9e3779b9) | 0);
  mixed = Math.imul(mixed ^ (mixed >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return (mixed ^ (mixed >>> 16)) >>> 0;
}

/** Gives a number from 0 up to, but not including, 1. */
export const fraction = () => ((bits() >>> 11) * 2 ** 32 + bits()) / 2 ** 53;

/** Gives an integer from `low` to `high`, both included. */
export const between = (low, high) => low + Math.floor(fraction() * (high - low + 1));

export const chance = (probability) => fraction() < probability;

export const pick = (choices) => choices[between(0, choices.length - 1)];

/** Gives the result of one of the functions. */
export const oneOf = (...makers) => pick(makers)();

/** Gives an array of `length` results of `make`. */
export const several = (length, make) => Array.from({ length }, (_, i) => make(i));

/** Gives `count` expressions, from each of the functions in `forms` in turn. */
export const fromForms = (count, forms) => several(count, (i) => forms[i % forms.length]());
