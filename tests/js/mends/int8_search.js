const array = Int8Array.of(-1, -128, 0, -1, 5);
for (const value of [-1, -128, -0, 255, -1.5, '5', undefined]) {
  const starts = [undefined, 2, -2, -3, -9, -0.5, Infinity];
  show(array.lastIndexOf(value), ...starts.map((from) => array.lastIndexOf(value, from)));
}
show(Int16Array.of(-1, -1).lastIndexOf(-1), outcome(() => array.lastIndexOf(1, 1n)));
