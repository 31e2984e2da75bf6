const { on, once } = require('node:events');
const fs = require('node:fs');

async function waitForName(watcher, wanted) {
  for await (const [event, name] of on(watcher, 'change'))
    if (name === wanted) return console.log(event, name);
}

async function main() {
  fs.mkdirSync('root/deep', { recursive: true });
  for (const [options, name] of [
    [{}, 'file'],
    [{ recursive: true }, 'deep/file'],
  ]) {
    const watcher = fs.watch('root', options);
    const seen = waitForName(watcher, name);
    fs.writeFileSync(`root/${name}`, '');
    await seen;
    await Promise.all([once(watcher, 'close'), watcher.close()]);
  }

  const poller = fs.watchFile('later', { interval: 5 }, () => {});
  console.log((await once(poller, 'change'))[0].ino);
  fs.renameSync('root/file', 'later');
  console.log((await once(poller, 'change'))[0].isFile());
  fs.unwatchFile('later');

  fs.watch('root', { persistent: false });
  try {
    fs.watch('missing');
  } catch (error) {
    console.log(error.message);
  }
}

main();
