// Long runs of spaces, which a careless pattern reads again from each of them.
require('../../mends/support.cjs');

const READERS = [
  (spaces) => new TextDecoder(`a${spaces}b`),
  (spaces) => new Response('', { headers: { 'content-type': `a/b${spaces}c` } }).blob(),
  (spaces) => new Headers({ name: `a${spaces}b` }),
  (spaces) => new URL(`http://host/a${spaces}b`),
];
for (const read of READERS) show(isLinear(200, (count) => outcome(() => read(' '.repeat(count)))));

show(new TextDecoder('\t UTF-8\n').encoding, outcome(() => new TextDecoder('\xa0utf-8')));
