const words = new Int32Array(new SharedArrayBuffer(4));
show(JSON.stringify(outcome(() => Atomics.waitAsync(words, 0, 1))));
outcome(() => Atomics.waitAsync(words, 0, 0).value.then(show));
show(Atomics.notify(words, 0));
setTimeout(() => {}, 50);
