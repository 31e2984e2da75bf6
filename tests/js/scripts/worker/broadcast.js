const { once } = require('node:events');
const { Worker, isMainThread, workerData } = require('node:worker_threads');

async function main() {
  const [news, same, other] = ['news', 'news', 'other'].map((name) => new BroadcastChannel(name));
  other.onmessage = () => console.log('the wrong channel');
  other.unref();
  news.postMessage(new Map([[1, 2]]));
  console.log(same.name, (await once(same, 'message'))[0].data);
  same.close();
  try {
    same.postMessage(1);
  } catch (error) {
    console.log(error.name);
  }

  const words = new Int32Array(new SharedArrayBuffer(8));
  console.log(Atomics.waitAsync(words, 0, 1), Atomics.waitAsync(words, 0, 0, 0));
  console.log(await Atomics.waitAsync(words, 0, 0, 1).value);
  const [first, second] = [1, 1].map((index) => Atomics.waitAsync(words, index, 0).value);
  console.log(Atomics.notify(words, 0), Atomics.notify(words, 1, 1), await first);

  const answered = once(news, 'message');
  new Worker(__filename, { workerData: words.subarray(1) });
  console.log(await second, (await answered)[0].data);
  news.close();
}

if (isMainThread) {
  main();
} else {
  const news = new BroadcastChannel('news');
  news.postMessage({ woken: Atomics.notify(workerData, 0) });
  news.close();
}
