for (const gap of ['-' + ' '.repeat(9000), '\t', 2, undefined])
  show(escape(JSON.stringify({ a: [1], b: 2 }, ['a'], gap)));
