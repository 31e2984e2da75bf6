'use strict';
// Sends a Request through libeddy-fetch.

const { cancel, markSite } = require('binding:loop');
const { Buffer } = require('../../buffer');
const { ERR_UNSUPPORTED } = require('../errors');
const { checksAreOff, extraAuthorities, trustsAnyone } = require('../tls/authorities');
const { Body, nextChunk } = require('./body');
const { Headers, toWire } = require('./headers');
const { partsOf } = require('./request');
const { BODILESS, REDIRECTS, makeResponse } = require('./response');

const DEFAULT_FIELDS = { accept: '*/*', 'accept-language': '*', 'user-agent': 'node' };
const FRAMING = /^(content-length|transfer-encoding)$/i;
/** @type {Record<string, string>} Node's codes for two of libeddy's */
const CODES = { ENXIO: 'ENOTFOUND', EKEYREJECTED: 'CERT_REJECTED' };

/** @param {any} cause */
function failure(cause, message = 'fetch failed') {
  if (CODES[cause?.code]) cause.code = CODES[cause.code];
  return new TypeError(message, { cause });
}

const UNCACHED = { pragma: 'no-cache', 'cache-control': 'no-cache' };
/** @type {Record<string, object>} what a request's `cache` asks of the caches on its way */
const CACHE_FIELDS = { 'no-store': UNCACHED, reload: UNCACHED, 'no-cache': { 'cache-control': 'max-age=0' } };

/** @param {any} request @returns {Uint8Array} each name and value with a NUL behind it */
function packFields({ headers, cache, referrer }) {
  if (referrer && referrer !== 'about:client')
    require('../warnings').warnIgnored('the referrer of a request; set the header Referer');
  const implied = cache === 'default' ? DEFAULT_FIELDS : { ...DEFAULT_FIELDS, ...CACHE_FIELDS[cache] };
  const defaults = Object.entries(implied).filter(([name]) => !headers.has(name));
  const given = toWire(headers).filter(([name]) => !FRAMING.test(name));
  return Buffer.from(`${[...given, ...defaults].flat().join('\0')}\0`, 'latin1');
}

/** @param {string} url @param {any} request */
function dataResponse(url, request) {
  const [, type, base64, data] = /^data:([^,]*?)(; *base64)?,([^#]*)/is.exec(url) ?? [];
  if (data === undefined) throw failure(new Error('failed to fetch the data URL'));
  const decoded = require('node:querystring').unescapeBuffer(data);
  const bytes = base64 ? Buffer.from(decoded.toString(), 'base64') : decoded;
  const headers = new Headers({ 'content-type': type || 'text/plain;charset=US-ASCII' });
  const body = request.method === 'HEAD' ? null : new Body({ bytes });
  return makeResponse({ type: 'basic', url, statusText: 'OK', headers, body });
}

/** One request, from its start to the last byte of its response. */
class Transfer {
  /** @type {bigint | undefined} */
  #id;
  /** @type {any} the response's handle */
  #handle;
  /** @type {any} the socket that a streamed body goes through */
  #upload;
  /** @type {{reason: unknown} | undefined} */
  #stopped;
  /** @type {(() => void) | undefined} */
  #stopListening;

  /** @param {any} signal */
  constructor(signal) {
    if (!signal) return;
    // A response that is dropped unread must not live as long as the signal.
    const { onAbortWhileAlive } = require('../web/events');
    this.#stopListening = onAbortWhileAlive(signal, this, (self) => self.#stop(signal.reason));
  }

  /** @param {unknown} reason */
  #stop(reason) {
    this.#stopped ??= { reason };
    this.close();
  }

  close() {
    this.#stopListening?.();
    if (this.#id !== undefined) cancel(this.#id);
    this.#handle?.close();
    this.#upload?.destroy();
  }

  /** @param {unknown} error @param {string} [message] @returns {unknown} what to throw */
  #fail(error, message) {
    this.#stop(failure(error, message));
    return this.#stopped?.reason;
  }

  /** @param {any} stream @returns {object} a handle from which its bytes can be read */
  #startUpload(stream) {
    const [handle, source] = require('binding:net').newPair();
    const socket = (this.#upload = Reflect.construct(require('../../net').Socket, [
      { handle, readable: false },
    ]));
    const reader = stream.getReader();
    const pump = async () => {
      for (let chunk; (chunk = await nextChunk(reader));) {
        // If the request no longer takes its body, its own outcome tells why.
        if (await new Promise((resolve) => socket.write(chunk, resolve))) return;
      }
      socket.end();
    };
    socket
      .on('error', () => {})
      .on('close', () => reader.cancel(this.#stopped?.reason).catch(() => {}));
    pump().catch((error) => this.#fail(error));
    return source;
  }

  /** @param {any} request @param {Uint8Array} [bytes] @param {any} [stream] @returns {Promise<any>} the response's handle */
  start(request, bytes, stream) {
    const { url, method, redirect } = request;
    const follow = redirect === 'follow';
    const secure = url.startsWith('https:');
    // A redirect may lead to https.
    const insecure = secure ? trustsAnyone() : checksAreOff();
    const authorities = secure || follow ? extraAuthorities() : undefined;
    return new Promise((resolve, reject) => {
      /** @param {unknown} error @param {any} handle */
      const done = (error, handle) => {
        this.#id = undefined;
        this.#handle = handle;
        if (error || this.#stopped) reject(this.#fail(error));
        else resolve(handle);
      };
      const source = stream && this.#startUpload(stream);
      const fields = packFields(request);
      this.#id = require('binding:fetch').fetch(
        url,
        method,
        authorities,
        fields,
        bytes,
        source,
        follow,
        insecure,
        done,
      );
    });
  }

  /** @returns {Promise<Uint8Array | undefined>} */
  async read() {
    try {
      const chunk = await this.#handle.read();
      if (!chunk) this.close();
      return chunk;
    } catch (error) {
      throw this.#fail(error, 'terminated');
    }
  }
}

/** @param {any} request @returns {Promise<any>} */
async function send(request) {
  const { url, method, redirect, integrity } = request;
  const { body: given, signal } = partsOf(request);
  if (integrity) throw ERR_UNSUPPORTED('the option integrity of fetch()');
  const content = given?.take();
  const site = markSite();
  const bytes = await content?.bytes;
  markSite(site);
  if (signal?.aborted) throw signal.reason;
  if (url.startsWith('data:')) return dataResponse(url, request);
  if (!/^https?:/.test(url)) throw failure(new Error('unknown scheme'));

  const transfer = new Transfer(signal);
  const head = await transfer.start(request, bytes, bytes ? undefined : content?.stream);
  const { status, statusText, redirected, rawHeaders } = head;
  if (redirected && head.url.startsWith('https:')) trustsAnyone(); // for its warning
  const refused = redirect === 'error' && REDIRECTS.includes(status);
  const bodiless = method === 'HEAD' || BODILESS.includes(status);
  if (refused || bodiless) transfer.close();
  if (refused) throw failure(new Error('unexpected redirect'));
  const headers = new Headers();
  for (let i = 0; i < rawHeaders.length; i += 2) headers.append(rawHeaders[i], rawHeaders[i + 1]);
  const body = bodiless ? null : new Body({ transfer });
  const finalUrl = (redirected ? head.url : url).split('#')[0];
  return makeResponse({
    type: 'basic',
    url: finalUrl,
    redirected,
    status,
    statusText,
    headers,
    body,
  });
}

module.exports = { send };
