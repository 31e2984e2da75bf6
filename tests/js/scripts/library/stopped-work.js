// A worker that is stopped while the pool compresses and derives for it.
const { Worker, isMainThread, parentPort } = require('node:worker_threads');

if (isMainThread) {
  const worker = new Worker(__filename);
  worker.once('message', async () => console.log(await worker.terminate()));
} else {
  const crypto = require('node:crypto');
  const zlib = require('node:zlib');
  const noise = crypto.randomBytes(1 << 20);
  const again = () => zlib.gzip(noise, again);
  again();
  zlib.createGzip().end(noise);
  crypto.pbkdf2('secret', 'salt', 50_000, 32, 'sha256', () => {});
  crypto.createHash('sha1').update(noise);
  parentPort.postMessage('working');
}
