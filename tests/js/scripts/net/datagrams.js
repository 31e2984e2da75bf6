const dgram = require('node:dgram');
const dns = require('node:dns');
const { once } = require('node:events');
const { promisify } = require('node:util');
const { HOST, attempt } = require('./support/servers');

async function main() {
  const server = dgram.createSocket('udp4', (message, { address, port, size }) => {
    server.send([message, `:${size}`], port, address);
  });
  await once(server.bind(0, HOST), 'listening');
  const { port } = server.address();
  const client = dgram.createSocket('udp4');
  const send = promisify(client.send.bind(client));
  const reply = async () => console.log(String((await once(client, 'message'))[0]));
  client.send('hello', 1, 3, port, HOST);
  await reply();
  await attempt('too long', () => send(Buffer.alloc(70_000), port, HOST));
  await attempt('no port', () => send('x'));
  await attempt('in use', () => {
    const second = dgram.createSocket('udp4');
    return once(second.bind(port, HOST), 'listening').finally(() => second.close());
  });
  client.connect(port, HOST);
  await once(client, 'connect');
  client.send('');
  await reply();
  console.log(client.remoteAddress().port === port, client.setTTL(7));
  await attempt('bad TTL', () => client.setTTL(1000));
  await once(client.close(), 'close');
  await attempt('closed', () => client.address());
  server.unref();

  console.log(await dns.promises.lookup('localhost', 4), await promisify(dns.lookup)('::1'));
  console.log(await dns.promises.lookup(HOST, { all: true }));
  await attempt('bad family', () => dns.lookup('localhost', 5, () => {}));
}

main();
