const { once } = require('node:events');
const { Readable } = require('node:stream');
const { buffer } = require('node:stream/consumers');
const { promisify } = require('node:util');
const zlib = require('node:zlib');
const { below, record } = require('./support/random');

// Compressed bytes differ between builds of zlib, so only what they expand to is printed.
const PAIRS = {
  Deflate: 'Inflate',
  Gzip: 'Unzip',
  DeflateRaw: 'InflateRaw',
  BrotliCompress: 'BrotliDecompress',
};
const input = Buffer.from(Array.from({ length: 30_000 }, () => below(1000)).join(' '));
const options = { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 4 }, chunkSize: 1024 };
const verb = (name) => name[0].toLowerCase() + name.slice(1);

async function main() {
  for (const [pack, unpack] of Object.entries(PAIRS)) {
    const packed = zlib[`${verb(pack)}Sync`](input, options);
    const pieces = Readable.from([input.subarray(0, 999), input.subarray(999)]);
    const results = [
      await promisify(zlib[verb(unpack)])(packed),
      zlib[`${verb(unpack)}Sync`](await promisify(zlib[verb(pack)])(input, options)),
      await buffer(
        pieces.pipe(zlib[`create${pack}`](options)).pipe(zlib[`create${unpack}`](options)),
      ),
    ];
    console.log(
      pack,
      packed.length < input.length / 2,
      results.map((result) => result.equals(input)),
    );
    record('cut short', () => zlib[`${verb(unpack)}Sync`](packed.subarray(0, 99)));
    record('too large', () => zlib[`${verb(unpack)}Sync`](packed, { maxOutputLength: 99 }));
  }

  const member = Buffer.from('H4sIAAAAAAAAA0tMSgYAwkEkNQMAAAA=', 'base64');
  record('members', () => `${zlib.gunzipSync(Buffer.concat([member, member, Buffer.alloc(3)]))}`);
  record('not gzip', () => zlib.gunzipSync('plain text'));
  const dictionary = Buffer.from('some words');
  const short = zlib.deflateSync('some words again', { dictionary });
  record('dictionary', () => `${zlib.inflateSync(short, { dictionary })}`);
  record('no dictionary', () => zlib.inflateSync(short));
  record('level', () => zlib.gzipSync('', { level: 10 }));
  console.log(zlib.crc32('c', zlib.crc32('ab')));

  const gzip = zlib.createGzip();
  gzip.write('flushed');
  await promisify(gzip.flush).call(gzip);
  const start = gzip.read();
  console.log(
    `${zlib.gunzipSync(start, { finishFlush: zlib.constants.Z_SYNC_FLUSH })}`,
    gzip.bytesWritten,
  );
  await promisify(gzip.params).call(gzip, 0, 0);
  console.log(zlib.gunzipSync(Buffer.concat([start, await buffer(gzip.end(input))])).length);

  const abandoned = zlib.createGzip();
  abandoned.write(input);
  await once(abandoned.destroy(), 'close');
  const [error] = await once(zlib.createInflate().end('not deflate'), 'error');
  console.log(error.code, error.errno, error.message);
}

main();
