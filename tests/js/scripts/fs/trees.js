const fs = require('node:fs');
const show = require('../support/show');

const recursive = true;
process.removeAllListeners('warning');
fs.mkdirSync('from/inner', { recursive });
fs.writeFileSync('from/inner/file', 'new');
fs.utimesSync('from/inner/file', 10, 20);
fs.symlinkSync('inner/file', 'from/link');
fs.writeFileSync('old', 'old');

show(
  () => fs.cpSync('from', 'to', { recursive, preserveTimestamps: true, verbatimSymlinks: true }),
  () => [fs.statSync('to/inner/file').mtimeMs, fs.readlinkSync('to/link')],
  () => fs.promises.cp('from', 'to', { recursive }),
  () => fs.readlinkSync('to/link') === `${process.cwd()}/from/inner/file`,
  () => fs.promises.cp('from/inner/file', 'old', { force: false, errorOnExist: true }),
  () => (fs.cpSync('from/inner/file', 'old', { force: false }), fs.readFileSync('old', 'utf8')),
  () => fs.promises.cp('old', 'old'),
  () => fs.promises.cp('from', 'old', { recursive }),
  () => fs.promises.cp('from', 'from/inner/again', { recursive }),
  () => fs.cpSync('old', 'new', { filter: async () => true }),
  () => fs.cpSync('old', 'new', { dereference: true, verbatimSymlinks: true }),
  () => fs.readdirSync('from', 'hex'),
  () => (fs.rmdirSync('to', { recursive }), fs.existsSync('to')),
  () => fs.rmdirSync('old', { recursive }),
  async () => {
    const writer = setInterval(() => fs.writeFileSync('from/touched', ''), 5);
    for await (const { filename } of fs.promises.watch('from')) {
      clearInterval(writer);
      return filename;
    }
  },
  () => fs.promises.watch('from', { signal: AbortSignal.abort() }).next(),
  () => fs.promises.watch('from', { persistent: 1 }).next(),
  () => void fs.watch('from').unref().ref().unref(),
);
