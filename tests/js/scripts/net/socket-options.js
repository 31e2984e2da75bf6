const dgram = require('node:dgram');
const dns = require('node:dns');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const { text } = require('node:stream/consumers');
const show = require('../support/show');
const { HOST, listen } = require('./support/servers');

// Nothing is sent to the group, which is joined on the loopback interface alone.
const GROUP = '239.255.77.2';
const server = net.createServer((socket) => socket.on('error', () => {}).end('0123456789'));
const udp = dgram.createSocket('udp4');
let port;

show(
  async () => [server.listening, (port = await listen(server.unref().ref())) > 0, server.listening],
  async () => {
    const socket = net.connect(port, HOST).setNoDelay();
    const before = [socket.pending, socket.remotePort];
    await once(socket, 'connect');
    socket.setNoDelay(false).setKeepAlive(true, 2000);
    const { localAddress, localFamily, remoteFamily, pending, bufferSize } = socket;
    const same = [socket.remotePort === port, socket.address().port === socket.localPort];
    await text(socket);
    return [before, localAddress, localFamily, remoteFamily, pending, bufferSize, same];
  },
  async () => {
    let received = '';
    const callback = (size, buffer) => void (received += buffer.toString('latin1', 0, size));
    const onread = { buffer: Buffer.alloc(4), callback };
    await once(net.connect({ port, host: HOST, onread }), 'close');
    return received;
  },
  async () => {
    const socket = net.connect(port, HOST).resume();
    await once(socket, 'close');
    socket.write('late', ({ code }) => console.log(code));
    await once(socket.connect(port, HOST), 'connect');
    await once(socket, 'close');
  },
  () => new net.Socket().connect({}),
  () => new net.Socket({ objectMode: true }),
  () => new net.Socket().setTimeout(-1),
  () => net.createServer().listen({}),
  () => net.createServer().listen({ port: false }),
  () => new Promise((resolve) => net.createServer().close(({ code }) => resolve(code))),
  async () => {
    const full = Object.assign(net.createServer(), { maxConnections: 1 });
    const free = await listen(full);
    const clients = [net.connect(free, HOST), net.connect(free, HOST)];
    const [{ localAddress, remoteAddress, remoteFamily }] = await once(full, 'drop');
    const count = await new Promise((resolve) => full.getConnections((_, n) => resolve(n)));
    for (const client of clients) client.destroy();
    await full[Symbol.asyncDispose]();
    return [localAddress, remoteAddress, remoteFamily, count];
  },
  async () => {
    const local = net.createServer().listen({ path: 's', readableAll: true, writableAll: true });
    await once(local, 'listening');
    const { mode } = fs.statSync('s');
    local.close();
    return (mode & 0o666).toString(8);
  },
  () => void server.close(),

  () => udp.getRecvBufferSize(),
  async () => void (await once(udp.bind(0, HOST).unref().ref(), 'listening')),
  () => (udp.setRecvBufferSize(10_000), udp.getRecvBufferSize()),
  () => (udp.setSendBufferSize(10_000), udp.getSendBufferSize()),
  () => udp.setSendBufferSize(-1),
  () => [udp.getSendQueueCount(), udp.getSendQueueSize()],
  () => [udp.setBroadcast(false), udp.setMulticastLoopback(true), udp.setMulticastTTL(0)],
  () => udp.setMulticastInterface(HOST),
  () => udp.setMulticastInterface('no address'),
  () => [udp.addMembership(GROUP, HOST), udp.dropMembership(GROUP, HOST)],
  () => udp.dropMembership(GROUP, HOST),
  () => udp.addSourceSpecificMembership(HOST, GROUP, HOST),
  () => udp.dropSourceSpecificMembership(HOST, GROUP, HOST),
  () => udp.addMembership(),
  () => udp.addMembership('no address', HOST),
  () => udp.send(7, udp.address().port, HOST),
  () => udp.send('a', 0, 2, udp.address().port, HOST),
  () => udp.disconnect(),
  async () => {
    udp.connect(udp.address().port, HOST);
    await once(udp, 'connect');
    udp.disconnect();
    udp.remoteAddress();
  },
  () => udp[Symbol.asyncDispose](),
  () => once(dgram.createSocket('udp4').bind(0, HOST).close(), 'close'),

  () => dns.lookup(HOST, 'four', () => {}),
  () => dns.lookup(HOST, { hints: 12345 }, () => {}),
  () => dns.promises.lookupService(HOST, 1),
  () => dns.lookupService('no address', 1, () => {}),
  () => (dns.setDefaultResultOrder('ipv4first'), dns.getDefaultResultOrder()),
  async () => (await dns.promises.lookup('localhost')).address,
);
