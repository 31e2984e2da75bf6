'use strict';
// Walks a value for util.inspect().

const { proxyParts } = require('binding:types');
const types = require('../../util/types');
const { arrange } = require('./layout');
const { constructorName, isBuiltInPrototype } = require('./names');
const { describePrimitive } = require('./primitives');
const { abbreviation, shapeOf } = require('./shapes');
const { displayWidth, escape, quote } = require('./text');

const CUSTOM = Symbol.for('nodejs.util.inspect.custom');
const IDENTIFIER = /^[a-zA-Z_]\w*$/;
const PROTOTYPES_SHOWN = 3;
/** Once the text for one level of indentation is this long, no more objects are opened. */
const LONGEST_OUTPUT = 2 ** 27;

/** @param {unknown} error */
const isStackOverflow = (error) =>
  error instanceof RangeError && error.message.includes('call stack');

class Printer {
  indent = 0;
  /** The level of the object that was opened last. */
  lastLevel = 0;
  /** @type {unknown[]} the objects that are open */
  path = [];
  /** @type {Map<unknown, number> | undefined} the numbers of objects that contain themselves */
  cycles;
  /** @type {number[]} by indentation */
  written = [];

  /** @param {Record<string, any>} options all of them @param {Function} inspect */
  constructor(options, inspect) {
    this.options = options;
    this.inspect = inspect;
    this.depth = options.depth ?? Infinity;
  }

  /** @param {string} text @param {string} style @returns {string} */
  style(text, style) {
    return this.options.stylize(text, style);
  }

  /** @param {unknown} value @param {number} level @returns {string} */
  nested(value, level, step = 2, brief = false) {
    this.indent += step;
    const text = this.value(value, level, brief);
    this.indent -= step;
    return text;
  }

  /** @param {any} given @param {number} level @returns {string} */
  value(given, level, brief = false) {
    if (typeof given === 'object' ? given === null : typeof given !== 'function') {
      return describePrimitive(this.options, given, this.indent);
    }
    let value = given;
    while (types.isProxy(value)) {
      const parts = proxyParts(value);
      if (parts[0] === null) return this.style('<Revoked Proxy>', 'special');
      if (this.options.showProxy) return this.#proxy(parts, level);
      value = parts[0];
    }
    const custom = this.options.customInspect ? this.#custom(value, given, level) : undefined;
    if (custom !== undefined) return custom;
    if (!this.path.includes(value)) return this.#object(value, level, brief);
    this.cycles ??= new Map();
    if (!this.cycles.has(value)) this.cycles.set(value, this.cycles.size + 1);
    return this.style(`[Circular *${this.cycles.get(value)}]`, 'special');
  }

