'use strict';
const EventEmitter = require('events');
const log = (...values) => console.log(JSON.stringify(values));

const emitter = new EventEmitter({ captureRejections: true });
const first = () => log('first', emitter.removeListener('a', second).listenerCount('a'));
const second = () => log('second still runs');
emitter.on('removeListener', (name) => log('removed', name));
emitter.once('a', first).on('a', second).prependListener('a', log);
log(emitter.listeners('a')[1] === first, emitter.emit('a', 1, 2), emitter.emit('none'));
log(emitter.removeAllListeners().eventNames());
try {
  emitter.emit('error', { some: 'value' });
} catch (error) {
  log(error.code, error.message);
}

async function main() {
  emitter.on('work', async () => Promise.reject(new Error('rejected'))).emit('work');
  await EventEmitter.once(emitter, 'never').catch((error) => log(error.message));
  setImmediate(() => ['data', 'data', 'end'].forEach((name, i) => emitter.emit(name, i)));
  for await (const item of EventEmitter.on(emitter, 'data', { close: ['end'] })) log(item);
  log(emitter.eventNames());
  process.on('warning', ({ name, count }) => log(name, count));
  emitter.setMaxListeners(1).on('many', log).on('many', log);
}
main();
