for (const Type of [Uint8Array, Float64Array, BigInt64Array]) {
  const item = Type === BigInt64Array ? BigInt : Number;
  for (const length of [2, 8, 12]) {
    /** Shows what `copy` makes of eight sevens, whose buffer it resizes on the way. */
    const attempt = (copy) => {
      const buffer = new ArrayBuffer(8 * Type.BYTES_PER_ELEMENT, { maxByteLength: 256 });
      const source = new Type(buffer).fill(item(7));
      const resizing = (result) => () => (buffer.resize(length * Type.BYTES_PER_ELEMENT), result);
      show(outcome(() => copy(source, resizing)));
    };
    attempt((source, resizing) => source.with(0, { valueOf: resizing(item(1)) }));
    attempt((source, resizing) => source.with({ valueOf: resizing(0) }, item(1)));
    attempt((source, resizing) => {
      const target = Object.defineProperty(function () {}.bind(), 'prototype', {
        get: resizing(Type.prototype),
      });
      return Reflect.construct(Type, [source], target);
    });
  }
}
