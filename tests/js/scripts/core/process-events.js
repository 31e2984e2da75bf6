'use strict';
// status: 3
const log = (...values) => console.log(values.join(' '));

process.on('uncaughtExceptionMonitor', (error, origin) => log('monitor', error.message, origin));
process.on('uncaughtException', (error, origin) =>
  log('uncaught', error.code ?? error.message, origin),
);
process.on('rejectionHandled', () => log('handled late'));

const steps = [
  () => {
    throw new Error('from an immediate');
  },
  () =>
    queueMicrotask(() => {
      throw new Error('from a microtask');
    }),
  () => Promise.reject(new Error('nobody listens')),
  () => {
    const promise = Promise.reject(new Error('caught in time'));
    process.nextTick(() => promise.catch(() => {}));
  },
  () => {
    const promise = Promise.reject(new Error('caught late'));
    process.once('unhandledRejection', (error, which) => log(error.message, which === promise));
    setTimeout(() => promise.catch(() => {}));
  },
  () => {
    const alive = setInterval(() => {}, 1000);
    process.once('SIGUSR2', (name) => {
      log(name);
      clearInterval(alive);
    });
    process.kill(process.pid, 'SIGUSR2');
  },
  () => {
    process.once('warning', ({ name, code, message }) => log(name, code, message));
    process.emitWarning('careful', { type: 'Custom', code: 'X1' });
  },
  () => (process.exitCode = 3),
];

process.on('beforeExit', (status) => {
  log('beforeExit', status);
  process.nextTick(log, 'a tick alone does not revive the loop');
  if (steps.length > 0) setImmediate(steps.shift());
});
process.on('exit', (status) => {
  log('exit', status);
  process.nextTick(log, 'too late');
});
