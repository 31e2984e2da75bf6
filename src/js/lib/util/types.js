'use strict';
// What a value really is, whatever its prototype. The engine's class numbers are learnt from
// samples.

const { classOf } = require('binding:types');
const { isAnyArrayBuffer } = require('../internal/buffer/bytes');

/** @param {unknown[]} samples @returns {(value: unknown) => boolean} */
function like(...samples) {
  const [kind, ...others] = samples.map((sample) => classOf(sample));
  if (others.length === 0) return (value) => classOf(value) === kind;
  return (value) => classOf(value) === kind || others.includes(classOf(value));
}

function sampleArguments() {
  return arguments;
}

const generator = function* () {};
const asyncGenerator = async function* () {};
const tagOf = Reflect.getOwnPropertyDescriptor(
  Object.getPrototypeOf(Int8Array.prototype),
  Symbol.toStringTag,
)?.get;
const boxes = [0, '', false, 0n, Symbol.iterator].map(Object);
const never = () => false;

/** @type {Record<string, (value: any) => boolean>} */
const types = {
  isAnyArrayBuffer,
  // The engine's next class is that of sloppy functions' arguments.
  isArgumentsObject: (value) => [0, 1].includes(classOf(value) - classOf(sampleArguments())),
  isArrayBuffer: like(new ArrayBuffer(0)),
  isArrayBufferView: ArrayBuffer.isView,
  isAsyncFunction: like(async () => {}, asyncGenerator),
  isBoxedPrimitive: like(...boxes),
  isNumberObject: like(boxes[0]),
  isStringObject: like(boxes[1]),
  isBooleanObject: like(boxes[2]),
  isBigIntObject: like(boxes[3]),
  isSymbolObject: like(boxes[4]),
  isCryptoKey: never,
  isDataView: like(new DataView(new ArrayBuffer(0))),
  isDate: like(new Date(0)),
  isExternal: never,
  isGeneratorFunction: like(generator, asyncGenerator),
  isGeneratorObject: like(generator(), asyncGenerator()),
  isKeyObject: (value) =>
    value?.[Symbol.toStringTag] === 'KeyObject' &&
    value instanceof require('node:crypto').KeyObject,
  isMap: like(new Map()),
  isMapIterator: like(new Map().keys()),
  isModuleNamespaceObject: (value) =>
    value?.[Symbol.toStringTag] === 'Module' &&
    classOf(value) !== classOf(types) &&
    !types.isProxy(value),
  isNativeError: like(new Error()),
  isPromise: like((async () => {})()),
  isProxy: like(new Proxy({}, {})),
  isRegExp: like(/./),
  isSet: like(new Set()),
  isSetIterator: like(new Set().keys()),
  isSharedArrayBuffer: like(new SharedArrayBuffer(0)),
  isTypedArray: (value) => tagOf?.call(value) !== undefined,
  isWeakMap: like(new WeakMap()),
  isWeakSet: like(new WeakSet()),
};

const ELEMENTS =
  'Uint8 Uint8Clamped Uint16 Uint32 Int8 Int16 Int32 Float32 Float64 BigInt64 BigUint64';
for (const element of ELEMENTS.split(' ')) {
  const name = `${element}Array`;
  types[`is${name}`] = (value) => tagOf?.call(value) === name;
}

module.exports = types;
