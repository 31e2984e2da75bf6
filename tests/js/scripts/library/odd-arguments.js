const assert = require('node:assert');
const util = require('node:util');
const zlib = require('node:zlib');
const show = require('../support/show');

const fail = () => assert.fail(new RangeError('planted'));
const VALUES = [null, undefined, 1, {}, Buffer.alloc(0), new Date(0), /a/, new Error()];

show(
  () => assert.rejects('no promise'),
  () => assert.rejects(() => 'no promise'),
  () => assert.throws(fail, {}),
  () => assert.throws(fail, 'planted'),
  () => assert.throws(fail, 'a message'),
  () => assert.throws(fail, 7),
  () => assert.doesNotThrow(fail, 7),
  () => assert.doesNotReject(async () => {}),
  () => assert.doesNotReject(async () => fail(), RangeError),
  () => assert.doesNotMatch('abc', /b/),
  () =>
    ['Null', 'NullOrUndefined', 'Object', 'Primitive', 'Buffer', 'Date', 'RegExp', 'Error'].map(
      (kind) => VALUES.map((value) => Number(util[`is${kind}`](value))).join(''),
    ),
  async () => {
    const stream = zlib.createDeflate();
    await new Promise((resolve) => stream.write('forgotten', resolve));
    stream.read();
    stream.reset();
    stream.end('kept');
    return `${zlib.inflateSync(Buffer.concat(await stream.toArray()))}`;
  },
  () => new Promise((resolve) => zlib.createGzip().close(() => resolve('closed'))),
);
