'use strict';
// A compressor or decompressor with its options checked, and no stream around it.

const binding = require('binding:zlib');
const { Buffer, kMaxLength } = require('../../buffer');
const { bytesOf } = require('../buffer/bytes');
const { validateNumber } = require('../validators');
const { codes, constants } = require('./constants');

const errors = () => require('../errors');
const NOTHING = new Uint8Array(0);
const LARGEST_STEP = 1 << 24;

/** @param {string} code @param {string} message */
const failure = (code, message, Kind = Error) => errors().defineError(code, Kind, message)();

/**
 * @param {any} value
 * @param {string} name
 * @param {number} min
 * @param {number} max
 * @param {number} [fallback]
 * @returns {number}
 */
function inRange(value, name, min, max, fallback) {
  if (value === undefined || Number.isNaN(value)) return fallback ?? min;
  validateNumber(value, name);
  if (!Number.isFinite(value)) throw errors().ERR_OUT_OF_RANGE(name, 'a finite number', value);
  if (value >= min && value <= max) return value;
  throw errors().ERR_OUT_OF_RANGE(
    name,
    max === Infinity ? `>= ${min}` : `>= ${min} and <= ${max}`,
    value,
  );
}

/** @param {number} mode @param {Record<string, any>} options @returns {number[]} */
function zlibSettings(mode, { level, windowBits, memLevel, strategy }) {
  // Where there is a header, zero means the window that it gives.
  const fromHeader =
    [constants.INFLATE, constants.GUNZIP, constants.UNZIP].includes(mode) &&
    (windowBits ?? 0) === 0;
  const window = fromHeader
    ? 0
    : inRange(windowBits, 'options.windowBits', mode === constants.GZIP ? 9 : 8, 15, 15);
  return [
    inRange(level, 'options.level', -1, 9),
    mode === constants.DEFLATERAW ? Math.max(window, 9) : window,
    inRange(memLevel, 'options.memLevel', 1, 9, constants.Z_DEFAULT_MEMLEVEL),
    inRange(strategy, 'options.strategy', 0, constants.Z_FIXED),
  ];
}

/** @param {Record<string, any>} options @returns {number[]} */
function brotliSettings({ params }) {
  return Object.entries(params ?? {}).flatMap(([key, value]) => {
    if (!/^[0-8]$/.test(key))
      throw failure(
        'ERR_BROTLI_INVALID_PARAM',
        `${key} is not a valid Brotli parameter`,
        RangeError,
      );
    if (typeof value !== 'number' && typeof value !== 'boolean')
      throw errors().ERR_INVALID_ARG_TYPE('options.params[key]', 'number', value);
    return [Number(key), Number(value)];
  });
}

/** @param {unknown} input @param {string} name @returns {Uint8Array} */
function toBytes(input, name = 'buffer') {
  const bytes = typeof input === 'string' ? Buffer.from(input) : bytesOf(input);
  if (bytes) return bytes;
  throw errors().ERR_INVALID_ARG_TYPE(
    name,
    ['string', 'Buffer', 'TypedArray', 'DataView', 'ArrayBuffer'],
    input,
  );
}

/**
 * @typedef {{output: Uint8Array, unread: number, ended: boolean, problem?: string, errno: number}}
 * Step
 */

class Codec {
  /** How much input has been used. */
  consumed = 0;
  #unread = 0;

