'use strict';
// The entries of collections, as text. Each function takes the printer, the value and its level.

const { iteratorState } = require('binding:types');
const types = require('../../util/types');
const { arrange } = require('./layout');
const { describePrimitive } = require('./primitives');
const { counted } = require('./text');

/** @typedef {import('./printer').Printer} Printer */

const ENTRIES_KIND = 2;

/**
 * Shows as many items as the options allow.
 * @param {Printer} printer
 * @param {Iterable<any>} items
 * @param {number} count
 * @param {(item: any) => string} show
 */
function limited({ options }, items, count, show) {
  const entries = [];
  for (const item of items) {
    if (entries.length >= options.maxArrayLength) break;
    entries.push(show(item));
  }
  if (count > entries.length) entries.push(`... ${counted(count - entries.length, 'more item')}`);
  return entries;
}

/** @param {Printer} printer @param {unknown[]} array @param {number} level */
function arrayEntries(printer, array, level) {
  const entries = [];
  /** @type {number[] | undefined} the indices in use, last first, once a hole is met */
  let filled;
  let index = 0;
  while (index < array.length && entries.length < printer.options.maxArrayLength) {
    if (Object.hasOwn(array, index)) {
      entries.push(printer.member(array, index++, level, false));
      continue;
    }
    filled ??= Object.keys(array)
      .filter((key) => /^(0|[1-9]\d*)$/.test(key))
      .map(Number)
      .reverse();
    while (filled[filled.length - 1] < index) filled.pop();
    const next = Math.min(filled.at(-1) ?? Infinity, array.length);
    entries.push(printer.style(`<${counted(next - index, 'empty item')}>`, 'undefined'));
    index = next;
  }
  if (index < array.length) entries.push(`... ${counted(array.length - index, 'more item')}`);
  return entries;
}

/** @param {Printer} printer @param {any} array @param {number} level */
function typedArrayEntries(printer, array, level) {
  const { options } = printer;
  const items = Uint8Array.prototype.values.call(array);
  const count = Reflect.get(Uint8Array.prototype, 'length', array);
  const entries = limited(printer, items, count, (item) => describePrimitive(options, item, 0));
  if (!options.showHidden) return entries;
  const hidden = ['BYTES_PER_ELEMENT', 'length', 'byteLength', 'byteOffset', 'buffer'];
  return entries.concat(
    hidden.map((key) => `[${key}]: ${printer.nested(array[key], level, 2, true)}`),
  );
}

/** @param {Printer} printer @param {Set<unknown>} set @param {number} level */
function setEntries(printer, set, level) {
  const count = Reflect.get(Set.prototype, 'size', set);
  return limited(printer, Set.prototype.values.call(set), count, (item) =>
    printer.nested(item, level),
  );
}

/** @param {Printer} printer @param {Map<unknown, unknown>} map @param {number} level */
function mapEntries(printer, map, level) {
  const show = (/** @type {unknown[]} */ pair) =>
    pair.map((each) => printer.nested(each, level)).join(' => ');
  return limited(
    printer,
    Map.prototype.entries.call(map),
    Reflect.get(Map.prototype, 'size', map),
    show,
  );
}

/**
 * Lists what an iterator of a Map or Set has yet to give, without moving it.
 * @param {object} iterator @returns {{items: any[], pairs: boolean}}
 */
function previewIterator(iterator) {
  const [collection, kind, place] = iteratorState(iterator);
  const pairs = kind === ENTRIES_KIND;
  if (!collection) return { items: [], pairs };
  const { keys, values, entries } = (types.isMapIterator(iterator) ? Map : Set).prototype;
  const copy = Reflect.apply([keys, values, entries][kind], collection, []);
  while (iteratorState(copy)[2] !== place && !copy.next().done);
  return { items: [...copy], pairs };
}

/**
 * @param {Printer} printer
 * @param {{items: any[], pairs: boolean}} preview
 * @param {number} level
 */
function iteratorEntries(printer, { items, pairs }, level) {
  return limited(printer, items, items.length, (item) => {
    if (!pairs) return printer.nested(item, level);
    printer.indent += 2;
    const parts = [printer.value(item[0], level), printer.value(item[1], level)];
    const text = arrange(printer, parts, { label: '', open: '[', close: ']' }, level);
    printer.indent -= 2;
    return text;
  });
}

/** @param {Printer} printer @param {ArrayBufferLike} memory */
function arrayBufferEntries(printer, memory) {
  if (Reflect.get(memory, 'detached')) return [printer.style('(detached)', 'special')];
  const bytes = require('./binary').describeBytes(
    new Uint8Array(memory),
    Math.max(printer.options.maxArrayLength, 0),
  );
  return [`${printer.style('[Uint8Contents]', 'special')}: <${bytes}>`];
}

/** @param {Printer} printer @param {Promise<unknown>} promise @param {number} level */
function promiseEntries(printer, promise, level) {
  const { promiseState, promiseResult } = require('binding:loader');
  const state = promiseState(promise);
  if (state === 'pending') return [printer.style('<pending>', 'special')];
  const result = printer.nested(promiseResult(promise), level);
  return [state === 'rejected' ? `${printer.style('<rejected>', 'special')} ${result}` : result];
}

/** @param {Printer} printer */
const weakEntries = (printer) => [printer.style('<items unknown>', 'special')];

module.exports = {
  arrayEntries,
  typedArrayEntries,
  setEntries,
  mapEntries,
  previewIterator,
  iteratorEntries,
  arrayBufferEntries,
  promiseEntries,
  weakEntries,
};
