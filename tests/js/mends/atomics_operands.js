const METHODS = ['add', 'sub', 'and', 'or', 'xor', 'exchange', 'compareExchange', 'store', 'load'];

// Each argument that a method reads is converted once and in order, and no other is.
for (const method of METHODS) {
  const array = Int32Array.of(5, 6);
  const converted = [];
  const watched = (value) => ({ valueOf: () => (converted.push(value), value) });
  show(Atomics[method](array, watched(1), watched(6), watched(3), watched(4)), array, converted);
}

// Growing moves the buffer, and shrinking takes the element away.
for (const size of [1 << 20, 24]) {
  for (const method of METHODS.filter((name) => name !== 'load')) {
    const array = new Int32Array(new ArrayBuffer(32, { maxByteLength: 1 << 20 })).fill(6);
    const resizing = { valueOf: () => (array.buffer.resize(size), 6) };
    const result = outcome(() => Atomics[method](array, 7, resizing, 3));
    // Node 20 throws a TypeError, where the standard has a RangeError.
    show(method, String(result).replace(/^(Type|Range)Error$/, 'refused'), array[7]);
  }
}
