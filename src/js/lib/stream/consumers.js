'use strict';

/** @typedef {AsyncIterable<any>} Source */

/** @param {Source} stream */
async function blob(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return new (require('node:buffer').Blob)(chunks);
}

/** @param {Source} stream */
async function buffer(stream) {
  const { Buffer } = require('node:buffer');
  const chunks = [];
  for await (const chunk of stream) {
    if (ArrayBuffer.isView(chunk))
      chunks.push(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength));
    else chunks.push(Buffer.from(chunk instanceof ArrayBuffer ? chunk : String(chunk)));
  }
  return Buffer.concat(chunks);
}

/** @param {Source} stream */
async function arrayBuffer(stream) {
  return new Uint8Array(await buffer(stream)).buffer;
}

/** @param {Source} stream */
async function text(stream) {
  const decoder = new (require('node:util').TextDecoder)();
  const pieces = [];
  for await (const chunk of stream) {
    pieces.push(typeof chunk === 'string' ? chunk : decoder.decode(chunk, { stream: true }));
  }
  return pieces.join('') + decoder.decode();
}

/** @param {Source} stream */
async function json(stream) {
  return JSON.parse(await text(stream));
}

module.exports = { arrayBuffer, blob, buffer, text, json };
