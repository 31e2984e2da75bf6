const buffer = require('node:buffer');
const show = require('../support/show');

const { transcode, isAscii, isUtf8, SlowBuffer } = buffer;
const wide = Buffer.from('\u4100AB\u4200AB', 'utf16le');
process.removeAllListeners('warning');

show(
  () => [new Buffer('6869', 'hex'), new Buffer(2), SlowBuffer(3).length],
  () => new Buffer(2, 'utf8'),
  () => Buffer.allocUnsafe(-1),
  () => Buffer.from(new ArrayBuffer(2), 3),
  () => [Buffer.from({ length: 2, 0: 257 }), Buffer.from(new String('boxed'))],
  () => Buffer.from(JSON.parse(JSON.stringify(Buffer.from('json')))),
  () => Buffer.from({ [Symbol.toPrimitive]: () => 'primitive' }),
  () => Buffer.from({}),
  () => Buffer.byteLength(7),
  () => Buffer.copyBytesFrom(new Uint16Array([1, 2, 3]), 1, 1),
  () => Buffer.copyBytesFrom(new DataView(new ArrayBuffer(1))),
  () => [Buffer.isBuffer(wide), Buffer.isBuffer(new Uint8Array())],
  () => [wide.parent === wide.buffer, wide.offset === wide.byteOffset],
  () => ['b', 'ab', 'a'].map((text) => Buffer.from(text)).sort(Buffer.compare),
  () => Buffer.compare('a', wide),
  () => ['a', 'é'].map((text) => isAscii(Buffer.from(text))),
  () => [[0xc3, 0xa9], [0xc3], [0xed, 0xa0, 0x80]].map((bytes) => isUtf8(Buffer.from(bytes))),
  () => isUtf8('text'),
  () => ['latin1', 'ascii', 'utf16le'].map((to) => transcode(Buffer.from('aé€'), 'utf8', to)),
  () => transcode(wide, 'utf16le', 'hex'),
  () => [wide.indexOf('AB', 0, 'utf16le'), wide.lastIndexOf('AB', undefined, 'utf16le')],
  () => wide.indexOf(Buffer.from([0x41, 0x41]), 0, 'utf16le'),
  () => wide.indexOf({}),
  () => ['swap16', 'swap32', 'swap64'].map((swap) => Buffer.from('abcdefgh')[swap]().toString()),
  () => Buffer.alloc(3).swap16(),
  () => Buffer.alloc(4).latin1Write('abcdef', 1, 2),
  () => Buffer.alloc(4).utf8Write('a', 5),
  () => ((buffer.INSPECT_MAX_BYTES = 2), wide),
);
