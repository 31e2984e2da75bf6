'use strict';
const head = (error) => error.stack.split('\n').slice(0, 2).join('|').replace(/\(.*/, '');
class Custom extends TypeError {}
function make() {
  return new Custom('made');
}
console.log(head(make()));
const renamed = Object.assign(make(), { name: 'Renamed', message: 'changed' });
console.log(head(renamed), head(Object.assign(renamed, { name: 'Late' })));
console.log(head(Object.freeze(make())), Object.assign(make(), { stack: 'own' }).stack);
function fail() {
  null.x;
}
try {
  fail();
} catch (error) {
  console.log(String(error.stack.startsWith(`TypeError: ${error.message}\n    at fail`)));
}
function inner(target) {
  Error.captureStackTrace(target, inner);
  return target;
}
(function outer() {
  console.log(head(inner({ name: 'Plain', message: 'object' })));
})();
try {
  console.log(`${Symbol()}`);
} catch (error) {
  console.log(error.message, new TypeError('circular reference').message);
}
const recurse = () => 1 + recurse();
try {
  recurse();
} catch (error) {
  console.log(
    String(error instanceof RangeError),
    error.message,
    String(error.stack.split('\n').length),
  );
}
