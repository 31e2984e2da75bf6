const { AsyncLocalStorage, AsyncResource, executionAsyncId } = require('node:async_hooks');
const channels = require('node:diagnostics_channel');
const show = require('../support/show');

const storage = new AsyncLocalStorage();
const channel = channels.channel('plain');
const tracing = channels.tracingChannel('traced');
const print = (message, name) => console.log(name, message, storage.getStore());
const stages = { start: print, end: print, asyncStart: print, asyncEnd: print, error() {} };
const inStore = (value, action) => storage.run(value, action);
const fail = () => {
  throw new RangeError('planted');
};
const nextUncaught = () =>
  new Promise((resolve) => process.once('uncaughtException', ({ message }) => resolve(message)));

show(
  () => (channels.subscribe('plain', print), channels.hasSubscribers('plain')),
  () => channel.bindStore(storage, (message) => `store of ${message}`),
  () => channel.runStores('m', (more) => [storage.getStore(), more], null, 'argument'),
  () => (channel.bindStore(storage, fail), channel.runStores('n', () => nextUncaught())),
  () => [channel.unbindStore(storage), channel.unbindStore(storage)],
  () => (channel.subscribe(fail), channel.publish('o'), nextUncaught()),
  () => [channel.unsubscribe(fail), channel.unsubscribe(fail)],
  () => [channels.unsubscribe('plain', print), channels.hasSubscribers('plain')],
  () => channels.channel(7),
  () => channels.tracingChannel(7),
  () => channels.tracingChannel({ start: 'no channel' }),
  () => (tracing.subscribe(stages), tracing.tracePromise(async () => 'result', { id: 1 })),
  () => [tracing.unsubscribe(stages), tracing.unsubscribe(stages)],
  () => {
    tracing.subscribe({ error: ({ error }) => console.log('saw', error.message) });
    tracing.traceSync(fail);
  },

  () => inStore('bound', () => AsyncLocalStorage.bind(() => storage.getStore()))(),
  () => inStore('snapshot', () => AsyncLocalStorage.snapshot())(() => storage.getStore()),
  () => inStore('lost', () => (storage.disable(), storage.getStore())),
  () => {
    const resource = new AsyncResource('kind', { triggerAsyncId: 5 });
    const inside = resource.runInAsyncScope(executionAsyncId);
    return [inside === resource.asyncId(), resource.emitDestroy().triggerAsyncId()];
  },
  () => new AsyncResource('kind', { triggerAsyncId: -2 }),
);
