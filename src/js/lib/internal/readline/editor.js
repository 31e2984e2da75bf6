'use strict';
// Edits the line of an interface in a terminal.

const { clearScreenDown, cursorTo, moveCursor } = require('./cursor');
const { tabulate } = require('./layout');

const UNDO_LIMIT = 2048;
const KILL_LIMIT = 32;

/** @param {string} text @param {RegExp} pattern */
const lengthOf = (text, pattern) => pattern.exec(text)?.[0].length ?? 0;

/** @typedef {(editor: Editor, own: any) => unknown} Action */

/**
 * By key, with C- for Control, M- for Meta and S- for Shift beside Control.
 * @type {Record<string, Action>}
 */
const ACTIONS = {};
for (const [keys, action] of /** @type {[string, Action][]} */ ([
  ['left C-b', (editor) => editor.move(-editor.characterLeft())],
  ['right C-f', (editor) => editor.move(editor.characterRight())],
  ['home C-a', (editor) => editor.move(-Infinity)],
  ['end C-e', (editor) => editor.move(Infinity)],
  ['C-left M-b', (editor) => editor.move(-editor.wordLeft())],
  ['C-right M-f', (editor) => editor.move(lengthOf(editor.after(), /^(\s+|[^\w\s]+|\w+)\s*/))],
  ['backspace C-h', (editor) => editor.remove(-editor.characterLeft())],
  ['delete', (editor) => editor.remove(editor.characterRight())],
  [
    'C-d',
    (editor, own) => (own.line === '' ? own.close() : editor.remove(editor.characterRight())),
  ],
  ['C-w C-backspace M-backspace', (editor) => editor.remove(-editor.wordLeft())],
  [
    'C-delete M-d M-delete',
    (editor) => editor.remove(lengthOf(editor.after(), /^(\s+|\W+|\w+)\s*/)),
  ],
  ['C-u C-S-backspace', (editor, own) => editor.kill(-own.cursor)],
  ['C-k C-S-delete', (editor) => editor.kill(editor.after().length)],
  ['C-y', (editor) => editor.yank(false)],
  ['M-y', (editor) => editor.yank(true)],
  ['up C-p', (editor) => editor.recall(1)],
  ['down C-n', (editor) => editor.recall(-1)],
  ['undo', (editor) => editor.travel(editor.undone, editor.edits)],
  ['redo', (editor) => editor.travel(editor.edits, editor.undone)],
  ['C-l', (editor) => editor.clearScreen()],
  ['C-c', (_, own) => own.emit('SIGINT') || own.close()],
  ['C-z', (editor, own) => own.emit('SIGTSTP') || editor.suspend()],
])) {
  for (const key of keys.split(' ')) ACTIONS[key] = action;
}

/** @param {any} key @returns {string} its name in ACTIONS */
function chordOf({ name, sequence, ctrl, meta, shift }) {
  if (sequence === '\x1f' || sequence === '\x1e') return sequence === '\x1f' ? 'undo' : 'redo';
  return `${ctrl ? (shift ? 'C-S-' : 'C-') : meta ? 'M-' : ''}${name}`;
}

class Editor {
  /** @type {{line: string, cursor: number}[]} the states before each edit */
  edits = [];
  /** @type {{line: string, cursor: number}[]} */
  undone = [];
  /** @type {string[]} newest first */
  #killed = [];
  #yanked = 0;
  /** The row of the cursor, counted from the prompt's first. */
  #row = 0;
  #lastChord = '';
  /** @type {string | null} what the entries that the arrow keys recall must start with */
  #search = null;
  #own;

  /** @param {any} own the interface */
  constructor(own) {
    this.#own = own;
  }

  before() {
    return this.#own.line.slice(0, this.#own.cursor);
  }
  after() {
    return this.#own.line.slice(this.#own.cursor);
  }
  characterLeft() {
    return lengthOf(this.before().slice(-2), /[^]$/u);
  }
  characterRight() {
    return lengthOf(this.after(), /^[^]/u);
  }
  wordLeft() {
    return lengthOf([...this.before()].reverse().join(''), /^\s*([^\w\s]+|\w+)?/);
  }

  /** @param {any} text @param {any} key */
  press(text, key) {
    const own = this.#own;
    const chord = chordOf(key);
    const lastChord = this.#lastChord;
    const followsReturn = own._followsReturn();
    const searching = chord === 'up' || chord === 'down';
    // A search that found nothing is over with the next key.
    if (!searching && this.#search !== null && own.historyIndex === own.history.length)
      own.historyIndex = -1;
    this.#search = searching ? (this.#search ?? this.before()) : null;
    if (chord === 'return') own._sawReturnAt = Date.now();
    const isDumb = process.env.TERM === 'dumb' && chord !== 'C-c' && chord !== 'C-d';
    if (chord === 'return' || (chord === 'enter' && !followsReturn)) this.#submit();
    else if (Object.hasOwn(ACTIONS, chord)) isDumb || ACTIONS[chord](this, own);
    else if (chord === 'tab' && own.completer && own.isCompletionEnabled && !isDumb)
      this.#complete(lastChord === 'tab');
    else if (
      typeof text === 'string' &&
      !key.ctrl &&
      !key.meta &&
      chord !== 'enter' &&
      chord !== 'escape'
    )
      this.#type(text);
    this.#lastChord = chord;
  }

  /** @param {string} text */
  #type(text) {
    text.split(/\r\n|\n|\r/).forEach((part, i) => {
      if (i > 0) this.#submit();
      if (part) this.#own._insertString(part);
    });
  }

