// Frames messages as a protocol would, in chunks, and reads them back.
const BATCH = 50;
const TEXT = 'A line of text, as a message would hold, with one café in it. '.repeat(4);

function frame(number) {
  const body = Buffer.from(`${number}:${TEXT}`);
  const header = Buffer.alloc(4);
  header.writeUInt32BE(body.length);
  return [header, body];
}

function readAll(chunk) {
  let characters = 0;
  for (let at = 0; at < chunk.length;) {
    const body = chunk.subarray(at + 4, (at += 4 + chunk.readUInt32BE(at)));
    characters += body.toString('utf8', body.indexOf(':') + 1).length;
  }
  return characters;
}

const count = Number(process.argv[2]);
const start = performance.now();
for (let first = 0; first < count; first += BATCH) {
  const parts = [];
  for (let i = 0; i < BATCH; i++) parts.push(...frame(first + i));
  const sent = Buffer.concat(parts);
  const received = Buffer.from(sent.toString('base64'), 'base64');
  if (!received.equals(sent) || readAll(received) !== BATCH * TEXT.length) {
    throw new Error('the messages have changed');
  }
}
console.log(performance.now() - start);