  /** @param {number} mode @param {Record<string, any>} options */
  constructor(mode, options) {
    this.mode = mode;
    this.brotli = mode >= constants.BROTLI_DECODE;
    const lastFlush = this.brotli ? constants.BROTLI_OPERATION_EMIT_METADATA : constants.Z_BLOCK;
    this.finish = this.brotli ? constants.BROTLI_OPERATION_FINISH : constants.Z_FINISH;
    this.chunkSize = Math.trunc(
      Math.min(
        inRange(options.chunkSize, 'options.chunkSize', 64, Infinity, constants.Z_DEFAULT_CHUNK),
        LARGEST_STEP,
      ),
    );
    this.flush = inRange(options.flush, 'options.flush', 0, lastFlush);
    this.finishFlush = inRange(
      options.finishFlush,
      'options.finishFlush',
      0,
      lastFlush,
      this.finish,
    );
    this.maxOutputLength = inRange(
      options.maxOutputLength,
      'options.maxOutputLength',
      1,
      Infinity,
      kMaxLength,
    );
    this.settings = Int32Array.from(
      this.brotli ? brotliSettings(options) : zlibSettings(mode, options),
    );
    const { dictionary = NOTHING } = options;
    this.dictionary = bytesOf(dictionary);
    if (!this.dictionary)
      throw errors().ERR_INVALID_ARG_TYPE(
        'options.dictionary',
        ['Buffer', 'TypedArray', 'DataView', 'ArrayBuffer'],
        dictionary,
      );
    this.handle = this.#open();
  }

  #open() {
    try {
      return binding.open(this.mode, this.settings, this.dictionary);
    } catch (/** @type {any} */ error) {
      throw error.code === 'EINVAL'
        ? failure('ERR_ZLIB_INITIALIZATION_FAILED', 'Initialization failed')
        : error;
    }
  }

  /** @param {Uint8Array} bytes @param {number} flush */
  feed(bytes, flush) {
    this.handle.feed(bytes, flush);
    this.#unread = bytes.length;
  }

  /** Counts what a step has read. @param {Step} step @returns {Error | undefined} its failure */
  account({ unread, problem, errno }) {
    this.consumed += this.#unread - unread;
    this.#unread = unread;
    if (problem === undefined) return undefined;
    const named = this.mode === constants.BROTLI_DECODE && !problem.includes(' ');
    const code = named ? `ERR_${problem}` : codes[errno];
    return Object.assign(new Error(named ? 'Decompression failed' : problem), { errno, code });
  }

  /** @param {number} level @param {number} strategy */
  tune(level, strategy) {
    this.handle.tune(level, strategy);
    this.settings[0] = level;
    this.settings[3] = strategy;
  }

  reset() {
    this.handle.close();
    this.handle = this.#open();
  }

  /**
   * Works through the whole of an input. It yields the room for each step and takes its result, so
   * that the caller decides where the steps run.
   * @param {Uint8Array} bytes @param {number} flush @returns {Generator<number, Uint8Array, Step>}
   */
  *whole(bytes, flush) {
    this.feed(bytes, flush);
    const chunks = [];
    for (let room = this.chunkSize, total = 0; ; room = Math.min(room * 2, LARGEST_STEP)) {
      const step = yield room;
      const error = this.account(step);
      if (error) throw error;
      total += step.output.length;
      if (total > this.maxOutputLength) {
        throw failure(
          'ERR_BUFFER_TOO_LARGE',
          `Cannot create a Buffer larger than ${this.maxOutputLength} bytes`,
          RangeError,
        );
      }
      chunks.push(step.output);
      if (step.ended || step.output.length < room)
        return chunks.length === 1 ? step.output : Buffer.concat(chunks);
    }
  }

  /** @param {Uint8Array} bytes @returns {Uint8Array} */
  runNow(bytes, flush = this.finishFlush) {
    const steps = this.whole(bytes, flush);
    let next = steps.next();
    while (!next.done) next = steps.next(this.handle.step(next.value));
    return next.value;
  }

  /** @param {Uint8Array} bytes @param {(error: unknown, output?: Uint8Array) => void} callback */
  runOnPool(bytes, callback) {
    const steps = this.whole(bytes, this.finishFlush);
    /** @param {unknown} failed @param {Step} step */
    const advance = (failed, step) => {
      let next;
      try {
        next = failed ? steps.throw(failed) : steps.next(step);
      } catch (error) {
        return callback(error);
      }
      return next.done ? callback(null, next.value) : this.handle.step(next.value, advance);
    };
    this.handle.step(steps.next().value, advance);
  }
}

module.exports = { Codec, inRange, toBytes };
