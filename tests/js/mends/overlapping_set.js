for (const Wide of [Uint8ClampedArray, Uint16Array, Float64Array]) {
  const wide = new Wide(6);
  const narrow = new Int8Array(wide.buffer, 0, 4);
  narrow.set([1, 2, 3, 4]);
  wide.set(narrow, 1);
  show(wide, outcome(() => wide.set(narrow, 3)));
  narrow.set(wide.subarray(1, 4));
  show(narrow);
}
