const { once } = require('node:events');
const fs = require('node:fs');
const { text } = require('node:stream/consumers');
const show = require('../support/show');

const read = (name) => fs.readFileSync(name, 'utf8');
process.removeAllListeners('warning');

async function withFile(contents, use) {
  fs.writeFileSync('file', contents);
  const handle = await fs.promises.open('file', 'r+');
  try {
    return await use(handle);
  } finally {
    await handle[Symbol.asyncDispose]();
  }
}

show(
  () =>
    withFile('abcdef', async (handle) => {
      await handle.chmod(0o640);
      await handle.chown(-1, -1);
      await handle.truncate(3);
      await Promise.all([handle.sync(), handle.datasync()]);
      await handle.utimes(1, 2);
      const { mode, atimeMs, mtimeMs } = await handle.stat();
      return [mode.toString(8), atimeMs, mtimeMs, await handle.readFile('utf8')];
    }),
  () =>
    withFile('', async (handle) => {
      const { bytesWritten } = await handle.writev([Buffer.from('ab'), Buffer.from('cd')]);
      await handle.appendFile('ef');
      return [bytesWritten, { ...(await handle.readv([Buffer.alloc(2), Buffer.alloc(5)], 1)) }];
    }),
  () => withFile('', (handle) => once(handle.createWriteStream().end('streamed'), 'close')),
  () => read('file'),
  () =>
    withFile('x'.repeat(70_000), async (handle) => {
      return (await text(handle.readableWebStream({ type: 'bytes' }))).length;
    }),
  () => withFile('', (handle) => [handle.readableWebStream(), handle.readableWebStream()]),
  () => withFile('', async (handle) => (await handle.close(), handle.readableWebStream())),

  () => fs.chownSync('file', 1.5, 0),
  () => fs.accessSync('file', 'r'),
  () => fs.symlinkSync('file', 'link', 'door'),
  () => fs.statfsSync('.').bsize > 0,
  () => fs.createReadStream(null, { fd: 'three' }),
  async () => {
    const stream = fs.createWriteStream('closed', { autoClose: false });
    const before = [stream.pending, stream.autoClose];
    stream.write('by hand');
    await new Promise((resolve) => stream.close(resolve));
    return [before, read('closed')];
  },
  () => {
    class Opener extends fs.ReadStream {
      open() {
        fs.open('closed', (error, fd) => this.emit('open', (this.fd = fd)));
      }
    }
    return text(new Opener('ignored'));
  },
);
