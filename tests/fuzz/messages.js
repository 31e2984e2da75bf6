'use strict';
/* global reached */
// Makes a value from the input's choices, twice. One is sent through a port, and what arrives must
// equal the other, down to which of its parts are the same object.

const assert = require('node:assert');
const { types } = require('node:util');
const { MessageChannel, receiveMessageOnPort } = require('node:worker_threads');
const choices = require('./choices.js');

const STRINGS = ['', 'a', '0', '1', 'length', '__proto__', 'toJSON', 'constructor', 'ref', '\n'];
STRINGS.push('\0', '\ud800', '\udc00\ud800', '\ufeff', 'é😀', '4294967295', 'message', 'name');
const ARRAY_KEYS = STRINGS.filter((key) => key !== 'length');
const PRIMITIVES = [undefined, null, true, 0, -0, NaN, -Infinity, 5e-324, 1e21, 0.1, -(2n ** 70n)];
const VIEWS = [Uint8Array, Int16Array, Float64Array, BigInt64Array, DataView];

function make(input) {
  const { below, pick, some } = choices(input);
  const objects = [];
  const transfer = new Set();
  const keep = (object, fill) => (objects.push(object), fill?.(object), object);
  const define = (object, key, enumerable) =>
    Reflect.defineProperty(object, key, { value: any(), enumerable, writable: true, configurable: true });
  const addKeys = (object) => some(4, () => define(object, pick(Array.isArray(object) ? ARRAY_KEYS : STRINGS), true));
  const memory = () =>
    pick([
      () => keep(Uint8Array.from(some(20, () => below(256))).buffer),
      () => keep(new SharedArrayBuffer(below(20))),
      () => keep(new ArrayBuffer(below(9), { maxByteLength: 16 })),
      () => objects.findLast(types.isAnyArrayBuffer) ?? keep(new ArrayBuffer(8)),
    ])();
  const view = (View, buffer) => {
    const size = View.BYTES_PER_ELEMENT ?? 1;
    const room = Math.floor(buffer.byteLength / size);
    const start = below(room + 1);
    return new View(buffer, start * size, below(room - start + 1));
  };
  const kinds = [
    () => pick(PRIMITIVES),
    () => some(3, () => pick(STRINGS)).join(''),
    () => pick(objects),
    () => keep({}, addKeys),
    () => keep([], (array) => some(4, () => array.push(any()))),
    () => keep(new Array(below(3)), addKeys),
    () => keep(new Map(), (map) => some(3, () => map.set(any(), any()))),
    () => keep(new Set(), (set) => some(3, () => set.add(any()))),
    () => keep(new Date(pick([0, NaN, -8.64e15]))),
    () => keep(new RegExp(pick(STRINGS), pick(['', 'gy', 'dimsu']))),
    () => keep(Object(pick([...PRIMITIVES, ...STRINGS]))),
    () => keep(new (pick([Error, TypeError]))(pick(STRINGS)), (error) => below(2) && define(error, 'cause', false)),
    () => keep(view(pick(VIEWS), memory())),
    () => {
      const buffer = memory();
      if (buffer instanceof ArrayBuffer) transfer.add(buffer);
      return buffer;
    },
  ];
  let budget = 100;
  const any = () => (budget-- > 0 ? pick(kinds)() : 0);
  return { value: some(4, any), transfer: [...transfer] };
}

function partsOf(object) {
  if (ArrayBuffer.isView(object)) return [object.byteOffset, object.byteLength, object.buffer];
  if (types.isAnyArrayBuffer(object)) return [object.maxByteLength, ...new Uint8Array(object)];
  if (types.isMap(object)) return [...object.keys(), ...object.values()];
  if (types.isSet(object)) return [...object];
  if (types.isRegExp(object)) return [object.source, object.flags];
  if (types.isNativeError(object)) return [object.message, 'cause' in object, object.cause];
  if (types.isDate(object) || types.isBoxedPrimitive(object)) return [object.valueOf()];
  return Reflect.ownKeys(object).flatMap((key) => [key, object[key]]);
}

function assertSame(actual, expected, pairs = new Map(), holder = '') {
  if (typeof expected !== 'object' || expected === null) return assert.strictEqual(actual, expected);
  const kind = Object.getPrototypeOf(expected).constructor.name;
  reached(`${holder} ${kind} ${pairs.has(expected)}`);
  if (pairs.has(expected) || pairs.has(actual)) return assert.ok(pairs.get(expected) === actual);
  pairs.set(expected, actual).set(actual, expected);
  assert.ok(Object.getPrototypeOf(actual) === Object.getPrototypeOf(expected), kind);
  const [got, wanted] = [partsOf(actual), partsOf(expected)];
  assert.strictEqual(got.length, wanted.length, kind);
  wanted.forEach((part, i) => assertSame(got[i], part, pairs, kind));
}

const { port1, port2 } = new MessageChannel();

function post(value, transfer) {
  port1.postMessage(value, transfer);
  return receiveMessageOnPort(port2).message;
}

globalThis.check = (input) => {
  const expected = make(input).value;
  for (const send of [post, (value, transfer) => structuredClone(value, { transfer })]) {
    const { value, transfer } = make(input);
    assertSame(send(value, transfer), expected);
    assert.ok(transfer.every((buffer) => buffer.detached));
  }
};
