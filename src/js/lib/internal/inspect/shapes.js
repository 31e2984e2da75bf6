'use strict';
// How each kind of object is shown.

const { classOf, namedKeys } = require('binding:types');
const types = require('../../util/types');
const entries = require('./entries');
const { describeError, isError } = require('./errors');
const { heading, intrinsicName } = require('./names');
const { describePrimitive } = require('./primitives');

/** @typedef {import('./printer').Printer} Printer */

/**
 * @typedef {object} Subject
 * @property {any} value
 * @property {string | null} name of its constructor
 * @property {string} tag
 * @property {PropertyKey[]} keys the properties to show
 * @property {boolean} brief an ArrayBuffer's contents are left out
 */

/**
 * @typedef {object} Shape
 * @property {string} [label] stands before the braces, and alone if there is nothing in them
 * @property {string} [style] of a label that stands alone
 * @property {string} [title] is joined to the opening brace
 * @property {boolean} [list] has square brackets
 * @property {boolean} [empty] has no entries, so it is shown even beyond the depth
 * @property {(printer: Printer, value: any, level: number) => string[]} [entries]
 */

const PLAIN_OBJECT = classOf({});

/** @param {any} value @param {boolean} hidden @returns {PropertyKey[]} */
function ownKeys(value, hidden) {
  if (hidden) return Reflect.ownKeys(value);
  const symbols = Object.getOwnPropertySymbols(value);
  const shown = symbols.filter((symbol) =>
    Object.prototype.propertyIsEnumerable.call(value, symbol),
  );
  return shown.length === 0 ? Object.keys(value) : [...Object.keys(value), ...shown];
}

/**
 * @param {Subject} subject
 * @param {string} kind
 * @returns {string} a heading only if it is not the usual one
 */
function unusualHeading(subject, kind, size = '') {
  return subject.name === kind && subject.tag === '' ? '' : heading(subject, kind, size);
}

/** @param {Subject} subject */
const tagSuffix = ({ name, tag }) => (tag !== '' && tag !== name ? ` [${tag}]` : '');

/** @param {Subject} subject */
function classLabel(subject) {
  const { value, name } = subject;
  const own = (Object.hasOwn(value, 'name') && value.name) || '(anonymous)';
  const kind = name !== 'Function' && name !== null ? ` [${name}]` : '';
  const parent = name === null ? '[null prototype]' : Object.getPrototypeOf(value).name;
  return `[class ${String(own)}${kind}${tagSuffix(subject)}${parent ? ` extends ${String(parent)}` : ''}]`;
}

