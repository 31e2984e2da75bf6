const stream = require('node:stream');
const consumers = require('node:stream/consumers');
const { finished, pipeline } = require('node:stream/promises');

const { Readable, Transform, Writable } = stream;

async function main() {
  // A slow reader holds the source back.
  let produced = 0;
  const source = new Readable({
    highWaterMark: 4,
    read: () => source.push(produced++ < 8 ? 'ab' : null),
  });
  const upper = new Transform({
    highWaterMark: 2,
    transform: (chunk, _, done) => done(null, `${chunk}`.toUpperCase()),
  });
  const sink = new Writable({
    highWaterMark: 1,
    write(chunk, _, done) {
      console.log(`${chunk}`, produced);
      setImmediate(done);
    },
  });
  await pipeline(source, upper, sink);

  const failing = new Writable({ write: (_chunk, _encoding, done) => done(new Error('refused')) });
  const endless = Readable.from(['a', 'b', 'c']);
  console.log(await pipeline(endless, failing).catch((error) => error.message), endless.destroyed);
  console.log(await finished(new stream.PassThrough().destroy()).catch(String));

  console.log(
    await Readable.from([1, 2, 3, 4])
      .filter((n) => n % 2)
      .map(async (n) => n * 10)
      .toArray(),
  );
  console.log(
    await consumers.json(Readable.from(['{"a":"', Buffer.of(0xe2), Buffer.of(0x82, 0xac), '"}'])),
  );
  console.log(await consumers.buffer(Readable.from(['a', Uint8Array.of(1)])));

  console.log(require('node:util').inspect(new Transform(), { depth: 9 }).split('\n')[0]);

  const slow = new stream.Duplex({
    read() {},
    write: (_chunk, _encoding, done) => setImmediate(done),
  });
  await finished(slow.end('x'), { readable: false });
  console.log(slow.writableFinished);

  const [left, right] = stream.duplexPair();
  left.end('across');
  console.log(`${await right.toArray()}`);
  new Writable({ write: (_chunk, _encoding, done) => done() }).end('x', console.log);
}

main();
