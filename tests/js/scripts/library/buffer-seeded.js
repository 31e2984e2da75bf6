const { StringDecoder } = require('node:string_decoder');
const { below, pick, several, record } = require('./support/random');

const ENCODINGS = ['utf8', 'utf16le', 'latin1', 'ascii', 'base64', 'base64url', 'hex'];
const PIECES = [
  'a',
  'Zq',
  '09',
  'f',
  'é',
  '€',
  '😀',
  '\ud800',
  '\udc00',
  ' ',
  '+/',
  '-_',
  '\0',
  'abcdefgh',
];
const BYTES = [
  0, 0x41, 0x61, 0x7f, 0x80, 0x90, 0xa0, 0xbf, 0xc0, 0xc3, 0xd8, 0xdc, 0xe0, 0xe2, 0xed, 0xf0, 0xf4,
  0xff,
];
const text = () => several(8, () => pick(PIECES)).join('');
const bytes = () => several(12, () => pick(BYTES));
const place = () => pick([undefined, 0, 1, 2, 3, 5, 9, 40, -1, -3, 1.5]);

for (let i = 0; i < 400; i++) {
  const [encoding, string, list, start, end] = [pick(ENCODINGS), text(), bytes(), place(), place()];
  const buffer = () => Buffer.from(list);
  const show = (name, action) => record([name, encoding, string, list, start, end], action);
  show('from', () => [Buffer.from(string, encoding), Buffer.byteLength(string, encoding)]);
  show('toString', () => buffer().toString(encoding, start, end));
  show('round trip', () => Buffer.from(buffer().toString(encoding), encoding));
  show('subarray', () => buffer().subarray(start, end));
  show('fill', () => buffer().fill(string, start, end, encoding));
  show('write', () =>
    ((target) => [target.write(string, start ?? 0, end, encoding), target])(buffer()),
  );
  show('copy', () => ((target) => [buffer().copy(target, 1, start, end), target])(Buffer.alloc(6)));
  show('compare', () => buffer().compare(Buffer.from(string), 0, undefined, start, end));
  const needle = pick([pick(BYTES), buffer().subarray(2, 4), Buffer.alloc(0), 'A']);
  show('search', () => [buffer().indexOf(needle, start), buffer().lastIndexOf(needle, start)]);

  const type = pick([
    'UInt8',
    'Int8',
    ...[
      'UInt16',
      'Int16',
      'UInt32',
      'Int32',
      'Float',
      'Double',
      'BigInt64',
      'BigUInt64',
      'Int',
      'UInt',
    ].map((name) => name + pick(['LE', 'BE'])),
  ]);
  const [number, width] = [
    pick([0, 1, -1, 127, -129, 65535, 2 ** 31, -(2 ** 40), 2 ** 63]),
    1 + below(6),
  ];
  const value = type.startsWith('Big') ? BigInt(number) : number;
  show(`read${type}`, () => buffer()[`read${type}`](start, width));
  show(`write${type}`, () =>
    ((target) => [target[`write${type}`](value, 1, width), target])(Buffer.alloc(9)),
  );

  const cut = below(list.length);
  const pieces = [buffer().subarray(0, cut), buffer().subarray(cut)];
  const decoder = new StringDecoder(encoding);
  if (encoding !== 'utf16le')
    show('decoder', () => pieces.map((piece) => decoder.write(piece)).join('') + decoder.end());
  const web = new TextDecoder(pick(['utf-8', 'utf-16le', 'utf-16be']));
  show(web.encoding, () => web.decode(pieces[0], { stream: true }) + web.decode(pieces[1]));
  show('base64', () => [btoa(buffer().toString('latin1')), atob(buffer().toString('base64'))]);
}
