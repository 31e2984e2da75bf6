'use strict';
// Compression. The functions that take a whole input load no streams.

const { defineLazy } = require('./internal/lazy');
const { validateFunction, validateUint32 } = require('./internal/validators');
const { Codec, toBytes } = require('./internal/zlib/codec');
const { codes, constants } = require('./internal/zlib/constants');

const MODES = {
  Deflate: constants.DEFLATE,
  Inflate: constants.INFLATE,
  Gzip: constants.GZIP,
  Gunzip: constants.GUNZIP,
  DeflateRaw: constants.DEFLATERAW,
  InflateRaw: constants.INFLATERAW,
  Unzip: constants.UNZIP,
  BrotliCompress: constants.BROTLI_ENCODE,
  BrotliDecompress: constants.BROTLI_DECODE,
};

const streams = () => require('./internal/zlib/streams');

/** @type {Record<string, any>} */
const zlib = {
  /** @param {unknown} data @returns {number} */
  crc32(data, value = 0) {
    const bytes = toBytes(data, 'data');
    validateUint32(value, 'value');
    return require('binding:zlib').crc32(bytes, value);
  },
};

for (const [name, mode] of Object.entries(MODES)) {
  const verb = name[0].toLowerCase() + name.slice(1);
  /** @param {unknown} buffer @param {unknown} codec @param {{info?: boolean}} [options] */
  const present = (buffer, codec, options) =>
    options?.info ? { buffer, engine: streams().engineFor(zlib[name], codec) } : buffer;

  defineLazy(zlib, name, () => streams().defineStream(name, mode));
  zlib[`create${name}`] = (/** @type {object} */ options) => new zlib[name](options);

  /** @param {unknown} input @param {any} options @param {any} [callback] */
  zlib[verb] = (input, options, callback) => {
    if (typeof options === 'function') [options, callback] = [undefined, options];
    validateFunction(callback, 'callback');
    const codec = new Codec(mode, options ?? {});
    codec.runOnPool(toBytes(input), (error, output) => {
      codec.handle.close();
      if (error) callback(error);
      else callback(null, present(output, codec, options));
    });
  };

  /** @param {unknown} input @param {any} [options] */
  zlib[`${verb}Sync`] = (input, options) => {
    const codec = new Codec(mode, options ?? {});
    try {
      return present(codec.runNow(toBytes(input)), codec, options);
    } finally {
      codec.handle.close();
    }
  };
}

for (const [name, value] of Object.entries({ constants, codes }))
  Object.defineProperty(zlib, name, { value, enumerable: true });
for (const [name, value] of Object.entries(constants)) {
  if (!name.startsWith('BROTLI')) Object.defineProperty(zlib, name, { value });
}

module.exports = zlib;
