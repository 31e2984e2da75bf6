require('../../mends/support.cjs');
const { Readable } = require('node:stream');

const target = Buffer.alloc(20);
const USES = [
  (text) => target.write(text),
  (text) => target.write(text, 3, 'utf16le'),
  (text) => target.write(text, 'base64'),
  (text) => target.hexWrite(text),
  (text) => target.fill(text, 'latin1'),
  (text) => target.indexOf(text),
];
for (const use of USES) {
  const repeat = (count) => {
    for (let i = 0, text = 'abcé'.repeat(count * 5); i < count; i++) use(text);
  };
  show(isLinear(60, repeat));
}

// The start of a text gives the bytes that all of it would.
const TEXTS = ['ab12', 'é☃😀', '😀', ` ${'\n'.repeat(90)}YW`, '\ud83d'].map((text) => text.repeat(150));
for (const encoding of ['utf8', 'utf16le', 'latin1', 'base64', 'base64url', 'hex']) {
  for (const text of TEXTS) {
    for (const size of [0, 1, 4, 7]) {
      const bytes = Buffer.alloc(size);
      show(bytes.write(text, encoding), bytes.toString('hex'));
      if (Buffer.from(text, encoding).length === 0 || size === 0) continue;
      show(bytes.fill(text, encoding).toString('hex'), bytes.indexOf(text, 0, encoding));
    }
  }
}

function readInSteps(count) {
  const stream = new Readable({ read() {}, encoding: 'utf8' });
  const text = '0123456'.repeat(count * 40);
  stream.push(text);
  let copy = '';
  for (let piece; (piece = stream.read(280)); ) copy += piece;
  return copy === text;
}
show(isLinear(200, readInSteps), readInSteps(500));
