'use strict';
// The engine lacks Symbol.dispose and Symbol.asyncDispose. These are Node 20's.

Object.defineProperties(Symbol, {
  dispose: { value: Symbol.for('nodejs.dispose') },
  asyncDispose: { value: Symbol.for('nodejs.asyncDispose') },
});
