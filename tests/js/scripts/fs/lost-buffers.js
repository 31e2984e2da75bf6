// Buffers that lose their memory, or their last reference, while an operation uses them.
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { promisify } = require('node:util');

const SIZE = 1 << 15;

/** Frees the bytes, and returns new buffers that are likely to get their memory. */
function lose(bytes) {
  if (!process.versions.eddy) return []; // Node promises nothing about this
  bytes.buffer.transfer(0);
  return Array.from({ length: 8 }, () => Buffer.alloc(SIZE, 'b'));
}

async function main() {
  execFileSync('mkfifo', ['pipe']);
  const fd = fs.openSync('pipe', 'r+');
  const target = new Uint8Array(SIZE);
  const reading = promisify(fs.read)(fd, target, 0, SIZE, null);
  const bystanders = lose(target);
  fs.writeSync(fd, Buffer.alloc(1000, 'x'));
  console.log(
    (await reading).bytesRead,
    bystanders.some((each) => each.includes('x')),
  );

  const source = new Uint8Array(SIZE).fill('a'.charCodeAt(0));
  const writing = fs.promises.writeFile('file', source);
  lose(source);
  await writing;
  console.log(fs.readFileSync('file').equals(Buffer.alloc(SIZE, 'a')));
}

main();
