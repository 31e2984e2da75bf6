'use strict';
// XMLHttpRequest, for the browser profile. It is asynchronous only, and has no documents.

const { Buffer } = require('../../buffer');
const { setImmediate, setTimeout, clearTimeout } = require('../../timers');
const { ERR_UNSUPPORTED } = require('../errors');
const { AbortController } = require('../web/abort');
const { DOMException } = require('../web/dom-exception');
const { Event, EventTarget, defineEventHandler, dispatchTrusted } = require('../web/events');
const { defineInterface } = require('../web/interface');
const { Headers } = require('./headers');
const { Request, partsOf } = require('./request');
const { send } = require('./send');

const STATES = { UNSENT: 0, OPENED: 1, HEADERS_RECEIVED: 2, LOADING: 3, DONE: 4 };
const { UNSENT, OPENED, HEADERS_RECEIVED, LOADING, DONE } = STATES;

class ProgressEvent extends Event {
  /** @param {string} type @param {any} [init] */
  constructor(type, init) {
    super(type, init);
    this.lengthComputable = Boolean(init?.lengthComputable);
    this.loaded = Number(init?.loaded ?? 0);
    this.total = Number(init?.total ?? 0);
  }
}

class XMLHttpRequestEventTarget extends EventTarget {}
for (const type of ['loadstart', 'progress', 'abort', 'error', 'load', 'timeout', 'loadend']) {
  defineEventHandler(XMLHttpRequestEventTarget.prototype, type);
}

/** @param {any} target @param {string[]} types */
function fire(target, types, loaded = 0, total = 0) {
  for (const type of types) {
    dispatchTrusted(
      target,
      new ProgressEvent(type, { loaded, total, lengthComputable: total > 0 }),
    );
  }
}

/** @param {string} message */
const invalidState = (message) => new DOMException(message, 'InvalidStateError');

class XMLHttpRequest extends XMLHttpRequestEventTarget {
  timeout = 0;
  responseType = '';
  withCredentials = false;
  upload = new XMLHttpRequestEventTarget();
  #state = UNSENT;
  /** @type {any} as open() made it */
  #request;
  /** @type {any} the controller of the send() under way */
  #sending;
  /** @type {unknown} */
  #timer;
  #uploading = false;
  /** @type {any} */
  #response;
  /** @type {Uint8Array[]} */
  #chunks = [];
  /** @type {unknown} */
  #converted;
  /** @type {string | undefined} */
  #mimeType;

