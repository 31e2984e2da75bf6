const { EventEmitter } = require('node:events');
const { Readable } = require('node:stream');
const rx = require('rxjs');

const show = async (source) => console.log(await rx.lastValueFrom(source.pipe(rx.toArray())));

async function main() {
  const schedulers = ['asyncScheduler', 'asapScheduler', 'queueScheduler'];
  await show(rx.merge(...schedulers.map((name) => rx.scheduled([name], rx[name]))));
  await show(rx.interval(1).pipe(rx.take(5), rx.bufferCount(2)));
  await show(rx.range(1, 4).pipe(rx.mergeMap(async (n) => n * n, 2)));
  await show(rx.of(1, 2, 3).pipe(rx.switchMap((n) => rx.timer(1).pipe(rx.map(() => n)))));
  await show(rx.zip(Readable.from(['a', 'b']), new Blob(['c']).stream()));
  const fallBack = rx.catchError((error) => rx.of(error.name));
  await show(rx.NEVER.pipe(rx.timeout(2), rx.retry(1), fallBack));

  async function* endless() {
    try {
      for (let n = 0; ; n++) yield n;
    } finally {
      console.log('cleaned up');
    }
  }
  await show(rx.from(endless()).pipe(rx.take(3)));

  const emitter = new EventEmitter();
  const shown = show(rx.fromEvent(emitter, 'key').pipe(rx.debounceTime(2), rx.take(1)));
  for (const key of 'abc') emitter.emit('key', key);
  await shown;
  console.log(emitter.listenerCount('key'));

  process.once('uncaughtException', (error) => console.log('uncaught', error.message));
  rx.throwError(() => new Error('no handler')).subscribe();
}

main();
