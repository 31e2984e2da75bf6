import { readFile } from 'node:fs';

process.nextTick(() => console.log('tick'));
Promise.resolve().then(() => console.log('promise'));
const text = await new Promise((resolve) =>
  readFile(import.meta.filename, 'utf8', (_, s) => resolve(s)),
);
console.log(text.split('\n')[0]);
await import('data:text/javascript,throw new Error("bad module")').catch((e) =>
  console.log(e.message),
);
await import('./missing.mjs').catch((e) => console.log(e.code));
