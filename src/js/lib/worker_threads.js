'use strict';

const { defineLazy } = require('./internal/lazy');
const { thread } = require('./internal/worker/state');

const { environmentData, ...self } = thread;

/** @param {string} name */
const unsupported = (name) =>
  function () {
    throw require('./internal/errors').ERR_UNSUPPORTED(`worker_threads.${name}`);
  };

Object.assign(exports, self, {
  getEnvironmentData: (/** @type {unknown} */ key) => environmentData.get(key),
  /** @param {unknown} key @param {unknown} value */
  setEnvironmentData(key, value) {
    if (value === undefined) environmentData.delete(key);
    else environmentData.set(key, value);
  },
  /** @param {any} value */
  markAsUntransferable(value) {
    if (Object(value) === value) require('./internal/clone/flatten').untransferable.add(value);
  },
  moveMessagePortToContext: unsupported('moveMessagePortToContext()'),
  postMessageToThread: unsupported('postMessageToThread()'),
});
for (const name of ['MessageChannel', 'MessagePort', 'receiveMessageOnPort']) {
  defineLazy(exports, name, () => Reflect.get(require('./internal/worker/ports'), name));
}
defineLazy(
  exports,
  'BroadcastChannel',
  () => require('./internal/worker/broadcast').BroadcastChannel,
);
defineLazy(exports, 'Worker', () => require('./internal/worker/worker').Worker);
defineLazy(exports, 'SHARE_ENV', () => require('./internal/worker/worker').SHARE_ENV);
