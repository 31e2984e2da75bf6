const async = require('async');

const later = (value, done) => setImmediate(done, null, value);

async function main() {
  let running = 0;
  const doubled = await async.mapLimit([1, 2, 3, 4, 5], 2, (n, done) => {
    console.log('start', n, ++running);
    later(n * 2, (error, value) => done(error, [value, running--]));
  });
  console.log(doubled);

  console.log(
    await async.auto({
      sum: ['left', 'right', ({ left, right }, done) => later(left + right, done)],
      left: (done) => later(1, done),
      right: async () => 2,
    }),
  );
  console.log(await async.autoInject({ one: async () => 1, two: async (one) => one + 1 }));

  let attempts = 0;
  const flaky = (done) => done(++attempts < 3 ? new Error('not yet') : null, attempts);
  console.log(await async.retry({ times: 5, interval: 1 }, flaky));
  console.log((await new Promise((resolve) => async.timeout(() => {}, 1)(resolve))).code);

  const queue = async.priorityQueue((name, done) => {
    setImmediate(done, name === 'bad' ? new Error(name) : null);
  }, 2);
  queue.error((error, name) => console.log('failed', name, error.message));
  queue.saturated(() => console.log('saturated'));
  ['low', 'bad', 'high'].forEach((name, i) => queue.push(name, -i, () => console.log(name)));
  await queue.drain();

  async function* numbers() {
    yield* [3, 1, 2];
  }
  console.log(await async.mapSeries(numbers(), async (n) => -n));
}

main();
