'use strict';
// What the interfaces of readline and readline/promises share: lines, prompts and questions.
// Editing in a terminal is in editor.js. Interface is a plain function, as packages call it on
// objects of their own.

const EventEmitter = require('../../events');
const { AbortError, defineError, ERR_INVALID_ARG_VALUE } = require('../errors');
const {
  validateAbortSignal,
  validateArray,
  validateNumber,
  validateString,
  validateUint32,
} = require('../validators');

const ERR_USE_AFTER_CLOSE = defineError('ERR_USE_AFTER_CLOSE', Error, 'readline was closed');

const EDITOR = Symbol('editor');
const QUESTION = Symbol('question');
const LINES = Symbol('lines');
const LINE_END = /\r\n|\n|\r/;
const MIN_CRLF_DELAY = 100;
/** How many lines an iterator holds before it pauses the input. */
const ITERATOR_BACKLOG = 1024;

/**
 * @param {any[]} args the options, or input, output, completer and terminal
 * @returns {Record<string, any>}
 */
function toOptions([input, output, completer, terminal]) {
  const options = input?.input ? input : { input, output, completer, terminal };
  const { history, historySize, tabSize, escapeCodeTimeout, signal } = options;
  if (options.completer !== undefined && typeof options.completer !== 'function') {
    throw ERR_INVALID_ARG_VALUE('completer', options.completer);
  }
  if (history !== undefined) validateArray(history, 'history');
  if (historySize !== undefined) validateNumber(historySize, 'historySize', 0);
  if (tabSize !== undefined) validateUint32(tabSize, 'tabSize', true);
  if (escapeCodeTimeout !== undefined && !Number.isFinite(escapeCodeTimeout)) {
    throw ERR_INVALID_ARG_VALUE('input.escapeCodeTimeout', escapeCodeTimeout);
  }
  validateAbortSignal(signal || undefined, 'options.signal');
  return options;
}

/**
 * Listens until the interface closes.
 * @param {any} own
 * @param {any} emitter
 * @param {Record<string, Function>} listeners
 */
function listen(own, emitter, listeners) {
  for (const [event, listener] of Object.entries(listeners)) {
    emitter.on(event, listener);
    own.once('close', () => emitter.removeListener(event, listener));
  }
}

/** @this {any} @param {any[]} args */
function Interface(...args) {
  const options = toOptions(args);
  const { input, output, signal } = options;
  EventEmitter.call(this);
  Object.assign(this, {
    input,
    output,
    completer: options.completer,
    terminal: !!(options.terminal ?? output?.isTTY),
    history: options.history ?? [],
    historySize: options.historySize ?? 30,
    historyIndex: -1,
    removeHistoryDuplicates: !!options.removeHistoryDuplicates,
    crlfDelay: Math.max(MIN_CRLF_DELAY, options.crlfDelay || 0),
    escapeCodeTimeout: options.escapeCodeTimeout ?? 500,
    tabSize: options.tabSize ?? 8,
    isCompletionEnabled: true,
    line: '',
    cursor: 0,
    _prompt: options.prompt ?? '> ',
    _sawReturnAt: 0,
    _line_buffer: '',
    _decoder: new (require('node:string_decoder').StringDecoder)('utf8'),
  });

  const error = (/** @type {unknown} */ failure) => this.emit('error', failure);
  const end = () => {
    const rest = this.terminal ? this.line : this._line_buffer;
    if (rest) this.emit('line', rest);
    this.close();
  };
  if (this.terminal) {
    this[EDITOR] = new (require('./editor').Editor)(this);
    require('./keys').emitKeypressEvents(input, this);
    const keypress = (/** @type {unknown} */ text, /** @type {unknown} */ key) =>
      this._ttyWrite(text, key);
    listen(this, input, { error, end, keypress });
    if (output) listen(this, output, { resize: () => this._refreshLine() });
    this._setRawMode(true);
  } else {
    listen(this, input, {
      error,
      end,
      data: (/** @type {unknown} */ data) => this._normalWrite(data),
    });
  }

  const close = () => this.close();
  if (signal?.aborted) process.nextTick(close);
  else if (signal) {
    signal.addEventListener('abort', close);
    this.once('close', () => signal.removeEventListener('abort', close));
  }
  input.resume();
}
Object.setPrototypeOf(Interface, EventEmitter);
Object.setPrototypeOf(Interface.prototype, EventEmitter.prototype);

/**
 * The names with an underscore are those that packages replace or call.
 * @type {Record<PropertyKey, any> & ThisType<any>}
 */