  redraw() {
    const own = this.#own;
    const { output } = own;
    const text = own._prompt + own.line;
    const end = own._getDisplayPos(text);
    const cursor = own.getCursorPos();
    moveCursor(output, 0, -this.#row);
    cursorTo(output, 0);
    clearScreenDown(output);
    own._writeToOutput(text);
    // A terminal starts a new row only for a character in it.
    if (end.cols === 0) own._writeToOutput(' ');
    cursorTo(output, cursor.cols);
    moveCursor(output, 0, cursor.rows - end.rows);
    this.#row = cursor.rows;
  }

  /** @param {number} distance */
  move(distance) {
    const own = this.#own;
    const from = own.getCursorPos();
    own.cursor = Math.max(0, Math.min(own.cursor + distance, own.line.length));
    const to = own.getCursorPos();
    if (from.rows === to.rows) moveCursor(own.output, to.cols - from.cols, 0);
    else own._refreshLine();
  }

  /** @param {string} before @param {string} after the cursor */
  #edit(before, after) {
    const own = this.#own;
    if (this.edits.push({ line: own.line, cursor: own.cursor }) > UNDO_LIMIT) this.edits.shift();
    own.line = before + after;
    own.cursor = before.length;
  }

  /** @param {string} text */
  insert(text) {
    const own = this.#own;
    const after = this.after();
    this.#edit(this.before() + text, after);
    const hasWrapped = () => own.columns !== Infinity && own.getCursorPos().rows > this.#row;
    if (after || hasWrapped()) own._refreshLine();
    else own._writeToOutput(text);
  }

  /** @param {number} count of code units, negative to the left @returns {string} what it removed */
  remove(count) {
    if (count === 0) return '';
    const { line, cursor } = this.#own;
    const [start, end] = count < 0 ? [cursor + count, cursor] : [cursor, cursor + count];
    this.#edit(line.slice(0, start), line.slice(end));
    this.#own._refreshLine();
    return line.slice(start, end);
  }

  /** @param {number} count */
  kill(count) {
    const text = this.remove(count);
    if (text && text !== this.#killed[0])
      this.#killed = [text, ...this.#killed].slice(0, KILL_LIMIT);
    this.#yanked = 0;
  }

  /** @param {boolean} older replaces what was just yanked */
  yank(older) {
    if (this.#killed.length === 0 || (older && !this.#lastChord.endsWith('-y'))) return;
    if (older) {
      this.remove(-this.#killed[this.#yanked].length);
      this.#yanked = (this.#yanked + 1) % this.#killed.length;
    }
    this.insert(this.#killed[this.#yanked]);
  }

  /** @param {object[]} to keeps the present state @param {object[]} from gives the next */
  travel(to, from) {
    if (from.length === 0) return;
    const own = this.#own;
    to.push({ line: own.line, cursor: own.cursor });
    Object.assign(own, from.pop())._refreshLine();
  }

  /** @param {1 | -1} step through the history, where 1 is older */
  recall(step) {
    const own = this.#own;
    const { history } = own;
    const search = this.#search ?? '';
    let index = own.historyIndex + step;
    if (history.length === 0 || index < -1 || index > history.length) return;
    while (index in history && (!history[index].startsWith(search) || history[index] === own.line))
      index += step;
    this.#edit(history[index] ?? search, '');
    own.historyIndex = index;
    own._refreshLine();
  }

  clearScreen() {
    cursorTo(this.#own.output, 0, 0);
    clearScreenDown(this.#own.output);
    this.#own._refreshLine();
  }

  suspend() {
    const own = this.#own;
    process.once('SIGCONT', () => {
      if (!own.paused) own.pause().emit('SIGCONT');
      own._setRawMode(true);
      own._refreshLine();
    });
    own._setRawMode(false);
    process.kill(process.pid, 'SIGTSTP');
  }

  endLine() {
    this.move(Infinity);
    this.#own._writeToOutput('\r\n');
    Object.assign(this.#own, { line: '', cursor: 0 });
    this.#row = 0;
  }

  /** @returns {string} the line, which the history event may not change */
  #remember() {
    const own = this.#own;
    const { history, line } = own;
    if (own.historySize === 0 || line.trim() === '') return line;
    if (history[0] !== line) {
      if (own.removeHistoryDuplicates && history.includes(line))
        history.splice(history.indexOf(line), 1);
      if (history.unshift(line) > own.historySize) history.pop();
    }
    own.historyIndex = -1;
    own.emit('history', history);
    return line;
  }

  #submit() {
    const line = this.#remember();
    this.edits.length = this.undone.length = 0;
    this.#own.clearLine();
    this.#own._onLine(line);
  }

  /** @param {boolean} showAll */
  #complete(showAll) {
    const own = this.#own;
    own.pause();
    own._askCompleter(this.before(), (/** @type {unknown} */ error, /** @type {any} */ result) => {
      own.resume();
      if (error) own._writeToOutput(`Tab completion error: ${require('node:util').inspect(error)}`);
      else if (result[0]?.length > 0) this.#offer(result[0], result[1], showAll);
    });
  }

  /**
   * @param {string[]} choices
   * @param {string} typed the part that they complete
   * @param {boolean} showAll
   */
  #offer(choices, typed, showAll) {
    const own = this.#own;
    const sorted = choices.filter((choice) => choice !== '').sort();
    const [first = '', last = ''] = [sorted[0], sorted.at(-1)];
    let shared = 0;
    while (shared < first.length && first[shared] === last[shared]) shared++;
    const prefix = first.slice(0, shared);
    if (prefix.startsWith(typed) && prefix !== typed)
      return own._insertString(prefix.slice(typed.length));
    if (!typed.startsWith(prefix)) {
      this.#edit(this.before().slice(0, own.cursor - typed.length) + prefix, this.after());
    } else if (showAll) {
      own._writeToOutput(tabulate(choices, own.columns));
    } else {
      return;
    }
    own._refreshLine();
  }
}

module.exports = { Editor };
