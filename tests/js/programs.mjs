// Seeded programs that schedule callbacks in many ways and record the order in which they run.

/** Each takes a function that gives the text of a new callback, which logs itself and goes on. */
export const PROMISES = [
  (f) => `Promise.resolve().then(${f()})`,
  (f) => `Promise.reject(0).then(${f()}).catch(${f()})`,
  (f) => `Promise.resolve().finally(${f()}).then(${f()})`,
  (f) => `new Promise((resolve) => resolve(Promise.resolve())).then(${f()})`,
  (f) => `Promise.resolve({ then: (resolve) => resolve((${f()})()) }).then(${f()})`,
  (f) => `Promise.all([Promise.resolve(), 0]).then(${f()})`,
  (f) => `Promise.race([Promise.reject(0), 0]).catch(${f()})`,
  (f) => `(async () => { await 0; (${f()})(); await Promise.resolve(); (${f()})(); })()`,
  (f) => `(async () => Promise.resolve())().then(${f()})`,
  (f) =>
    `(async () => { try { await (async () => { throw 0; })(); } catch (_) { (${f()})(); } })()`,
];

export const ITERATION = [
  (f) => `(async () => { for await (const _ of [0, Promise.resolve()]) log(-1); (${f()})(); })()`,
  (f) => `(async () => { for await (const _ of [0, 0]) break; (${f()})(); })()`,
  (f) => `(async () => { for await (const _ of (async function* () { yield; })()) (${f()})(); })()`,
  (f) =>
    `(async () => { for await (const _ of (async function* () { try { yield; } finally { await 0; (${f()})(); } })()) break; (${f()})(); })()`,
];

export const MICROTASKS = [(f) => `queueMicrotask(${f()})`];

// spin() lets whole milliseconds pass, so that a timer is due by the next turn.
export const NODE_TASKS = [
  (f) => `process.nextTick(${f()})`,
  (f) => `new Promise((resolve) => process.nextTick(resolve)).then(${f()})`,
  (f) => `immediates.push(setImmediate(() => { spin(); (${f()})(); }))`,
  (f) => `immediates.push(setImmediate(() => { spin(); (${f()})(); }))`,
  (f) => `spin(); timers.push(setTimeout(${f()}, 1)); spin()`,
  (f) => `spin(); timers.push(setTimeout(${f()})); spin()`,
  () => 'clearImmediate(immediates.shift())',
  () => 'clearTimeout(timers.shift())',
];

export const BROWSER_TIMERS = [
  (f) => `timers.push(setTimeout(${f()}))`,
  (f) => `timers.push(setTimeout(${f()}, 0))`,
  (f) => `timers.push(setTimeout(${f()}, 1)); spin()`,
  () => 'clearTimeout(timers.shift())',
];

// HTML leaves the order between timers, messages and frames open, so a program has one kind.
export const BROWSER_MESSAGES = [(f) => `post(${f()})`];

export const BROWSER_FRAMES = [
  (f) => `frames.push(requestAnimationFrame(${f()}))`,
  (f) => `frames.push(requestAnimationFrame(${f()}))`,
  () => 'cancelAnimationFrame(frames.pop())',
];

export const PRELUDE = `
const order = [], timers = [], immediates = [], frames = [];
const log = (id) => void order.push(id);
let spin = () => { for (const end = Date.now() + 3; Date.now() < end; ); };
`;

/** Returns the text of a function that uses the names in PRELUDE. */
export function program(seed, forms, depth = 3) {
  let state = Math.imul(seed + 1, 0x9e3779b1) >>> 0;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  let lastId = 0;
  const callback = (levels) => {
    const id = lastId++;
    const statements = Array.from({ length: levels && levels + below(2) }, () =>
      forms[below(forms.length)](() => callback(levels - 1)),
    );
    return `() => {\n${[`log(${id})`, ...statements].join(';\n')};\n}`;
  };
  return callback(depth);
}

/** The seeds to try. EDDY_SEED and EDDY_SEEDS choose others. */
export function seeds(count) {
  const first = Number(process.env.EDDY_SEED ?? 0);
  return Array.from({ length: Number(process.env.EDDY_SEEDS ?? count) }, (_, i) => first + i);
}
