'use strict';
const channels = require('diagnostics_channel');
const { PerformanceObserver } = require('perf_hooks');
const vm = require('vm');
const log = (...values) => console.log(JSON.stringify(values));

const context = vm.createContext({ count: 1 });
vm.runInContext(
  'count++; var declared = 1; assigned = []; function bump() { return ++count; }',
  context,
);
context.declared = 5;
log(context.bump(), context.count, vm.runInContext('[declared, typeof process]', context));
log(context.assigned instanceof Array, vm.runInThisContext('typeof process'));
log(vm.compileFunction('return a + b', ['a', 'b'])(1, 2));

Error.prepareStackTrace = (_, sites) => sites;
const [site] = (function named() {
  return new Error().stack;
})();
delete Error.prepareStackTrace;
log(site.getFunctionName(), site.getFileName(), site.getLineNumber());
for (const mistake of [
  () => undefined.x,
  () => (null.y = 1),
  () => vm.runInThisContext('absent'),
]) {
  try {
    mistake();
  } catch (error) {
    log(error.stack.includes(error.message), error.message);
  }
}

const tracing = channels.tracingChannel('work');
const stages = ['start', 'end', 'asyncStart', 'asyncEnd', 'error'];
tracing.subscribe(
  Object.fromEntries(stages.map((stage) => [stage, ({ result }) => log(stage, result)])),
);
tracing.traceSync(() => 1);
tracing.traceCallback(process.nextTick, 0, {}, null, () => log('callback'), null, 2);
tracing.tracePromise(() => Promise.reject(3)).catch(log);

new PerformanceObserver((list) => {
  log(list.getEntries().map(({ name, startTime, duration }) => [name, startTime, duration]));
}).observe({ entryTypes: ['measure'] });
performance.mark('from', { startTime: 2 });
performance.measure('span', { start: 'from', end: 5 });
log(performance.getEntriesByType('mark').length);