  /** @param {unknown[]} parts @param {number} level */
  #proxy(parts, level) {
    if (level > this.depth) return this.style('Proxy [Array]', 'special');
    const entries = parts.map((part) => this.nested(part, level + 1));
    return arrange(this, entries, { label: '', open: 'Proxy [', close: ']' }, level + 1);
  }

  /**
   * @param {any} value
   * @param {unknown} receiver
   * @param {number} level
   * @returns {string | undefined}
   */
  #custom(value, receiver, level) {
    const method = value[CUSTOM];
    if (typeof method !== 'function' || method === this.inspect) return undefined;
    if (value.constructor?.prototype === value) return undefined;
    const depth = this.options.depth === null ? null : this.depth - level;
    const result = method.call(receiver, depth, { ...this.options }, this.inspect);
    if (result === receiver) return undefined;
    if (typeof result !== 'string') return this.value(result, level);
    return result.replaceAll('\n', `\n${' '.repeat(this.indent)}`);
  }

  /** @param {object} value @param {number} level @returns {string | null} */
  #nameOf(value, level) {
    if (Object.getPrototypeOf(value) === Object.prototype) return 'Object';
    return constructorName(value, (prototype) => {
      if (level > this.depth) return 'Complex prototype';
      const briefly = { ...this.options, customInspect: false, depth: -1 };
      return this.#nameOf(prototype, level + 1) ?? this.inspect(prototype, briefly);
    });
  }

  /**
   * @param {any} value
   * @param {string | null} name
   * @returns {string} its tag, unless a property shows it
   */
  #tagOf(value, name) {
    const tag = value[Symbol.toStringTag];
    if (typeof tag !== 'string' || tag === name) return '';
    const own = Object.getOwnPropertyDescriptor(value, Symbol.toStringTag);
    return own && (own.enumerable || this.options.showHidden) ? '' : tag;
  }

  /**
   * The data and accessors that it inherits from the script's own classes.
   * @param {object} value
   * @param {number} level
   */
  #inherited(value, level) {
    const entries = [];
    const met = new Set(['constructor', ...Reflect.ownKeys(value)]);
    let holder = Object.getPrototypeOf(value);
    this.path.push(value);
    for (let i = 0; i < PROTOTYPES_SHOWN && holder && !isBuiltInPrototype(holder); i++) {
      for (const key of Reflect.ownKeys(holder)) {
        const descriptor = Object.getOwnPropertyDescriptor(holder, key);
        if (!met.has(key) && typeof descriptor?.value !== 'function') {
          const text = this.member(value, key, level, true, descriptor);
          entries.push(this.options.colors ? `\x1b[2m${text}\x1b[22m` : text);
        }
        met.add(key);
      }
      holder = Object.getPrototypeOf(holder);
    }
    this.path.pop();
    return entries;
  }

  /** @param {any} value @param {number} level @param {boolean} brief @returns {string} */
  #object(value, level, brief) {
    const name = this.#nameOf(value, level);
    /** @type {import('./shapes').Subject} */
    const subject = { value, name, tag: this.#tagOf(value, name), keys: [], brief };
    const shape = shapeOf(this, subject);
    const inherited =
      this.options.showHidden && level <= this.depth ? this.#inherited(value, level) : [];
    const { label = '', title = '', list } = shape;
    const bare = subject.keys.length === 0 && inherited.length === 0;
    if (label && (bare || (level > this.depth && shape.style === 'regexp'))) {
      return shape.style ? this.style(label, shape.style) : label;
    }
    if (bare && shape.empty) return title + (list ? '[]' : '{}');
    if (level > this.depth) return this.style(abbreviation(subject), 'special');

    const { indent } = this;
    const open = this.path.length;
    let entries;
    try {
      entries = this.#entries(subject, shape, level + 1, inherited);
    } catch (error) {
      if (!isStackOverflow(error)) throw error;
      this.indent = indent;
      this.path.length = open;
      const note = 'Inspection interrupted prematurely. Maximum call stack size exceeded.';
      return this.style(`[${name ?? 'Object'}: ${note}]`, 'special');
    }
    const frame = {
      label,
      open: title + (list ? '[' : '{'),
      close: list ? ']' : '}',
      list: list && value,
    };
    if (this.cycles?.has(value)) {
      const mark = this.style(`<ref *${this.cycles.get(value)}>`, 'special');
      if (this.options.compact === true) frame.open = `${mark} ${frame.open}`;
      else frame.label = label ? `${mark} ${label}` : mark;
    }
    const text = arrange(this, entries, frame, level + 1);
    this.written[this.indent] = (this.written[this.indent] ?? 0) + text.length;
    if (this.written[this.indent] > LONGEST_OUTPUT) this.depth = -1;
    return text;
  }

  /**
   * @param {import('./shapes').Subject} subject
   * @param {import('./shapes').Shape} shape
   * @param {number} level
   * @param {string[]} inherited
   */
  #entries({ value, keys }, shape, level, inherited) {
    this.path.push(value);
    this.lastLevel = level;
    const items = shape.entries?.(this, value, level) ?? [];
    const members = [];
    for (const key of keys)
      members.push(this.member(value, key, level, true, undefined, !shape.list));
    this.path.pop();
    const { sorted } = this.options;
    if (!sorted) return items.concat(members, inherited);
    const order = sorted === true ? undefined : sorted;
    if (shape.list) return items.concat(members.concat(inherited).sort(order));
    return items.concat(members, inherited).sort(order);
  }

  /** @param {object} owner @param {PropertyDescriptor} descriptor @param {number} level */
  #accessor(owner, { get, set }, level) {
    if (!get) return set ? this.style('[Setter]', 'special') : this.style('undefined', 'undefined');
    const kind = set ? 'Getter/Setter' : 'Getter';
    const { getters } = this.options;
    if (getters !== true && getters !== (set ? 'set' : 'get'))
      return this.style(`[${kind}]`, 'special');
    const within = (/** @type {string} */ text) =>
      `${this.style(`[${kind}:`, 'special')} ${text}${this.style(']', 'special')}`;
    try {
      const value = get.call(owner);
      const text = this.nested(value, level);
      return typeof value === 'object' && value
        ? `${this.style(`[${kind}]`, 'special')} ${text}`
        : within(text);
    } catch (/** @type {any} */ error) {
      return within(`<Inspection threw (${error.message})>`);
    }
  }

  /** @param {PropertyKey} key @param {boolean} [enumerable] */
  #key(key, enumerable) {
    if (typeof key !== 'string') return `[${this.style(escape(key.toString()), 'symbol')}]`;
    if (key === '__proto__') return "['__proto__']";
    if (!enumerable) return `[${escape(key)}]`;
    return IDENTIFIER.test(key) ? this.style(key, 'name') : this.style(quote(key), 'string');
  }

  /**
   * @param {any} owner @param {PropertyKey} key @param {number} level
   * @param {boolean} named whether the key is shown
   * @param {PropertyDescriptor} [given] @param {boolean} [braced] whether it stands in braces
   */
  member(owner, key, level, named, given, braced = named) {
    const descriptor = given ??
      Object.getOwnPropertyDescriptor(owner, key) ?? { value: owner[key], enumerable: true };
    const tight = braced && this.options.compact === true;
    const { value } = descriptor;
    const text =
      value === undefined
        ? this.#accessor(owner, descriptor, level)
        : this.nested(value, level, tight ? 3 : 2);
    if (!named) return text;
    const below = tight && value !== undefined && displayWidth(text) > this.options.breakLength;
    const gap = below ? `\n${' '.repeat(this.indent + 3)}` : ' ';
    return `${this.#key(key, descriptor.enumerable)}:${gap}` + text;
  }
}

module.exports = { Printer, CUSTOM };
