'use strict';
// expose: globalThis.FormData

const { Buffer } = require('../../buffer');
const { Blob, File } = require('../web/blob');
const { defineInterface, requireArguments, toUSVString } = require('../web/interface');

/** @typedef {[string, any]} Entry whose value is a string or a File */

/** @param {unknown} name @param {any} value @param {string} [filename] @returns {Entry} */
function toEntry(name, value, filename) {
  if (!(value instanceof Blob)) {
    if (filename !== undefined) throw new TypeError('Only a Blob can have a file name.');
    return [toUSVString(name), toUSVString(value)];
  }
  if (value instanceof File && filename === undefined) return [toUSVString(name), value];
  const details = { type: value.type, lastModified: Reflect.get(value, 'lastModified') };
  return [toUSVString(name), new File([value], filename ?? 'blob', details)];
}

/** @param {unknown} name @returns {(entry: Entry) => boolean} */
function named(name) {
  const wanted = toUSVString(name);
  return (entry) => entry[0] === wanted;
}

class FormData {
  /** @type {Entry[]} */
  #entries = [];

  /** @param {string} name @param {unknown} value @param {string} [filename] */
  append(name, value, filename) {
    requireArguments(arguments.length, 'name', 'value');
    this.#entries.push(toEntry(name, value, filename));
  }

  /** @param {string} name @param {unknown} value @param {string} [filename] */
  set(name, value, filename) {
    requireArguments(arguments.length, 'name', 'value');
    const entry = toEntry(name, value, filename);
    const index = this.#entries.findIndex(named(entry[0]));
    if (index >= 0) this.delete(entry[0]);
    this.#entries.splice(index < 0 ? Infinity : index, 0, entry);
  }

  /** @param {string} name */
  delete(name) {
    const matches = named(name);
    this.#entries = this.#entries.filter((entry) => !matches(entry));
  }

  /** @param {string} name */
  getAll(name) {
    return this.#entries.filter(named(name)).map(([, value]) => value);
  }

  /** @param {string} name */
  get(name) {
    return this.#entries.find(named(name))?.[1] ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.#entries.some(named(name));
  }

  entries() {
    return this.#entries.map(([key, value]) => [key, value]).values();
  }
  keys() {
    return this.#entries.map(([key]) => key).values();
  }
  values() {
    return this.#entries.map(([, value]) => value).values();
  }

  /** @param {Function} callback @param {unknown} [self] */
  forEach(callback, self) {
    for (const [key, value] of this) callback.call(self, value, key, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }
}
defineInterface(FormData);

/** @param {string} text */
const withCrLf = (text) => text.replace(/\r\n?|\n/g, '\r\n');
/** @param {string} name */
const quote = (name) => `"${name.replace(/["\r\n]/g, encodeURIComponent)}"`;

/** @param {FormData} form @returns {{blob: any, type: string}} */
function toMultipart(form) {
  // A value that could guess the boundary could forge other fields.
  const boundary = `----eddy-${require('node:crypto').randomUUID()}`;
  const parts = Array.from(form, ([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quote(withCrLf(name))}`;
    if (typeof value === 'string') return [`${head}\r\n\r\n${withCrLf(value)}\r\n`];
    const type = value.type || 'application/octet-stream';
    return [
      `${head}; filename=${quote(value.name)}\r\nContent-Type: ${type}\r\n\r\n`,
      value,
      '\r\n',
    ];
  });
  const blob = new Blob([...parts.flat(), `--${boundary}--\r\n`]);
  return { blob, type: `multipart/form-data; boundary=${boundary}` };
}

const malformed = () => new TypeError('Failed to parse body as FormData.');

/** @param {FormData} form @param {any} part a Buffer from the end of one boundary to the next */
function addPart(form, part) {
  const headEnd = part.indexOf('\r\n\r\n');
  const head = part.toString('utf8', 0, headEnd);
  const disposition = /^content-disposition: *form-data(.*)/im.exec(head)?.[1] ?? '';
  /** @type {Map<string, string>} */
  const parameters = new Map();
  for (const [, key, quoted, bare] of disposition.matchAll(/; *([\w*]+)=(?:"([^"]*)"|([^; ]*))/g)) {
    parameters.set(
      key.toLowerCase(),
      (quoted ?? bare).replace(/%(22|0D|0A)/gi, decodeURIComponent),
    );
  }
  const [name, filename] = [parameters.get('name'), parameters.get('filename')];
  if (name === undefined) throw malformed();
  const content = part.subarray(headEnd + 4);
  const type = /^content-type: *(.*)/im.exec(head)?.[1] ?? 'text/plain';
  form.append(
    name,
    filename === undefined ? content.toString() : new File([content], filename, { type }),
  );
}

/** @param {Uint8Array} bytes @param {string} type @returns {FormData} */
function parseForm(bytes, type) {
  const form = new FormData();
  if (/^application\/x-www-form-urlencoded\b/i.test(type)) {
    const { URLSearchParams } = require('node:url');
    for (const [name, value] of new URLSearchParams(`&${Buffer.from(bytes)}`))
      form.append(name, value);
    return form;
  }
  const boundary = /^multipart\/form-data\s*;.*\bboundary="?([^";]+)/i.exec(type)?.[1];
  if (!boundary) {
    throw new TypeError(
      'Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded".',
    );
  }
  const body = Buffer.concat([Buffer.from('\r\n'), bytes]);
  const delimiter = `\r\n--${boundary}`;
  for (let found = body.indexOf(delimiter); found >= 0;) {
    const start = found + delimiter.length;
    if (body.toString('latin1', start, start + 2) === '--') return form;
    found = body.indexOf(delimiter, start);
    if (found >= 0) addPart(form, body.subarray(start, found));
  }
  throw malformed();
}

module.exports = { FormData, parseForm, toMultipart };
