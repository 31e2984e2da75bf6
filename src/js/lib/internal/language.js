'use strict';
// What V8 has and the engine lacks.

const { captureStackTrace } = require('binding:loader');

Object.defineProperty(Error, 'captureStackTrace', {
  value: captureStackTrace,
  writable: true,
  configurable: true,
});
Error.stackTraceLimit = 10;

for (const name of ['dispose', 'asyncDispose']) {
  if (!(name in Symbol))
    Object.defineProperty(Symbol, name, { value: Symbol.for(`nodejs.${name}`) });
}
