const AsyncQueue = require('webpack/lib/util/AsyncQueue');

const parent = new AsyncQueue({
  name: 'parent',
  parallelism: 2,
  getKey: (item) => item.toLowerCase(),
  processor(item, done) {
    console.log('process', item);
    if (item === 'bad') setImmediate(done, new Error('bad item'));
    else setImmediate(done, null, item.toUpperCase());
  },
});
const child = new AsyncQueue({
  name: 'child',
  parent,
  processor: (item, done) => process.nextTick(done, null, item * 2),
});
for (const hook of ['added', 'started', 'result'])
  parent.hooks[hook].tap('test', (item) => console.log(hook, item));

const report = (item) => (error, result) => console.log('done', item, error?.message, result);
for (const item of ['a', 'b', 'A', 'bad', 'c']) parent.add(item, report(item));
console.log(parent.isQueued('c'), parent.isDone('a'));
child.add(21, (error, result) => {
  report(21)(error, result);
  parent.add('a', report('remembered'));
  parent.add('dropped', report('dropped'));
  parent.stop();
});
