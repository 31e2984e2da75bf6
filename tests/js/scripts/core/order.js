'use strict';
const log = console.log;
setTimeout(() => {
  log('timer 1');
  Promise.resolve().then(() => log('promise 1'));
  process.nextTick(() => log('tick 1'));
  setTimeout(() => log('timer 3'));
  setImmediate((a, b) => log('immediate', a, b), 'a', 'b');
});
setTimeout(() => log('timer 2'));
queueMicrotask(() => log('microtask'));
process.nextTick((a) => log('tick', a), 'argument');
process.on('exit', (status) => log('exit', String(status)));
for (const end = Date.now() + 3; Date.now() < end;);
