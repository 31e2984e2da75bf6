// Prints the nanoseconds for each chunk that is piped from a cached file through a Transform.
const fs = require('node:fs');
const { Transform, Writable } = require('node:stream');
const { pipeline } = require('node:stream/promises');

const CHUNK = 64 * 1024;
const CHUNKS_IN_FILE = 256;
const count = Number(process.argv[2]);

async function main() {
  fs.writeFileSync('input', Buffer.alloc(CHUNK * CHUNKS_IN_FILE, 'a'));
  let bytes = 0;
  const start = performance.now();
  for (let i = 0; i < count / CHUNKS_IN_FILE; i++) {
    await pipeline(
      fs.createReadStream('input'),
      new Transform({ transform: (chunk, _, done) => done(null, chunk.subarray(1)) }),
      new Writable({
        write(chunk, _, done) {
          bytes += chunk.length + 1;
          done();
        },
      }),
    );
  }
  const elapsed = performance.now() - start;
  if (bytes !== count * CHUNK) throw new Error(`${bytes} bytes arrived`);
  console.log((elapsed * 1e6) / count);
}

main();