  /** @param {number} state */
  #enter(state) {
    this.#state = state;
    dispatchTrusted(this, new Event('readystatechange'));
  }

  #reset() {
    this.#sending?.abort();
    clearTimeout(this.#timer);
    this.#sending = this.#response = this.#converted = undefined;
    this.#chunks = [];
  }

  #checkOpened() {
    if (this.#state !== OPENED || this.#sending)
      throw invalidState("The object's state must be OPENED.");
  }

  /** @param {string} method @param {string} url @param {string} [user] */
  open(method, url, async = true, user = undefined, password = '') {
    if (!async) throw ERR_UNSUPPORTED('a synchronous XMLHttpRequest');
    try {
      this.#request = new Request(url, { method });
    } catch (error) {
      throw new DOMException(/** @type {Error} */ (error).message, 'SyntaxError');
    }
    const credentials = user && Buffer.from(`${user}:${password}`).toString('base64');
    if (credentials) this.#request.headers.set('Authorization', `Basic ${credentials}`);
    this.#reset();
    if (this.#state !== OPENED) this.#enter(OPENED);
  }

  /** @param {string} name @param {string} value */
  setRequestHeader(name, value) {
    this.#checkOpened();
    this.#request.headers.append(name, value);
  }

  /** @param {string} type */
  overrideMimeType(type) {
    if (this.#state >= LOADING) throw invalidState('The response is already loading.');
    this.#mimeType = `${type}`;
  }

  /** @param {unknown} [content] */
  send(content = null) {
    this.#checkOpened();
    const sending = (this.#sending = new AbortController());
    const body = /^(GET|HEAD)$/.test(this.#request.method) ? null : content;
    const request = new Request(this.#request, { body, signal: sending.signal });
    if (this.timeout > 0) this.#timer = setTimeout(() => this.#fail('timeout'), this.timeout);
    this.#uploading = body !== null;
    fire(this, ['loadstart']);
    if (this.#uploading) fire(this.upload, ['loadstart']);
    /** Each step is a task of its own, as in a browser. @param {() => void} step */
    const task = (step) => setImmediate(() => this.#sending === sending && step());
    this.#transfer(request, task).catch(() => task(() => this.#fail('error')));
  }

  /** @param {any} request @param {(step: () => void) => void} task */
  async #transfer(request, task) {
    const sent = (await partsOf(request).body?.bytes)?.length;
    const response = await send(request);
    const total = Number(response.headers.get('content-length'));
    let loaded = 0;
    task(() => {
      if (this.#uploading) fire(this.upload, ['progress', 'load', 'loadend'], sent, sent);
      this.#uploading = false;
    });
    task(() => {
      this.#response = response;
      this.#enter(HEADERS_RECEIVED);
    });
    for await (const chunk of response.body ?? []) {
      task(() => {
        this.#chunks.push(chunk);
        this.#enter(LOADING);
        if (this.#state === LOADING) fire(this, ['progress'], (loaded += chunk.length), total);
      });
    }
    task(() => {
      clearTimeout(this.#timer);
      this.#sending = undefined;
      this.#enter(DONE);
      fire(this, ['load', 'loadend'], loaded, total);
    });
  }

  /** @param {'error' | 'abort' | 'timeout'} type */
  #fail(type) {
    this.#reset();
    this.#enter(DONE);
    if (this.#uploading) fire(this.upload, [type, 'loadend']);
    fire(this, [type, 'loadend']);
  }

  abort() {
    if (this.#sending) this.#fail('abort');
    if (this.#state !== DONE) return;
    this.#reset();
    this.#state = UNSENT;
  }

  get readyState() {
    return this.#state;
  }
  get status() {
    return this.#response?.status ?? 0;
  }
  get statusText() {
    return this.#response?.statusText ?? '';
  }
  get responseURL() {
    return this.#response?.url ?? '';
  }

  get #visibleHeaders() {
    const headers = new Headers(this.#response?.headers);
    headers.delete('set-cookie');
    return headers;
  }

  /** @param {string} name */
  getResponseHeader(name) {
    return this.#visibleHeaders.get(name);
  }

  getAllResponseHeaders() {
    return Array.from(this.#visibleHeaders, ([name, value]) => `${name}: ${value}\r\n`).join('');
  }

  get #type() {
    return this.#mimeType ?? this.#response?.headers.get('content-type') ?? '';
  }

  get #text() {
    const charset = /charset="?([\w-]+)/i.exec(this.#type)?.[1];
    return new (require('../web/encoding').TextDecoder)(charset).decode(
      Buffer.concat(this.#chunks),
    );
  }

  get responseText() {
    if (/^(text)?$/.test(this.responseType)) return this.#text;
    throw invalidState("responseText needs a responseType of '' or 'text'.");
  }

  get responseXML() {
    throw ERR_UNSUPPORTED("XMLHttpRequest's responseXML");
  }

  #convert() {
    const { responseType } = this;
    if (responseType === 'arraybuffer') return new Uint8Array(Buffer.concat(this.#chunks)).buffer;
    if (responseType === 'blob')
      return new (require('../web/blob').Blob)(this.#chunks, { type: this.#type });
    if (responseType !== 'json') throw ERR_UNSUPPORTED(`the responseType ${responseType}`);
    try {
      return JSON.parse(this.#text);
    } catch {
      return null;
    }
  }

  get response() {
    if (/^(text)?$/.test(this.responseType)) return this.#text;
    return this.#state === DONE && this.#response ? (this.#converted ??= this.#convert()) : null;
  }
}
defineEventHandler(XMLHttpRequest.prototype, 'readystatechange');
Object.assign(XMLHttpRequest, STATES);
Object.assign(XMLHttpRequest.prototype, STATES);
defineInterface(XMLHttpRequest);
defineInterface(ProgressEvent);

module.exports = { ProgressEvent, XMLHttpRequest };
