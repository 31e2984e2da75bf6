const { getEventListeners } = require('node:events');
const { record } = require('./support/random');

async function main() {
  const target = new EventTarget();
  const controller = new AbortController();
  target.addEventListener('x', (event) => console.log('once', event.detail, event.eventPhase), {
    once: true,
  });
  target.addEventListener(
    'x',
    { handleEvent: (event) => event.preventDefault() },
    { signal: controller.signal },
  );
  const fire = () => target.dispatchEvent(new CustomEvent('x', { detail: 1, cancelable: true }));
  const either = AbortSignal.any([controller.signal, AbortSignal.timeout(60_000)]);
  either.onabort = (event) =>
    console.log(event.type, event.isTrusted, either.reason.name, either.reason.code);
  console.log(fire(), fire(), controller, target);
  controller.abort();
  console.log(fire(), getEventListeners(target, 'x'), `${AbortSignal.abort().reason}`);

  const blob = new Blob(['é', new Uint8Array([65]), new Blob(['bc'])], { type: 'Text/Plain' });
  console.log(
    blob,
    await blob.slice(-3, -1).text(),
    await blob.arrayBuffer(),
    new File([], 'a', { lastModified: 1 }),
  );
  for await (const chunk of new Blob(['bytes']).stream()) console.log(chunk);
  console.log(
    new TextEncoder().encodeInto('aé😀', new Uint8Array(6)),
    new TextEncoder().encode('\ud800'),
  );
  record('fatal', () => new TextDecoder('utf8', { fatal: true }).decode(Uint8Array.of(0xff)));
  record('mark', () => new TextDecoder().decode(Uint8Array.of(0xef, 0xbb, 0xbf, 65)));

  const memory = new ArrayBuffer(4);
  const value = {
    numbers: [-0, NaN, 1n, undefined, null, '\ud800'],
    sparse: Object.assign([], { 2: 1, extra: new Date(0) }),
    views: [new Uint16Array(memory, 2), new DataView(memory), Buffer.alloc(1)],
    others: new Map([[/a/g, new Set([Object('s')])]]),
    ['__proto__']: 1,
  };
  value.self = value;
  const copy = structuredClone(value);
  console.dir(copy, { depth: null });
  console.log(
    copy.views[0].buffer === copy.views[1].buffer,
    structuredClone(memory, { transfer: [memory] }),
    memory.byteLength,
  );
  const error = structuredClone(new RangeError('why', { cause: [1] }));
  console.log(
    error instanceof RangeError,
    error.message,
    error.cause,
    await structuredClone(blob).text(),
  );
  for (const refused of [Symbol('s'), new WeakMap(), Promise.resolve()])
    record('clone', () => structuredClone(refused));
}

main();
