const { Duplex, PassThrough, Readable, Writable, isDisturbed } = require('node:stream');
const { text } = require('node:stream/consumers');
const { finished, pipeline } = require('node:stream/promises');

async function main() {
  const halves = ReadableStream.from(['a\ud83d', '\ude42b']);
  const ended = finished(halves);
  console.log(
    await text(halves.pipeThrough(new TextEncoderStream()).pipeThrough(new TextDecoderStream())),
  );
  console.log(await ended, isDisturbed(halves));

  console.log(
    await text(
      Readable.fromWeb(Readable.toWeb(Readable.from(['there ', 'and back'])), { objectMode: true }),
    ),
  );

  const sink = new WritableStream({
    write: (chunk) => console.log(`${chunk}`),
    close: () => console.log('closed'),
  });
  await pipeline(Readable.from(['x', 'y']), Writable.fromWeb(sink));

  const pair = Duplex.toWeb(new PassThrough());
  const [, received] = await Promise.all([
    ReadableStream.from(['p', 'q']).pipeTo(pair.writable),
    text(pair.readable),
  ]);
  console.log(received);

  const broken = new ReadableStream({
    pull: (controller) => controller.error(new Error('broken')),
  });
  console.log(await text(Readable.fromWeb(broken)).catch((error) => error.message));

  const source = new PassThrough();
  await Readable.toWeb(source).cancel(new Error('unwanted'));
  console.log(source.errored.message);
}

main();
