const { fork } = require('node:child_process');
const { once } = require('node:events');

async function parent() {
  const child = fork(__filename, ['echo']);
  for (const message of [{ text: 'a\nb €' }, 'x'.repeat(300_000), null]) {
    child.send(message);
    const [reply] = await once(child, 'message');
    console.log(JSON.stringify(reply) === JSON.stringify({ message }));
  }
  child.disconnect();
  console.log(await once(child, 'exit'), child.connected);
  child.send('late', (error) => console.log(error.code));

  const brief = fork(__filename, ['brief']).on('message', console.log);
  console.log(await once(brief, 'close'));
}

if (process.argv[2] === 'echo') {
  process.on('message', (message) => process.send({ message }));
  process.on('disconnect', () => console.log('disconnected', process.env.NODE_CHANNEL_FD));
} else if (process.argv[2] === 'brief') {
  process.send('last words');
  process.exit(5);
} else {
  parent();
}
