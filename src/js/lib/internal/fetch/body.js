'use strict';
// The body of a Request or Response. It becomes a web stream only if a script asks for one.

const { Buffer } = require('../../buffer');

/**
 * @typedef {object} Transfer bytes that are still arriving
 * @property {() => Promise<Uint8Array | undefined>} read
 * @property {() => void} close
 */

const webStreams = () => require('../../stream/web');
/** @param {any} value @returns {string | undefined} */
const tagOf = (value) => value?.[Symbol.toStringTag];

/** Returns a plain Uint8Array with its own memory. @param {Uint8Array[]} chunks */
function concat(chunks) {
  const bytes = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}

/** @param {Transfer} transfer */
function streamOf(transfer) {
  return new (webStreams().ReadableStream)({
    type: 'bytes',
    /** @param {any} controller */
    async pull(controller) {
      const chunk = await transfer.read();
      if (chunk?.length) return controller.enqueue(concat([chunk]));
      controller.close();
      return controller.byobRequest?.respond(0);
    },
    cancel: () => transfer.close(),
  });
}

/** @param {Uint8Array | Promise<Uint8Array>} bytes @returns {Transfer} */
function transferOf(bytes) {
  const left = [bytes];
  return { read: async () => left.pop(), close() {} };
}

/** @param {AsyncIterable<any>} iterable */
async function* toBytes(iterable) {
  for await (const chunk of iterable) yield typeof chunk === 'string' ? Buffer.from(chunk) : chunk;
}

class Body {
  #consumed = false;

  /**
   * @param {object} source one of:
   * @param {Uint8Array | Promise<Uint8Array>} [source.bytes]
   * @param {Transfer} [source.transfer]
   * @param {any} [source.stream]
   * @param {string} [type]
   */
  constructor({ bytes, transfer, stream }, type) {
    this.bytes = bytes;
    this.transfer = transfer;
    this.madeStream = stream;
    this.type = type;
  }

  /** @param {any} value @returns {Body} */
  static of(value) {
    const tag = tagOf(value);
    /** @param {any} blob */
    const bytesOf = async (blob) => new Uint8Array(await blob.arrayBuffer());
    if (ArrayBuffer.isView(value) || tag === 'ArrayBuffer') {
      return new Body({
        bytes: new Uint8Array(value.buffer ?? value, value.byteOffset, value.byteLength).slice(),
      });
    }
    if (tag === 'Blob' || tag === 'File')
      return new Body({ bytes: bytesOf(value) }, value.type || undefined);
    if (tag === 'FormData') {
      const { blob, type } = require('./form-data').toMultipart(value);
      return new Body({ bytes: bytesOf(blob) }, type);
    }
    if (tag === 'ReadableStream') {
      const body = new Body({ stream: value });
      if (body.unusable)
        throw new TypeError('Response body object should not be disturbed or locked');
      return body;
    }
    if (value[Symbol.asyncIterator])
      return new Body({ stream: webStreams().ReadableStream.from(toBytes(value)) });
    const type = tag === 'URLSearchParams' ? 'application/x-www-form-urlencoded' : 'text/plain';
    return new Body({ bytes: Buffer.from(`${value}`) }, `${type};charset=UTF-8`);
  }

  get stream() {
    if (this.madeStream) return this.madeStream;
    this.madeStream = streamOf(this.transfer ?? transferOf(this.bytes ?? new Uint8Array()));
    if (this.#consumed) this.madeStream.getReader();
    return this.madeStream;
  }

  get used() {
    return (
      this.#consumed ||
      Boolean(this.madeStream && require('node:stream').isDisturbed(this.madeStream))
    );
  }

  get unusable() {
    return this.used || Boolean(this.madeStream?.locked);
  }

  #consume() {
    if (this.unusable) throw new TypeError('Body is unusable: Body has already been read');
    this.#consumed = true;
  }

  /** Moves the contents to a new body, and uses this one up. */
  take() {
    this.#consume();
    return new Body({
      bytes: this.bytes,
      transfer: this.transfer,
      stream: this.bytes ? undefined : this.madeStream,
    });
  }

  clone() {
    if (this.unusable) throw new TypeError('Body has already been consumed.');
    if (this.bytes) return new Body({ bytes: this.bytes });
    const [ours, stream] = this.stream.tee();
    this.madeStream = ours;
    return new Body({ stream });
  }

  async readAll() {
    this.#consume();
    const reader = this.madeStream?.getReader();
    if (this.bytes) return concat([await this.bytes]);
    const chunks = [];
    for (;;) {
      const chunk = await (reader ? nextChunk(reader) : this.transfer?.read());
      if (!chunk) return concat(chunks);
      chunks.push(chunk);
    }
  }
}

/** @param {any} reader @returns {Promise<Uint8Array | undefined>} */
async function nextChunk(reader) {
  const { done, value } = await reader.read();
  if (!done && !(value instanceof Uint8Array)) throw new TypeError('Received non-Uint8Array chunk');
  return value;
}

/** @param {Uint8Array} bytes @returns {string} */
const decode = (bytes) =>
  Buffer.from(bytes.buffer)
    .toString()
    .replace(/^\uFEFF/, '');

/**
 * Gives a class the members that read its body.
 * @param {Function} Class @param {(message: any) => Body | null} bodyOf
 */
function defineBodyMembers(Class, bodyOf) {
  /** @param {unknown} message */
  const read = async (message) => bodyOf(message)?.readAll() ?? new Uint8Array();
  /** @type {ThisType<any> & Record<string, unknown>} */
  const members = {
    get body() {
      return bodyOf(this)?.stream ?? null;
    },
    get bodyUsed() {
      return bodyOf(this)?.used ?? false;
    },
    bytes() {
      return read(this);
    },
    async arrayBuffer() {
      return (await read(this)).buffer;
    },
    async text() {
      return decode(await read(this));
    },
    async json() {
      return JSON.parse(decode(await read(this)));
    },
    async blob() {
      const type = this.headers.get('content-type')?.replace(/(?:(?<!\s)\s+)?;\s*/g, ';') ?? '';
      return new (require('../web/blob').Blob)([await read(this)], { type });
    },
    async formData() {
      return require('./form-data').parseForm(
        await read(this),
        this.headers.get('content-type') ?? '',
      );
    },
  };
  Object.defineProperties(Class.prototype, Object.getOwnPropertyDescriptors(members));
}

/** Makes a message's body, and sets its type unless the headers have one. @param {unknown} value @param {any} headers */
function extractBody(value, headers) {
  const body = Body.of(value);
  if (body.type && !headers.has('content-type')) headers.set('content-type', body.type);
  return body;
}

module.exports = { Body, defineBodyMembers, extractBody, nextChunk };
