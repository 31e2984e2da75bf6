'use strict';
// Where ticks and microtasks run once a callback has thrown and the exception is handled.
const log = console.log;
const spin = () => {
  for (const end = Date.now() + 3; Date.now() < end;);
};
const thrower = (name) => () => {
  process.nextTick(log, `tick of ${name}`);
  Promise.resolve(`promise of ${name}`).then(log);
  throw name;
};
const twice = (start, name) => () => {
  start(thrower(name));
  start(() => log(`next ${name}`));
  spin();
};
const cases = [
  twice(setTimeout, 'timer'),
  twice(setImmediate, 'immediate'),
  twice(process.nextTick, 'tick'),
  twice(queueMicrotask, 'microtask'),
  () => setTimeout(thrower('lone timer')),
  () => setImmediate(thrower('lone immediate')),
  () => require('fs').stat('.', thrower('request')),
  () => Promise.reject(new Error('rejection')),
];
process.on('uncaughtException', (error) => {
  log(`caught ${error}`);
  process.nextTick(log, 'tick of the handler');
  setImmediate(log, 'immediate of the handler');
});
process.on('beforeExit', () => cases.length > 0 && setImmediate(cases.shift()));
thrower('main')();
