'use strict';
// The clock, marks and measures, and observers of them.
// expose: globalThis.performance globalThis.PerformanceEntry globalThis.PerformanceMark
// expose: globalThis.PerformanceMeasure globalThis.PerformanceObserver

const { now } = require('binding:loop');
const { defineLazy } = require('./internal/lazy');

const errors = () => require('./internal/errors');
/** @type {readonly string[]} */
const ENTRY_TYPES = Object.freeze(['function', 'mark', 'measure']);

class PerformanceEntry {
  /**
   * @param {string} entryType
   * @param {unknown} name
   * @param {number} startTime
   * @param {number} duration
   * @param {unknown} detail
   */
  constructor(entryType, name, startTime, duration, detail) {
    this.name = `${name}`;
    this.entryType = entryType;
    this.startTime = startTime;
    this.duration = duration;
    this.detail = detail ?? null;
  }

  toJSON() {
    return { ...this };
  }
}

class PerformanceMark extends PerformanceEntry {
  /** @param {unknown} name @param {{startTime?: number, detail?: unknown}} [options] */
  constructor(name, options) {
    const startTime = options?.startTime ?? now();
    require('./internal/validators').validateNumber(startTime, 'startTime', 0);
    super('mark', name, startTime, 0, options?.detail);
  }
}

class PerformanceMeasure extends PerformanceEntry {}

class EntryList {
  #entries;

  /** @param {() => PerformanceEntry[]} entries */
  constructor(entries) {
    this.#entries = entries;
  }

  getEntries() {
    return this.#entries().toSorted((a, b) => a.startTime - b.startTime);
  }

  /** @param {string} type */
  getEntriesByType(type) {
    return this.getEntries().filter((entry) => entry.entryType === type);
  }

  /** @param {string} name @param {string} [type] */
  getEntriesByName(name, type) {
    return (type ? this.getEntriesByType(type) : this.getEntries()).filter(
      (entry) => entry.name === name,
    );
  }
}

/** @type {PerformanceEntry[]} */
let timeline = [];
/** @type {Map<string, number>} the time of the latest mark of each name */
const marks = new Map();
/** @type {Map<PerformanceObserver, (entry: PerformanceEntry) => void>} */
const observers = new Map();

class PerformanceObserver {
  static supportedEntryTypes = ENTRY_TYPES;
  #callback;
  /** @type {Set<string>} */
  #types = new Set();
  /** @type {PerformanceEntry[]} */
  #queued = [];

  /** @param {(list: EntryList, observer: PerformanceObserver) => void} callback */
  constructor(callback) {
    require('./internal/validators').validateFunction(callback, 'callback');
    this.#callback = callback;
  }

  /** @param {PerformanceEntry} entry */
  #offer(entry) {
    if (!this.#types.has(entry.entryType) || this.#queued.push(entry) > 1) return;
    require('binding:timers').setImmediate(() => {
      const entries = this.takeRecords();
      if (entries.length > 0) this.#callback(new EntryList(() => entries), this);
    });
  }

  /** @param {{entryTypes?: string[], type?: string, buffered?: boolean}} [options] */
  observe({ entryTypes, type, buffered } = {}) {
    const types = entryTypes ?? (type === undefined ? undefined : [...this.#types, type]);
    if (!types) throw errors().ERR_MISSING_ARGS('options.entryTypes', 'options.type');
    const unknown = types.find((each) => !ENTRY_TYPES.includes(each));
    if (unknown !== undefined)
      throw errors().ERR_UNSUPPORTED(`performance entries of type ${unknown}`);
    this.#types = new Set(types);
    observers.set(this, (entry) => this.#offer(entry));
    if (buffered)
      timeline.filter((entry) => entry.entryType === type).forEach((entry) => this.#offer(entry));
  }

  disconnect() {
    observers.delete(this);
    this.#types.clear();
    this.#queued = [];
  }

  takeRecords() {
    return this.#queued.splice(0);
  }
}

/** @template {PerformanceEntry} T @param {T} entry @returns {T} */
function record(entry) {
  if (entry.entryType !== 'function') timeline.push(entry);
  for (const offer of observers.values()) offer(entry);
  return entry;
}

/** @param {unknown} moment a time, or the name of a mark @returns {number | undefined} */
function timeOf(moment) {
  if (moment === undefined || typeof moment === 'number') return moment;
  const time = marks.get(`${moment}`);
  if (time !== undefined) return time;
  const DOMException = Reflect.get(globalThis, 'DOMException');
  throw new DOMException(`The "${moment}" performance mark has not been set`, 'SyntaxError');
}

/** @param {string} type @param {string} [name] */
function clear(type, name) {
  timeline = timeline.filter(
    (entry) => entry.entryType !== type || (name !== undefined && entry.name !== name),
  );
}

class Performance extends EntryList {
  timeOrigin = Date.now() - now();

  /** @param {string} name @param {{startTime?: number, detail?: unknown}} [options] */
  mark(name, options) {
    const mark = new PerformanceMark(name, options);
    marks.set(mark.name, mark.startTime);
    return record(mark);
  }

  /**
   * @param {string} name
   * @param {any} [from] a mark, or start, end, duration and detail
   * @param {string} [to]
   */
  measure(name, from, to) {
    const options = typeof from === 'object' && from ? from : { start: from };
    const { duration, detail } = options;
    const start = timeOf(options.start);
    const end =
      timeOf(to ?? options.end) ??
      (start === undefined || duration === undefined ? now() : start + duration);
    const startTime = start ?? (duration === undefined ? 0 : end - duration);
    return record(new PerformanceMeasure('measure', name, startTime, end - startTime, detail));
  }

  /** @param {string} [name] */
  clearMarks(name) {
    if (name === undefined) marks.clear();
    else marks.delete(name);
    clear('mark', name);
  }

  /** @param {string} [name] */
  clearMeasures(name) {
    clear('measure', name);
  }

  /** @param {Function} timed */
  timerify(timed) {
    require('./internal/validators').validateFunction(timed, 'fn');
    /** @this {unknown} @param {unknown[]} args */
    return function timerified(...args) {
      const start = now();
      const end = () =>
        record(new PerformanceEntry('function', timed.name, start, now() - start, args));
      const result = new.target ? Reflect.construct(timed, args) : Reflect.apply(timed, this, args);
      if (!new.target && typeof result?.finally === 'function') return result.finally(end);
      end();
      return result;
    };
  }

  /**
   * With one argument, the use since that result. With two, from the second to the first.
   * @param {{idle: number, active: number}} [first]
   * @param {{idle: number, active: number}} [second]
   */
  eventLoopUtilization(first, second) {
    const times = require('binding:inspect').times();
    const [end, start] = first && second ? [first, second] : [{ ...times, active: times.busy }, first];
    const idle = end.idle - (start?.idle ?? 0);
    const active = end.active - (start?.active ?? 0);
    return { idle, active, utilization: active && active / (idle + active) };
  }

  toJSON() {
    return { timeOrigin: this.timeOrigin };
  }
}

Object.defineProperty(Performance.prototype, 'now', {
  value: now,
  writable: true,
  configurable: true,
});

const performance = new Performance(() => timeline);

module.exports = {
  performance,
  PerformanceEntry,
  PerformanceMark,
  PerformanceMeasure,
  PerformanceObserver,
};
for (const name of ['createHistogram', 'monitorEventLoopDelay']) {
  defineLazy(module.exports, name, () => Reflect.get(require('./internal/histogram'), name));
}