const METHODS = {
  get columns() {
    return this.output?.columns || Infinity;
  },

  /** @param {string} prompt */
  setPrompt(prompt) {
    this._prompt = prompt;
  },

  getPrompt() {
    return this._prompt;
  },

  /** @param {boolean} [preserveCursor] */
  prompt(preserveCursor) {
    if (this.paused) this.resume();
    if (!this.terminal || process.env.TERM === 'dumb') return this._writeToOutput(this._prompt);
    if (!preserveCursor) this.cursor = 0;
    this._refreshLine();
  },

  pause() {
    if (this.paused) return;
    this.input.pause();
    this.paused = true;
    this.emit('pause');
    return this;
  },

  resume() {
    if (!this.paused) return;
    this.input.resume();
    this.paused = false;
    this.emit('resume');
    return this;
  },

  close() {
    if (this.closed) return;
    this.pause();
    if (this.terminal) this._setRawMode(false);
    this.closed = true;
    this.emit('close');
  },

  /** @param {unknown} data @param {object} [key] */
  write(data, key) {
    if (this.paused) this.resume();
    if (this.terminal) this._ttyWrite(data, key);
    else this._normalWrite(data);
  },

  getCursorPos() {
    return this._getDisplayPos(this._prompt + this.line.slice(0, this.cursor));
  },

  clearLine() {
    this[EDITOR].endLine();
  },

  /** @param {unknown} data */
  _normalWrite(data) {
    if (data === undefined) return;
    let text = this._decoder.write(data);
    if (text === '') return;
    if (this._followsReturn() && text[0] === '\n') text = text.slice(1);
    if (text.endsWith('\r')) this._sawReturnAt = Date.now();
    const lines = text.split(text.includes('\r') ? LINE_END : '\n');
    lines[0] = this._line_buffer + lines[0];
    this._line_buffer = lines.pop();
    for (const line of lines) this._onLine(line);
  },

  /** Says, once, whether a line feed now would belong to the carriage return before it. */
  _followsReturn() {
    const follows = this._sawReturnAt && Date.now() - this._sawReturnAt <= this.crlfDelay;
    this._sawReturnAt = 0;
    return follows;
  },

  /** @param {string} line */
  _onLine(line) {
    const question = this[QUESTION];
    if (!question) return void this.emit('line', line);
    this[QUESTION] = undefined;
    this.setPrompt(question.oldPrompt);
    question.answer(line);
  },

  /** @param {string} text */
  _writeToOutput(text) {
    validateString(text, 'stringToWrite');
    this.output?.write(text);
  },

  /** @param {boolean} raw */
  _setRawMode(raw) {
    const was = this.input.isRaw;
    this.input.setRawMode?.(raw);
    return was;
  },

  /** @param {string} text */
  _getDisplayPos(text) {
    return require('./layout').positionAfter(text, this.columns, this.tabSize);
  },

  _getCursorPos() {
    return this.getCursorPos();
  },

  /** @param {unknown} text @param {object} [key] */
  _ttyWrite(text, key) {
    this[EDITOR].press(text, key ?? {});
  },

  _refreshLine() {
    this[EDITOR]?.redraw();
  },

  /** @param {number} distance */
  _moveCursor(distance) {
    this[EDITOR].move(distance);
  },

  /** @param {string} text */
  _insertString(text) {
    this[EDITOR].insert(text);
  },

  [Symbol.asyncIterator]() {
    return (this[LINES] ??= iterateLines(this));
  },

  [Symbol.dispose]() {
    this.close();
  },
};
Object.defineProperties(Interface.prototype, Object.getOwnPropertyDescriptors(METHODS));

/**
 * Quicker than events.on(), which makes several objects for each line.
 * @param {any} own
 * @returns {AsyncIterableIterator<string>}
 */
function iterateLines(own) {
  /** @type {string[]} */
  let lines = [];
  let taken = 0;
  let throttled = false;
  let ended = !!own.closed;
  /** @type {unknown[]} */
  const failures = [];
  /** @type {PromiseWithResolvers<any>[]} */
  const waiting = [];

  /** @returns {Promise<IteratorResult<string>>} */
  function next() {
    if (taken < lines.length) return Promise.resolve({ value: lines[taken++], done: false });
    [lines, taken] = [[], 0];
    if (failures.length > 0) return Promise.reject(failures.pop());
    if (ended) return Promise.resolve({ value: undefined, done: true });
    const wait = Promise.withResolvers();
    waiting.push(wait);
    if (throttled) own.resume();
    throttled = false;
    return wait.promise;
  }

  /** @param {string} line */
  function onLine(line) {
    if (waiting.length > 0) return waiting.shift()?.resolve({ value: line, done: false });
    if (lines.push(line) < ITERATOR_BACKLOG || throttled) return;
    throttled = true;
    own.pause();
  }

  /** @param {unknown[]} failure */
  function end(...failure) {
    ended = true;
    failures.push(...failure);
    own.off('line', onLine).off('error', end).off('close', end);
    for (const wait of waiting.splice(0)) wait.resolve(next());
  }

  own.on('line', onLine).on('error', end).on('close', end);
  return {
    next,
    return() {
      lines = [];
      end();
      return next();
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

/**
 * @param {any} own @param {string} query @param {any} signal
 * @param {(line: string) => void} answer @param {(error: Error) => void} aborted
 */
function ask(own, query, signal, answer, aborted) {
  validateAbortSignal(signal || undefined, 'options.signal');
  const fail = () => aborted(new AbortError(undefined, { cause: signal.reason }));
  if (signal?.aborted) return fail();
  if (own.closed) throw ERR_USE_AFTER_CLOSE();
  if (own[QUESTION]) return own.prompt();
  const oldPrompt = own.getPrompt();
  const onAbort = () => {
    own[QUESTION] = undefined;
    own.setPrompt(oldPrompt);
    if (own.terminal) own.clearLine();
    else own._writeToOutput('\r\n');
    fail();
  };
  signal?.addEventListener('abort', onAbort);
  own[QUESTION] = {
    oldPrompt,
    answer(/** @type {string} */ line) {
      signal?.removeEventListener('abort', onAbort);
      answer(line);
    },
  };
  own.setPrompt(query);
  own.prompt();
}

module.exports = { Interface, ask };
