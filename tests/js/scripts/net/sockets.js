const { createHash } = require('node:crypto');
const { once } = require('node:events');
const net = require('node:net');
const { buffer, text } = require('node:stream/consumers');
const { HOST, attempt, listen } = require('./support/servers');

async function eventsOfAConnection() {
  const server = net.createServer({ allowHalfOpen: true }, (peer) => {
    let all = '';
    peer.on('data', (data) => (all += data)).on('end', () => peer.end(all.toUpperCase()));
  });
  const socket = net.connect(await listen(server), HOST);
  for (const name of ['connect', 'ready', 'finish', 'data', 'end', 'close']) {
    socket.on(name, (value) => console.log(name, String(value), socket.readyState));
  }
  socket.write('caf\u00e9 ');
  socket.end('6869', 'hex');
  await once(socket, 'close');
  console.log(socket.bytesRead, socket.bytesWritten);
  await once(server.close(), 'close');
}

async function backPressure() {
  const sent = Buffer.alloc(20 << 20, 'abcdefg');
  const server = net.createServer((peer) => peer.pipe(peer));
  await once(server.listen('echo.sock'), 'listening');
  const socket = net.connect('echo.sock');
  console.log('room', socket.write(sent));
  const echoed = await buffer(socket.end());
  console.log(echoed.length, createHash('sha1').update(echoed).digest('hex'));
  server.close();
}

async function failures() {
  const server = net.createServer((peer) => peer.once('data', () => peer.resetAndDestroy()));
  const port = await listen(server);
  await attempt('in use', () => once(net.createServer().listen(port, HOST), 'listening'));
  const reset = net.connect(port, HOST);
  reset.write('x');
  await attempt('reset', () => text(reset));
  const idle = net.connect({ port, host: HOST, timeout: 10 });
  await once(idle, 'timeout');
  console.log('timed out, and open:', !idle.destroyed);
  idle.destroy();
  await attempt('no path', () => once(net.connect('missing.sock'), 'connect'));
  await attempt('bad port', () => net.connect(65536, HOST));

  // Only the first address is listened on.
  const lookupOf =
    (...all) =>
    (_, __, done) =>
      done(
        null,
        all.map((address) => ({ address, family: 4 })),
      );
  const second = net.connect({ port, host: 'name', lookup: lookupOf('127.0.0.2', HOST) });
  await once(second, 'connect');
  console.log(second.remoteAddress, second.autoSelectFamilyAttemptedAddresses.length);
  second.destroy();
  const none = net.connect({ port, host: 'name', lookup: lookupOf('127.0.0.2', '127.0.0.3') });
  const [error] = await once(none, 'error');
  console.log(
    error.name,
    error.code,
    error.errors.map((each) => each.address),
  );
  server.close();
}

function addresses() {
  console.log(['1.2.3.4', '::1', 'fe80::1%any', '1.2.3', '01.2.3.4', '::g', '', 7].map(net.isIP));
  const list = new net.BlockList();
  list.addAddress('10.0.0.1');
  list.addRange('10.1.0.1', '10.1.0.9');
  list.addSubnet('fd00::', 8, 'ipv6');
  console.log(
    list.rules,
    ['10.0.0.1', '10.1.0.9', '10.1.0.10'].map((each) => list.check(each)),
  );
  console.log(['::ffff:10.0.0.1', 'fdff::1', 'fe00::'].map((each) => list.check(each, 'ipv6')));
}

eventsOfAConnection().then(backPressure).then(failures).then(addresses);
