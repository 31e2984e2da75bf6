'use strict';
// Turns what a terminal sends into keypress events.
/* eslint-disable no-control-regex */

const { clearTimeout, setTimeout } = require('node:timers');

/**
 * @typedef {{sequence: string, name?: string, ctrl: boolean, meta: boolean, shift: boolean, code?:
 * string}} Key
 */

const ESCAPE = '\x1b';
const ESCAPE_TIMEOUT = 500;
const DECODING = Symbol('keypress-decoder');

/** A whole escape sequence, or else one character with any escapes before it. */
const KEY = /\x1b\x1b?(?:O\d?[^\d]|\[\[?\d*(?:;\d*)*[^\d;[])|\x1b{0,2}[^]/uy;
/** The start of a sequence whose end may still come. */
const UNFINISHED = /\x1b\x1b?(?:O\d?|\[\[?[\d;]*)?$/y;

const BY_LETTER = {
  A: 'up',
  B: 'down',
  C: 'right',
  D: 'left',
  E: 'clear',
  F: 'end',
  H: 'home',
  P: 'f1',
  Q: 'f2',
  R: 'f3',
  S: 'f4',
};
const BY_NUMBER = {
  ...{
    1: 'home',
    2: 'insert',
    3: 'delete',
    4: 'end',
    5: 'pageup',
    6: 'pagedown',
    7: 'home',
    8: 'end',
  },
  ...Object.fromEntries(
    [11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24].map((number, i) => [number, `f${i + 1}`]),
  ),
  ...{ 200: 'paste-start', 201: 'paste-end' },
};
const CONTROLS = {
  '\r': 'return',
  '\n': 'enter',
  '\t': 'tab',
  '\b': 'backspace',
  '\x7f': 'backspace',
  [ESCAPE]: 'escape',
  ' ': 'space',
};

/** @param {object} table @param {string} name @returns {string | undefined} */
const lookUp = (table, name) => Reflect.get(table, name);

/** @param {Key} key @param {string} body a sequence without its escapes */
function describeSequence(key, body) {
  const [, start, digits, final] = /** @type {string[]} */ (/^(O|\[\[?)([\d;]*)([^])/u.exec(body));
  const numbered = /[~^$]/.test(final);
  if (!numbered && !/^(\d?|\d;\d)$/.test(digits))
    return void Object.assign(key, { name: 'undefined', code: body });
  const numbers = digits.split(';');
  const number = numbered ? /** @type {string} */ (numbers.shift()) : '';
  const modifiers = (Number(numbers.at(-1)) || 1) - 1;
  key.code = start + number + final;
  key.shift = !!(modifiers & 1);
  key.meta ||= !!(modifiers & 10);
  key.ctrl = !!(modifiers & 4);
  if (numbered) key.name = lookUp(BY_NUMBER, number);
  else if (start === '[[')
    key.name = /[A-E]/.test(final) ? `f${'ABCDE'.indexOf(final) + 1}` : undefined;
  else
    key.name =
      key.code === '[Z'
        ? 'tab'
        : lookUp(BY_LETTER, /[a-e]/.test(final) ? final.toUpperCase() : final);
  if (!key.name) return void (key.name = 'undefined');
  // rxvt marks Shift and Control by the last character.
  key.shift ||= /^\[([a-eZ]|\d\$)$/.test(key.code);
  key.ctrl ||= /^(O[a-e]|\[\d\^)$/.test(key.code);
}

/** @param {Key} key @param {string} character */
function describeCharacter(key, character) {
  key.name = lookUp(CONTROLS, character);
  if (key.name) return;
  if (character <= '\x1a') {
    key.name = String.fromCharCode(character.charCodeAt(0) + 0x60);
    key.ctrl = true;
  } else if (/^[0-9a-z]$/i.test(character)) {
    key.name = character.toLowerCase();
    key.shift = key.name !== character;
  }
}

/** @param {string} sequence @returns {[string | undefined, Key]} the event's arguments */
function describe(sequence) {
  const body = sequence.replace(/^\x1b+(?=[^])/, '');
  const escapes = sequence.length - body.length;
  const isSequence = escapes > 0 && /^[O[][^]/.test(body) && !/^(O\d|\[\[?[\d;]*)$/.test(body);
  /** @type {Key} */
  const key = {
    sequence,
    name: undefined,
    ctrl: false,
    meta: escapes > (isSequence ? 1 : 0) || body === ESCAPE,
    shift: false,
  };
  if (isSequence) describeSequence(key, body);
  else if (body.length === 1) describeCharacter(key, body);
  return [sequence.startsWith(ESCAPE) ? undefined : sequence, key];
}

/**
 * @param {any} stream
 * @param {any} [owner] an interface, which learns whether text was typed or pasted
 */
function emitKeypressEvents(stream, owner = {}) {
  if (stream[DECODING]) return;
  const decoder = (stream[DECODING] = new (require('node:string_decoder').StringDecoder)('utf8'));
  let unfinished = '';
  /** @type {unknown} */
  let timer;

  /** @param {string} text */
  function emitKeys(text) {
    for (let at = 0; at < text.length;) {
      UNFINISHED.lastIndex = KEY.lastIndex = at;
      if (UNFINISHED.test(text)) {
        unfinished = text.slice(at);
        if (text.endsWith(ESCAPE))
          timer = setTimeout(giveUp, owner.escapeCodeTimeout ?? ESCAPE_TIMEOUT);
        return;
      }
      const [sequence] = /** @type {string[]} */ (KEY.exec(text));
      at += sequence.length;
      // A tab inside pasted text is text.
      owner.isCompletionEnabled = at === text.length;
      stream.emit('keypress', ...describe(sequence));
    }
  }

  /** Escape by itself is a key too. */
  function giveUp() {
    const sequence = unfinished;
    unfinished = '';
    stream.emit('keypress', ...describe(sequence));
  }

  /** @param {unknown} input */
  function onData(input) {
    if (stream.listenerCount('keypress') === 0)
      return void stream.off('data', onData).on('newListener', onListener);
    const text = unfinished + decoder.write(input);
    unfinished = '';
    clearTimeout(timer);
    emitKeys(text);
  }

  /** @param {unknown} event */
  function onListener(event) {
    if (event === 'keypress') stream.off('newListener', onListener).on('data', onData);
  }

  if (stream.listenerCount('keypress') > 0) stream.on('data', onData);
  else stream.on('newListener', onListener);
}

module.exports = { emitKeypressEvents };
