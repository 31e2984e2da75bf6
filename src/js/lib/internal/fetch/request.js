'use strict';
// expose: globalThis.Request

const { URL } = require('node:url');
const { refuseOptions } = require('../net/common');
const { AbortSignal } = require('../web/abort');
const { defineInterface, requireArguments } = require('../web/interface');
const { defineBodyMembers, extractBody } = require('./body');
const { Headers, TOKEN } = require('./headers');

/** @typedef {import('./body').Body} Body */

/** Of these, only `redirect` and `integrity` matter outside a browser. */
const SETTINGS = {
  cache: 'default',
  credentials: 'same-origin',
  destination: '',
  duplex: 'half',
  integrity: '',
  keepalive: false,
  mode: 'cors',
  redirect: 'follow',
  referrer: 'about:client',
  referrerPolicy: '',
};

/** @param {unknown} input @returns {string} */
function toUrl(input) {
  let url;
  try {
    url = new URL(`${input}`);
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${input}`, { cause });
  }
  if (!url.username && !url.password) return url.href;
  throw new TypeError(
    `Request cannot be constructed from a URL that includes credentials: ${input}`,
  );
}

/** @param {string} method */
function toMethod(method) {
  if (!TOKEN.test(method)) throw new TypeError(`'${method}' is not a valid HTTP method.`);
  if (/^(CONNECT|TRACE|TRACK)$/i.test(method))
    throw new TypeError(`'${method}' HTTP method is unsupported.`);
  return /^(DELETE|GET|HEAD|OPTIONS|POST|PUT)$/i.test(method) ? method.toUpperCase() : method;
}

/** @type {(request: Request) => {body: Body | null, signal: any}} */
let partsOf;

class Request {
  /** @type {string} */
  #url;
  /** @type {string} */
  #method;
  /** @type {any} */
  #headers;
  /** @type {Record<string, any>} */
  #settings;
  /** @type {Body | null} */
  #body = null;
  /** The caller's signal, and the request's own, which follows it. @type {any} */
  #signal;
  /** @type {any} */
  #ownSignal;

  static {
    partsOf = (request) => ({ body: request.#body, signal: request.#signal });
    for (const name of Object.keys(SETTINGS)) {
      /** @this {Request} */
      const get = function () {
        return this.#settings[name];
      };
      Object.defineProperty(this.prototype, name, { get, configurable: true });
    }
  }

  /** @param {any} input @param {any} [init] */
  constructor(input, init) {
    requireArguments(arguments.length, 'input');
    init ??= {};
    refuseOptions(init, ['dispatcher'], 'fetch()');
    /** @type {Request | undefined} */
    const base = input instanceof Request ? input : undefined;
    this.#url = base?.url ?? toUrl(input);
    this.#method = toMethod(`${init.method ?? base?.method ?? 'GET'}`);
    this.#headers = new Headers(init.headers ?? base?.headers);
    this.#settings = { ...(base ? base.#settings : SETTINGS) };
    for (const name in SETTINGS) this.#settings[name] = init[name] ?? this.#settings[name];
    if (!/^(follow|manual|error)$/.test(this.#settings.redirect)) {
      throw new TypeError(
        `${init.redirect} is not an accepted type. Expected one of follow, manual, error.`,
      );
    }
    this.#signal = init.signal === undefined && base ? base.#signal : init.signal;
    if (this.#signal && typeof this.#signal.aborted !== 'boolean') {
      throw new TypeError('The signal of a request must be an AbortSignal.');
    }

    const inherited = base ? base.#body : null;
    if (init.body == null && !inherited) return;
    if (/^(GET|HEAD)$/.test(this.#method))
      throw new TypeError('Request with GET/HEAD method cannot have body.');
    this.#body =
      init.body == null && inherited ? inherited.take() : extractBody(init.body, this.#headers);
    if (init.body != null && !this.#body.bytes && init.duplex !== 'half') {
      throw new TypeError('RequestInit: duplex option is required when sending a body.');
    }
  }

  get url() {
    return this.#url;
  }
  get method() {
    return this.#method;
  }
  get headers() {
    return this.#headers;
  }
  get signal() {
    return (this.#ownSignal ??= AbortSignal.any(this.#signal ? [this.#signal] : []));
  }

  clone() {
    const { url, method, headers } = this;
    const copy = new Request(url, { ...this.#settings, method, headers, signal: this.#signal });
    copy.#body = this.#body?.clone() ?? null;
    return copy;
  }
}
defineBodyMembers(Request, (request) => partsOf(request).body);
defineInterface(Request, ['method', 'url', 'headers', 'redirect', 'signal']);

module.exports = { Request, partsOf };
