// Messages that are cloned, not written as JSON.
const { fork } = require('node:child_process');

if (process.send) {
  process.on('message', (message) => process.send(message));
} else {
  const child = fork(__filename, { serialization: 'advanced' });
  const messages = [new Map([[1n, new Date(0)]]), /a/g, new Uint8Array(300_000), 'last'];
  for (const message of messages) child.send(message);
  child.on('message', (message) => {
    console.log(message.byteLength ?? message);
    if (message === 'last') child.disconnect();
  });
}
