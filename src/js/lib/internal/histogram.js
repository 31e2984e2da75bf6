'use strict';
// perf_hooks' histograms.

const { hrtime } = require('binding:loop');
const { setInterval, clearInterval } = require('binding:timers');
const { validateInteger, validateNumber } = require('./validators');

/**
 * Values are counted to this many significant digits, so memory does not grow with their number.
 */
const DIGITS = 4;

class Histogram {
  /** @type {Map<number, number>} */
  #counts = new Map();
  count = 0;

  /** @param {number | bigint} value */
  record(value) {
    if (typeof value !== 'bigint') validateInteger(value, 'val', 1);
    const rounded = Number(Number(value).toPrecision(DIGITS));
    this.#counts.set(rounded, (this.#counts.get(rounded) ?? 0) + 1);
    this.count++;
  }

  reset() {
    this.#counts.clear();
    this.count = 0;
  }

  /** @param {(value: number) => number} term */
  #average(term) {
    return (
      [...this.#counts].reduce((sum, [value, count]) => sum + term(value) * count, 0) / this.count
    );
  }

  /** @param {number} percent */
  percentile(percent) {
    validateNumber(percent, 'percentile', Number.MIN_VALUE, 100);
    let seen = 0;
    for (const [value, count] of [...this.#counts].sort(([a], [b]) => a - b)) {
      if ((seen += count) >= (percent / 100) * this.count) return value;
    }
    return 0;
  }

  get min() {
    return this.count > 0 ? this.percentile(Number.MIN_VALUE) : 2 ** 63;
  }

  get max() {
    return this.percentile(100);
  }

  get mean() {
    return this.#average((value) => value);
  }

  get stddev() {
    const { mean } = this;
    return Math.sqrt(this.#average((value) => (value - mean) ** 2));
  }
}

/** Records the nanoseconds between the calls of a timer. */
class IntervalHistogram extends Histogram {
  #resolution;
  /** @type {unknown} */
  #timer;

  /** @param {number} resolution milliseconds */
  constructor(resolution) {
    super();
    this.#resolution = resolution;
  }

  enable() {
    if (this.#timer) return false;
    let last = hrtime();
    const sample = () => {
      const now = hrtime();
      this.record(now - last);
      last = now;
    };
    this.#timer = setInterval(sample, this.#resolution).unref();
    return true;
  }

  disable() {
    const enabled = !!this.#timer;
    this.#timer = clearInterval(this.#timer);
    return enabled;
  }
}

function monitorEventLoopDelay({ resolution = 10 } = {}) {
  validateInteger(resolution, 'options.resolution', 1);
  return new IntervalHistogram(resolution);
}

/** @param {Record<string, unknown>} [options] */
function createHistogram(options = {}) {
  if (options.lowest ?? options.highest ?? options.figures)
    require('./warnings').warnIgnored('the options of createHistogram()');
  return new Histogram();
}

module.exports = { createHistogram, monitorEventLoopDelay };
