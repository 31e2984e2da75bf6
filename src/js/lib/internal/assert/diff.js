'use strict';
// The messages of failed comparisons.

const { inspect } = require('../inspect/inspect');

const LONGEST_DIFF = 50;
const LONGEST_INLINE = 12;
const TERMINAL_WIDTH = 80;

/** @type {Record<string, string>} */
const HEADINGS = {
  deepStrictEqual: 'Expected values to be strictly deep-equal:',
  strictEqual: 'Expected values to be strictly equal:',
  strictEqualObject: 'Expected "actual" to be reference-equal to "expected":',
  deepEqual: 'Expected values to be loosely deep-equal:',
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
  notStrictEqualObject: 'Expected "actual" not to be reference-equal to "expected":',
  notDeepEqual: 'Expected "actual" not to be loosely deep-equal to:',
};

const IN_FULL = {
  compact: false,
  customInspect: false,
  depth: 1000,
  maxArrayLength: Infinity,
  showHidden: false,
  showProxy: false,
  sorted: true,
  getters: true,
};

/** @param {unknown} value */
const show = (value) => inspect(value, IN_FULL);

/** @param {unknown} value */
const isObject = (value) => typeof value === 'object' && value !== null;

/** @param {string[]} lines */
const shorten = (lines) =>
  (lines.length > LONGEST_DIFF ? [...lines.slice(0, 46), '...'] : lines).join('\n');

/** @param {string} text @param {number} most */
const clip = (text, most) => (text.length > most ? `${text.slice(0, most - 3)}...` : text);

/** Collects the lines of a difference, and folds long runs of equal ones. */
class Listing {
  /** @type {string[]} */
  lines = [];
  skipped = false;
  /** @type {string[]} equal lines since the last difference */
  #run = [];
  /** @type {string[]} expected lines, which follow the actual ones of the same stretch */
  #expected = [];

  /** @param {string} line */
  same(line) {
    this.flush();
    this.#run.push(`  ${line}`);
    if (this.#run.length <= 2) this.lines.push(`  ${line}`);
  }

  /** @param {string | undefined} actual @param {string | undefined} expected */
  differ(actual, expected) {
    const hidden = this.#run.slice(2);
    this.#run = [];
    this.skipped ||= hidden.length > 3;
    this.lines.push(...(hidden.length > 3 ? ['...', ...hidden.slice(-2)] : hidden));
    if (actual !== undefined) this.lines.push(`+ ${actual}`);
    if (expected !== undefined) this.#expected.push(`- ${expected}`);
  }

  flush() {
    this.lines.push(...this.#expected.splice(0));
  }

  get length() {
    return this.lines.length + this.#expected.length;
  }
}

/**
 * Takes the lines that both end with off the lists.
 * @param {string[]} actual
 * @param {string[]} expected
 */
function takeSharedEnd(actual, expected) {
  const shared = [];
  while (actual.length > 0 && expected.length > 0 && actual.at(-1) === expected.at(-1)) {
    shared.push(`  ${actual.pop()}`);
    expected.pop();
  }
  return shared.reverse();
}

/**
 * @param {string} actual
 * @param {string} expected
 * @returns {string} a mark under the first difference
 */
function pointer(actual, expected) {
  if (actual.length + expected.length >= TERMINAL_WIDTH) return '';
  let column = 0;
  while (column < actual.length && actual[column] === expected[column]) column++;
  return column > 2 ? `\n  ${' '.repeat(column)}^` : '';
}

/**
 * @param {unknown} actual
 * @param {unknown} expected
 * @param {string} operator
 * @param {unknown} [message] replaces the heading
 * @returns {string}
 */
function describeDifference(actual, expected, operator, message) {
  const bothFunctions = typeof actual === 'function' && typeof expected === 'function';
  if (operator === 'strictEqual' && (bothFunctions || (isObject(actual) && isObject(expected))))
    operator += 'Object';
  const heading = String(message || HEADINGS[operator]);
  const shown = show(actual);
  const [ours, theirs] = [shown.split('\n'), show(expected).split('\n')];
  let mark = '';
  if (ours.length === 1 && theirs.length === 1 && ours[0] !== theirs[0]) {
    const short = ours[0].length + theirs[0].length <= LONGEST_INLINE;
    if (short && !isObject(actual) && !isObject(expected) && (actual !== 0 || expected !== 0)) {
      return `${heading}\n\n${ours[0]} !== ${theirs[0]}\n`;
    }
    if (!short && operator !== 'strictEqualObject') mark = pointer(ours[0], theirs[0]);
  }
  const end = takeSharedEnd(ours, theirs);
  if (ours.length + theirs.length === 0) {
    return `Values have same structure but are not reference-equal:\n\n${shorten(shown.split('\n'))}\n`;
  }

  const listing = new Listing();
  const count = Math.max(ours.length, theirs.length);
  let line = 0;
  for (; line < count && listing.length <= LONGEST_DIFF; line++) {
    const [a, b] = [ours[line], theirs[line]];
    // A comma only shows that another entry follows.
    if (a === b || a === `${b},` || b === `${a},`) listing.same(a.length > b.length ? a : b);
    else listing.differ(a, b);
  }
  listing.flush();
  const cut = line < count;
  const ending = cut ? ['...'] : end.length > 4 ? [end[0], '...', ...end.slice(-3)] : end;
  const skipped = cut || listing.skipped || end.length > 4 ? ' ... Lines skipped' : '';
  return `${heading}\n+ actual - expected${skipped}\n\n${[...listing.lines, ...ending].join('\n')}${mark}`;
}

/** @param {unknown} actual @param {string} operator */
function describeSameness(actual, operator) {
  const heading =
    HEADINGS[
      operator === 'notStrictEqual' && Object(actual) === actual ? `${operator}Object` : operator
    ];
  const lines = show(actual).split('\n');
  if (lines.length > 1) return `${heading}\n\n${shorten(lines)}\n`;
  return `${heading}${lines[0].length > 5 ? '\n\n' : ' '}${lines[0]}`;
}

/**
 * @param {unknown} actual
 * @param {unknown} expected
 * @param {string} operator
 * @param {unknown} [message]
 * @returns {string}
 */
function describeFailure(actual, expected, operator, message) {
  if (operator === 'deepStrictEqual' || operator === 'strictEqual')
    return describeDifference(actual, expected, operator, message);
  if (operator === 'notDeepStrictEqual' || operator === 'notStrictEqual')
    return describeSameness(actual, operator);
  const texts = [show(actual), show(expected)];
  if (operator === 'notDeepEqual' && texts[0] === texts[1])
    return `${HEADINGS[operator]}\n\n${clip(texts[0], 1024)}`;
  const [ours, theirs] = texts.map((text) => clip(text, 512));
  if (operator === 'deepEqual')
    return `${HEADINGS[operator]}\n\n${ours}\n\nshould loosely deep-equal\n\n${theirs}`;
  if (operator !== 'notDeepEqual') return `${ours} ${operator} ${theirs}`;
  return `Expected values not to be loosely deep-equal:\n\n${ours}\n\nshould not loosely deep-equal\n\n${theirs}`;
}

module.exports = { describeFailure };
