// Samples of memory and descriptors, and the verdict on them.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export const MIB = 1 << 20;

// Pools of connections and of children hold a few more or fewer at any moment.
const SPARE_DESCRIPTORS = 8;
// Memory that is used again and again is kept, and a random load raises that peak now and then.
const PEAK_SHARE = 0.25;
const SPARE_SHARE = 0.03;
const REST_PATIENCE = 6000;

/** Cuts the samples into `count` parts, and gives the median of each. */
function medians(samples, count) {
  const share = samples.length / count;
  return Array.from({ length: count }, (_, index) => {
    const part = samples.slice(index * share, Math.ceil((index + 1) * share));
    return part.sort((a, b) => a - b)[part.length >> 1];
  });
}

/** The first third is the warm-up. A leak shows in every later ninth, and a new peak in one. */
function grows(samples, slack) {
  const levels = medians(samples, 9).slice(3);
  const steps = levels.slice(1).map((level, index) => level - levels[index]);
  const peak = Math.min(Math.max(0, ...steps), levels[0] * PEAK_SHARE);
  return levels.at(-1) - levels[0] - peak > levels[0] * SPARE_SHARE + slack;
}

export class Gauge {
  #bytes = [];
  #descriptors = [];
  #resting;

  /** `read()` gives `{ bytes, descriptors }`. */
  constructor(name, read) {
    this.name = name;
    this.read = read;
  }

  /** Counts the memory that is the process's own, and not that of the files which it maps. */
  static ofProcess(name, { pid }) {
    return new Gauge(name, () => {
      const sizes = fs.readFileSync(`/proc/${pid}/status`, 'utf8');
      const kibibytes = (field) => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(sizes)[1]);
      return {
        bytes: 1024 * (kibibytes('RssAnon') + kibibytes('VmSwap')),
        descriptors: fs.readdirSync(`/proc/${pid}/fd`).length,
      };
    });
  }

  sample() {
    const { bytes, descriptors = 0 } = this.read();
    this.#bytes.push(bytes);
    this.#descriptors.push(descriptors);
  }

  /** Once the load has ended, gives the process time to close what is left. */
  async rest() {
    const most = medians(this.#descriptors, 3)[0] + SPARE_DESCRIPTORS;
    for (let waited = 0; waited <= REST_PATIENCE; waited += 100) {
      this.#resting = this.read().descriptors ?? 0;
      if (this.#resting <= most) return;
      await sleep(100);
    }
  }

  verdict(slack) {
    const bytes = medians(this.#bytes, 3);
    const descriptors = [...medians(this.#descriptors, 3), this.#resting];
    const faults = [];
    if (grows(this.#bytes, slack)) faults.push('memory grows');
    if (this.#resting > descriptors[0] + SPARE_DESCRIPTORS) faults.push('descriptors grow');
    return { bytes, descriptors, faults };
  }
}

/** Prints a line for each gauge, and returns whether all are flat. */
export function judge(gauges, slack) {
  const columns = (cells) => cells.map((cell) => String(cell).padStart(7)).join('');
  console.log(`\n${''.padEnd(24)}${'MiB, by thirds'.padStart(21)}  descriptors, and at rest`);
  let flat = true;
  for (const gauge of gauges) {
    const { bytes, descriptors, faults } = gauge.verdict(slack);
    const cells = [...bytes.map((size) => (size / MIB).toFixed(2)), ...descriptors];
    console.log(`${gauge.name.padEnd(24)}${columns(cells)}  ${faults.join(', ') || 'flat'}`);
    flat &&= faults.length === 0;
  }
  return flat;
}
