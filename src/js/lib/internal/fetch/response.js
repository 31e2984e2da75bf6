'use strict';
// expose: globalThis.Response

const { defineInterface } = require('../web/interface');
const { defineBodyMembers, extractBody } = require('./body');
const { Headers, freeze } = require('./headers');

/** @typedef {import('./body').Body} Body */
/**
 * @typedef {object} Parts
 * @property {string} type
 * @property {string} url
 * @property {boolean} redirected
 * @property {number} status
 * @property {string} statusText
 * @property {any} headers
 * @property {Body | null} body
 */

const BODILESS = [101, 204, 205, 304];
const REDIRECTS = [301, 302, 303, 307, 308];

/** @type {(parts: Partial<Parts>) => Response} with headers that cannot change */
let makeResponse;

class Response {
  /** @type {Parts} */
  #parts;

  static {
    makeResponse = (parts) => {
      const response = new Response();
      freeze(Object.assign(response.#parts, parts).headers);
      return response;
    };
    defineBodyMembers(this, (response) => response.#parts.body);
    for (const name of /** @type {const} */ ([
      'type',
      'url',
      'redirected',
      'status',
      'statusText',
      'headers',
    ])) {
      /** @this {Response} */
      const get = function () {
        return this.#parts[name];
      };
      Object.defineProperty(this.prototype, name, { get, configurable: true });
    }
  }

  /** @param {unknown} [content] @param {any} [init] */
  constructor(content = null, init = undefined) {
    const status = Math.trunc(Number(init?.status ?? 200));
    const statusText = `${init?.statusText ?? ''}`;
    if (!(status >= 200 && status <= 599)) {
      throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
    }
    if (/[^\t -~\x80-\xff]/.test(statusText)) throw new TypeError('Invalid statusText');
    if (content !== null && BODILESS.includes(status)) {
      throw new TypeError(`Response constructor: Invalid response status code ${status}`);
    }
    const headers = new Headers(init?.headers);
    const body = content === null ? null : extractBody(content, headers);
    this.#parts = {
      type: 'default',
      url: '',
      redirected: false,
      status,
      statusText,
      headers,
      body,
    };
  }

  static error() {
    return makeResponse({ type: 'error', status: 0 });
  }

  /** @param {unknown} data @param {any} [init] */
  static json(data, init) {
    const text = JSON.stringify(data);
    if (text === undefined) throw new TypeError('Value is not JSON serializable');
    const headers = new Headers(init?.headers);
    if (!headers.has('content-type')) headers.set('content-type', 'application/json');
    return new Response(text, { status: init?.status, statusText: init?.statusText, headers });
  }

  /** @param {unknown} url */
  static redirect(url, status = 302) {
    const location = new (require('node:url').URL)(`${url}`).href;
    if (!REDIRECTS.includes(status)) throw new RangeError(`Invalid status code ${status}`);
    return makeResponse({ status, headers: new Headers({ location }) });
  }

  get ok() {
    return this.#parts.status >= 200 && this.#parts.status < 300;
  }

  clone() {
    const copy = new Response();
    const { headers, body } = this.#parts;
    copy.#parts = { ...this.#parts, headers: new Headers(headers), body: body?.clone() ?? null };
    return copy;
  }
}
defineInterface(Response, [
  'status',
  'statusText',
  'headers',
  'body',
  'bodyUsed',
  'ok',
  'redirected',
  'type',
  'url',
]);

module.exports = { Response, BODILESS, REDIRECTS, makeResponse };
