'use strict';
const domain = require('domain');
const EventEmitter = require('events');
const fs = require('fs');

const fail = (message) => () => {
  throw new Error(message);
};
const cases = [
  fail('at once'),
  () => setTimeout(fail('timer')),
  () => process.nextTick(fail('tick')),
  () => fs.readFile(__filename, fail('file')),
  () => Promise.resolve().then(() => setImmediate(fail('after a promise'))),
  () => Promise.reject(new Error('rejection')),
  () => new EventEmitter().emit('error', new Error('event')),
  () => fs.readFile('/no/such/file', process.domain.intercept(fail('not called'))),
  () => domain.create().on('error', fail('inner handler')).run(fail('inner')),
];

process.on('beforeExit', () => {
  if (cases.length === 0) return;
  const outer = domain.create().on('error', (error) => {
    const details = [
      error.domain === outer,
      error.domainThrown,
      !!error.domainEmitter,
      !process.domain,
    ];
    console.log(error.code ?? error.message, details.join());
  });
  setImmediate(outer.bind(cases.shift()));
});
