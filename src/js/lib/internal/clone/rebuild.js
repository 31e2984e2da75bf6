'use strict';
// The second half of a structured clone: a value from the tree that flatten.js describes.

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const VIEWS = [
  ...[Int8Array, Int16Array, Int32Array, BigInt64Array, Float32Array, Float64Array, DataView],
  ...[Uint8Array, Uint8ClampedArray, Uint16Array, Uint32Array, BigUint64Array],
];

/** Makes a buffer resizable again. @param {any} buffer @param {number} [maxByteLength] */
function withRoom(buffer, maxByteLength) {
  if (maxByteLength === undefined || buffer.resizable) return buffer;
  const resizable = new ArrayBuffer(buffer.byteLength, { maxByteLength });
  new Uint8Array(resizable).set(new Uint8Array(buffer));
  return resizable;
}

/**
 * @param {{tree: unknown, copied: Uint8Array[], buffers: ArrayBufferLike[], hosts: object[]}}
 * parts
 */
function rebuild({ tree, copied, buffers, hosts }) {
  /** @type {unknown[]} by their numbers */
  const objects = [];

  /** @param {any} object @param {any[]} node @param {number} start where its keys and values do */
  function fill(object, node, start, enumerable = true) {
    objects.push(object);
    for (let i = start; i < node.length; i += 2) {
      const value = build(node[i + 1]);
      if (enumerable && !(node[i] in object)) object[node[i]] = value;
      else
        Object.defineProperty(object, node[i], {
          value,
          enumerable,
          writable: true,
          configurable: true,
        });
    }
    return object;
  }

  /**
   * @type {Record<string, (...fields: any[]) => unknown>} objects that nothing inside refers back
   * to
   */
  const leaves = {
    host: (index) => hosts[index],
    buffer: (index, room) => withRoom(buffers[index], room),
    bytes: (index, room) => withRoom(copied[index].buffer, room),
    view: (kind, memory, offset, length) =>
      Reflect.construct(
        VIEWS.find(({ name }) => name === kind) ?? Reflect.get(globalThis, 'Float16Array'),
        [build(memory), offset, length],
      ),
    date: (time) => new Date(build(time)),
    regexp: (source, flags) => new RegExp(source, flags),
    box: (primitive) => Object(build(primitive)),
    Blob: (index, type) => new (require('../web/blob').Blob)([copied[index]], { type }),
    File: (index, type, name, lastModified) =>
      new (require('../web/blob').File)([copied[index]], name, { type, lastModified }),
    DOMException: (message, name, stack) =>
      Object.assign(new (require('../web/dom-exception').DOMException)(message, name), { stack }),
  };

  /** @param {any} node @returns {any} */
  function build(node) {
    if (typeof node !== 'object' || node === null) return node;
    switch (node[0]) {
      case 'object':
        return fill({}, node, 1);
      case 'array': {
        const array = fill([], node, node.length);
        for (let i = 1; i < node.length; i++) array.push(build(node[i]));
        return array;
      }
      case 'ref':
        return objects[node[1]];
      case 'undefined':
        return undefined;
      case 'number':
        return Number(node[1]);
      case 'bigint':
        return BigInt(node[1]);
      case 'sparse':
        return fill(new Array(node[1]), node, 2);
      case 'error':
        return fill(new (ERRORS.find(({ name }) => name === node[1]) ?? Error)(), node, 2, false);
      case 'map': {
        const map = fill(new Map(), node, node.length);
        for (const [key, value] of node[1]) map.set(build(key), build(value));
        return map;
      }
      case 'set': {
        const set = fill(new Set(), node, node.length);
        for (const item of node[1]) set.add(build(item));
        return set;
      }
      default: {
        const number = objects.push(undefined) - 1;
        return (objects[number] = leaves[node[0]](...node.slice(1)));
      }
    }
  }

  return build(tree);
}

module.exports = { rebuild };
