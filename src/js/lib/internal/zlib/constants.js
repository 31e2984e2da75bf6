'use strict';

/**
 * @param {string} prefix
 * @param {string} names
 * @returns {Record<string, number>} numbered in order
 */
const numbered = (prefix, names, first = 0) =>
  Object.fromEntries(names.split(' ').map((name, i) => [prefix + name, first + i]));

/** @param {string} name @param {number} min @param {number} max @param {number} usual */
const range = (name, min, max, usual) => ({
  [`Z_MIN_${name}`]: min,
  [`Z_MAX_${name}`]: max,
  [`Z_DEFAULT_${name}`]: usual,
});

const results = numbered(
  'Z_',
  'VERSION_ERROR BUF_ERROR MEM_ERROR DATA_ERROR STREAM_ERROR ERRNO OK STREAM_END NEED_DICT',
  -6,
);

/** @type {Record<string, number>} */
const constants = Object.freeze({
  ...numbered('Z_', 'NO_FLUSH PARTIAL_FLUSH SYNC_FLUSH FULL_FLUSH FINISH BLOCK'),
  ...results,
  ...numbered('Z_', 'DEFAULT_COMPRESSION NO_COMPRESSION BEST_SPEED', -1),
  Z_BEST_COMPRESSION: 9,
  ...numbered('Z_', 'DEFAULT_STRATEGY FILTERED HUFFMAN_ONLY RLE FIXED'),
  ...numbered(
    '',
    'DEFLATE INFLATE GZIP GUNZIP DEFLATERAW INFLATERAW UNZIP BROTLI_DECODE BROTLI_ENCODE',
    1,
  ),
  ...range('WINDOWBITS', 8, 15, 15),
  ...range('CHUNK', 64, Infinity, 16384),
  ...range('MEMLEVEL', 1, 9, 8),
  ...range('LEVEL', -1, 9, -1),
  ...numbered('BROTLI_OPERATION_', 'PROCESS FLUSH FINISH EMIT_METADATA'),
  ...numbered(
    'BROTLI_PARAM_',
    'MODE QUALITY LGWIN LGBLOCK DISABLE_LITERAL_CONTEXT_MODELING SIZE_HINT LARGE_WINDOW NPOSTFIX NDIRECT',
  ),
  ...numbered('BROTLI_MODE_', 'GENERIC TEXT FONT'),
  ...numbered('BROTLI_DECODER_PARAM_', 'DISABLE_RING_BUFFER_REALLOCATION LARGE_WINDOW'),
  BROTLI_DEFAULT_MODE: 0,
  BROTLI_MIN_QUALITY: 0,
  BROTLI_MAX_QUALITY: 11,
  BROTLI_DEFAULT_QUALITY: 11,
  BROTLI_MIN_WINDOW_BITS: 10,
  BROTLI_MAX_WINDOW_BITS: 24,
  BROTLI_LARGE_MAX_WINDOW_BITS: 30,
  BROTLI_DEFAULT_WINDOW: 22,
  BROTLI_MIN_INPUT_BLOCK_BITS: 16,
  BROTLI_MAX_INPUT_BLOCK_BITS: 24,
});

/** @type {Record<string, any>} zlib's results by name, and their names by number */
const codes = Object.freeze({
  ...results,
  ...Object.fromEntries(Object.entries(results).map(([name, code]) => [code, name])),
});

module.exports = { constants, codes };