/** @param {Subject} subject */
function functionLabel(subject) {
  const { value, name } = subject;
  const source = Function.prototype.toString.call(value);
  if (/^class(?![\w$])(?!\s*\()/.test(source)) return classLabel(subject);
  const kind = `${types.isAsyncFunction(value) ? 'Async' : ''}${types.isGeneratorFunction(value) ? 'Generator' : ''}Function`;
  const own = value.name === '' ? ' (anonymous)' : `: ${String(value.name)}`;
  const subclass = name !== kind && name !== null ? ` ${name}` : '';
  return `[${kind}${name === null ? ' (null prototype)' : ''}${own}]${subclass}${tagSuffix(subject)}`;
}

/** @param {Printer} printer @param {Subject} subject @returns {Shape} */
function boxShape({ options, indent }, subject) {
  const Box =
    [Number, String, Boolean, BigInt].find(({ name }) => types[`is${name}Object`](subject.value)) ??
    Symbol;
  const primitive = Reflect.apply(Box.prototype.valueOf, subject.value, []);
  if (Box === String) subject.keys = subject.keys.slice(primitive.length);
  const subclass = subject.name === Box.name ? '' : ` (${subject.name ?? 'null prototype'})`;
  const text = describePrimitive({ ...options, stylize: String }, primitive, indent);
  return {
    label: `[${Box.name}${subclass}: ${text}]${tagSuffix(subject)}`,
    style: Box.name.toLowerCase(),
  };
}

/**
 * @param {Subject} subject
 * @param {MapConstructor | SetConstructor} Kind
 * @param {Shape['entries']} list
 * @returns {Shape}
 */
function collectionShape(subject, Kind, list) {
  const size = Reflect.get(Kind.prototype, 'size', subject.value);
  return { title: heading(subject, Kind.name, `(${size})`), empty: size === 0, entries: list };
}

/** @param {Subject} subject @param {string} kind @returns {Shape} */
function iteratorShape({ value, tag }, kind) {
  const preview = entries.previewIterator(value);
  const others = tag === '' || tag === `${kind} Iterator` ? '' : `[${tag}] `;
  return {
    title: `${others}[${kind} ${preview.pairs ? 'Entries' : 'Iterator'}] `,
    entries: (printer, _, level) => entries.iteratorEntries(printer, preview, level),
  };
}

/** @param {Printer} printer @param {Subject} subject @returns {Shape} */
function listShape({ options }, subject) {
  const { value } = subject;
  subject.keys = namedKeys(value, options.showHidden);
  if (Array.isArray(value)) {
    const title = unusualHeading(subject, 'Array', `(${value.length})`);
    return { title, list: true, empty: value.length === 0, entries: entries.arrayEntries };
  }
  const [kind, length] = [Symbol.toStringTag, 'length'].map((key) =>
    Reflect.get(Uint8Array.prototype, key, value),
  );
  const empty = length === 0 && !options.showHidden;
  return {
    title: heading(subject, kind, `(${length})`),
    list: true,
    empty,
    entries: entries.typedArrayEntries,
  };
}

/** @param {Subject} subject @returns {Shape | undefined} */
function exoticShape(subject) {
  const { value } = subject;
  if (types.isSet(value)) return collectionShape(subject, Set, entries.setEntries);
  if (types.isMap(value)) return collectionShape(subject, Map, entries.mapEntries);
  if (types.isMapIterator(value)) return iteratorShape(subject, 'Map');
  if (types.isSetIterator(value)) return iteratorShape(subject, 'Set');
  if (types.isArgumentsObject(value)) return { title: '[Arguments] ', empty: true };
  if (types.isRegExp(value)) {
    const text = RegExp.prototype.toString.call(subject.name === null ? new RegExp(value) : value);
    return { label: unusualHeading(subject, 'RegExp') + text, style: 'regexp' };
  }
  if (types.isDate(value)) {
    const text = Number.isNaN(Date.prototype.getTime.call(value))
      ? 'Invalid Date'
      : Date.prototype.toISOString.call(value);
    return { label: unusualHeading(subject, 'Date') + text, style: 'date' };
  }
  if (types.isAnyArrayBuffer(value)) {
    subject.keys.unshift('byteLength');
    const title = heading(
      subject,
      types.isArrayBuffer(value) ? 'ArrayBuffer' : 'SharedArrayBuffer',
    );
    return { title, entries: subject.brief ? undefined : entries.arrayBufferEntries };
  }
  if (types.isDataView(value)) {
    subject.keys.unshift('byteLength', 'byteOffset', 'buffer');
    return { title: heading(subject, 'DataView') };
  }
  if (types.isPromise(value))
    return { title: heading(subject, 'Promise'), entries: entries.promiseEntries };
  if (types.isWeakSet(value))
    return { title: heading(subject, 'WeakSet'), entries: entries.weakEntries };
  if (types.isWeakMap(value))
    return { title: heading(subject, 'WeakMap'), entries: entries.weakEntries };
  if (types.isModuleNamespaceObject(value)) return { title: heading(subject, 'Module') };
  if (value instanceof WeakRef) {
    return {
      title: heading(subject, 'WeakRef'),
      entries: (printer, _, level) => [printer.nested(value.deref(), level)],
    };
  }
  return undefined;
}

/**
 * Also fills in the subject's keys.
 * @param {Printer} printer
 * @param {Subject} subject
 * @returns {Shape}
 */
function shapeOf(printer, subject) {
  const { value } = subject;
  const plain = classOf(value) === PLAIN_OBJECT;
  if (!plain && (Array.isArray(value) || types.isTypedArray(value)))
    return listShape(printer, subject);
  subject.keys = ownKeys(value, printer.options.showHidden);
  if (typeof value === 'function') return { label: functionLabel(subject), style: 'special' };
  if (subject.name !== 'Object' && isError(value))
    return { label: describeError(printer, subject) };
  if (!plain && types.isBoxedPrimitive(value)) return boxShape(printer, subject);
  const exotic = plain ? undefined : exoticShape(subject);
  return exotic ?? { title: unusualHeading(subject, 'Object'), empty: true };
}

/** @param {Subject} subject @returns {string} what stands for it beyond the depth */
function abbreviation(subject) {
  const text = heading(
    subject,
    subject.name === null ? intrinsicName(subject.value) : '',
  ).trimEnd();
  return subject.name === null ? text : `[${text}]`;
}

module.exports = { shapeOf, abbreviation };
