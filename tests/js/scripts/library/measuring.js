const perf = require('node:perf_hooks');
const { setTimeout: sleep } = require('node:timers/promises');
const show = require('../support/show');

const summary = ({ count, min, max, mean, stddev }) => [count, min, max, mean, stddev];
const entry = ({ name, entryType, startTime, duration, detail }) =>
  `${name} ${entryType} ${startTime} ${duration} ${detail}`;
const observed = (type, act) =>
  new Promise((resolve) => {
    new perf.PerformanceObserver((list, observer) => {
      observer.disconnect();
      resolve(list.getEntriesByType(type).map(({ name }) => name));
    }).observe({ type });
    act();
  });
const histogram = perf.createHistogram();

show(
  () => summary(histogram),
  () => ([2, 4, 4, 4, 5, 5, 7, 9n].forEach((each) => histogram.record(each)), summary(histogram)),
  () => [50, 75, 100].map((percent) => histogram.percentile(percent)),
  () => histogram.percentile(0),
  () => histogram.record(0),
  () => (histogram.reset(), histogram.count),
  async () => {
    const delays = perf.monitorEventLoopDelay({ resolution: 1 });
    const switched = [delays.enable(), delays.enable()];
    while (delays.count < 2) await sleep(2);
    return [...switched, delays.disable(), delays.disable(), delays.min > 0];
  },
  () => [1, 5].map((startTime) => entry(performance.mark(`at ${startTime}`, { startTime }))),
  () => entry(performance.measure('between', 'at 1', 'at 5')),
  () => entry(performance.measure('before', { end: 'at 5', duration: 2, detail: 'd' })),
  () => entry(performance.measure('after', { start: 3, duration: 4 })),
  () => performance.measure('lost', 'absent'),
  () => performance.getEntriesByName('at 1').map(entry),
  () => (performance.clearMarks('at 1'), performance.getEntriesByType('mark').map(entry)),
  () => (performance.clearMeasures(), performance.getEntries().map(entry)),
  () => observed('mark', () => performance.mark('seen')),
  () => Object.values(process.cpuUsage(process.cpuUsage())).every((each) => each >= 0),
  () => process.cpuUsage({ user: -1, system: 0 }),
  () => Object.keys(process.resourceUsage()),
  () => process.getgroups().includes(process.getegid()),
);
