const fs = require('node:fs');
const { promisify } = require('node:util');

const code = (error) => error.code;

async function main() {
  const fd = fs.openSync('file', 'w+');
  console.log(fs.writeSync(fd, 'héllo'), fs.writeSync(fd, Buffer.from('0123456789'), 2, 3, 20));
  console.log(await promisify(fs.writev)(fd, [Buffer.from('a'), Uint16Array.of(0x6362)]));
  console.log(await promisify(fs.read)(fd, Buffer.alloc(6), 1, 4, 19n));
  const views = [Buffer.alloc(2), new DataView(new ArrayBuffer(3))];
  console.log(fs.readvSync(fd, views, 0), views[0], fs.fstatSync(fd).size);
  fs.closeSync(fd);
  console.log(await promisify(fs.fsync)(fd).catch(code));

  const handle = await fs.promises.open('lines', 'a+');
  await handle.writeFile(['one\n', Buffer.from('two\r\n'), 'three']);
  console.log(await handle.read({ buffer: Buffer.alloc(3), position: 4 }));
  for await (const line of handle.readLines({ start: 0 })) console.log(line);
  await handle.close();
  console.log(handle.fd, await handle.stat().catch(code));

  // A close waits for what is under way.
  const other = await fs.promises.open('large', 'w');
  const [{ bytesWritten }] = await Promise.all([other.write(Buffer.alloc(1 << 22)), other.close()]);
  console.log(bytesWritten);

  const controller = new AbortController();
  const reading = fs.promises.readFile('large', { signal: controller.signal });
  controller.abort('enough');
  console.log(await reading.catch((error) => [error.name, error.cause]));

  const names = [];
  fs.mkdirSync('folder/inner', { recursive: true });
  const dir = await fs.promises.opendir('.', { recursive: true });
  for await (const entry of dir) names.push(`${entry.name} ${entry.isDirectory()}`);
  console.log(names.sort(), await dir.close().catch(code));
}

main();
