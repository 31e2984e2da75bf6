const { once } = require('node:events');
const fs = require('node:fs');
const { pipeline } = require('node:stream/promises');

function logEvents(name, stream) {
  for (const event of ['open', 'ready', 'end', 'finish', 'error', 'close']) {
    stream.on(event, (value) => console.log(name, event, value?.code));
  }
  return new Promise((resolve) => stream.on('close', resolve));
}

async function main() {
  // Writes made while the file opens keep their order.
  const output = fs.createWriteStream('file');
  output.write('a');
  output.on('open', () => {
    output.write('b');
    process.nextTick(() => output.end('c€'));
  });
  await logEvents('write', output);
  console.log(fs.readFileSync('file', 'utf8'), output.bytesWritten);

  const input = fs.createReadStream('file', {
    start: 1,
    end: 5,
    highWaterMark: 2,
    encoding: 'utf8',
  });
  await logEvents('read', input.on('data', console.log));
  await logEvents('missing', fs.createReadStream('missing'));
  await logEvents('full', fs.createWriteStream('/dev/full').end('x'));

  const large = Buffer.alloc(1_000_003, 'pattern');
  fs.writeFileSync('large', large);
  await pipeline(fs.createReadStream('large'), fs.createWriteStream('copy', { flush: true }));
  console.log(fs.readFileSync('copy').equals(large));

  const early = fs.createReadStream('large').once('data', () => early.destroy());
  await once(early, 'close');
  console.log(early.fd);
}

main();
