for (const length of [-1, -0.5, 1.5, '1', undefined, 2 ** 32, Infinity, Symbol()])
  show(outcome(() => Array.prototype.values.call({ length, 0: 'first' }).next().value));
