const { once } = require('node:events');
const https = require('node:https');
const net = require('node:net');
const { Duplex, PassThrough } = require('node:stream');
const { text } = require('node:stream/consumers');
const tls = require('node:tls');
const { HOST, attempt, listen, pem } = require('./support/servers');

const identity = (name) => ({ cert: pem(`${name}.crt`), key: pem(`${name}.key`) });
const ca = pem('authority.crt');

async function greet(serverOptions, clientOptions) {
  const server = tls.createServer(serverOptions, (peer) => {
    const name = peer.getPeerCertificate().subject?.CN;
    peer.end([peer.authorized, name, peer.alpnProtocol, peer.servername].join());
  });
  const socket = tls.connect({ host: HOST, port: await listen(server), ...clientOptions });
  try {
    return [await text(socket), socket.authorized, socket.authorizationError];
  } finally {
    server.close();
  }
}

async function verification() {
  const server = identity('server');
  await attempt('trusted', () => greet(server, { ca }));
  await attempt('unknown authority', () => greet(server, {}));
  await attempt('expired', () => greet(identity('expired'), { ca }));
  await attempt('self-signed', () => greet(identity('self-signed'), { ca }));
  await attempt('wrong address', () => greet(identity('other'), { ca }));
  await attempt('wrong name', () => greet(server, { ca, servername: 'elsewhere.test' }));
  await attempt('own check', () => greet(identity('other'), { ca, checkServerIdentity() {} }));
  await attempt('own check, expired', () =>
    greet(identity('expired'), { ca, checkServerIdentity() {} }),
  );
  await attempt('unchecked', () => greet(identity('expired'), { ca, rejectUnauthorized: false }));
  const demanding = { ...server, ca, requestCert: true };
  await attempt('client', () => greet(demanding, { ca, ...identity('client') }));
  console.log(
    'no client',
    await greet(demanding, { ca }).then(
      ([said]) => said,
      () => '',
    ),
  );
  await attempt('optional client', () =>
    greet({ ...demanding, rejectUnauthorized: false }, { ca }),
  );
  await attempt('ALPN', () =>
    greet({ ...server, ALPNProtocols: ['b', 'a'] }, { ca, ALPNProtocols: ['a', 'b'] }),
  );
  const SNICallback = (_, done) => setTimeout(done, 1, null, tls.createSecureContext(server));
  await attempt('SNI', () =>
    greet({ ...identity('other'), SNICallback }, { ca, servername: 'localhost' }),
  );
  await attempt('no SNI', () => greet({ ...server, SNICallback }, { ca }));

  for (const [host, pattern] of [
    ['a.b.c', '*.b.c'],
    ['x.a.b.c', '*.b.c'],
    ['b.c', '*.c'],
    ['A.b.', 'a.B'],
  ]) {
    console.log(
      host,
      tls.checkServerIdentity(host, { subject: {}, subjectaltname: `DNS:${pattern}` })?.reason,
    );
  }
}

async function upgrades() {
  const server = net.createServer((raw) => {
    raw.once('data', () => {
      raw.write('go ahead');
      const secure = new tls.TLSSocket(raw, { isServer: true, ...identity('server') });
      secure.pipe(secure);
    });
  });
  const port = await listen(server);
  const disguise = (raw) => Duplex.from({ readable: raw.pipe(new PassThrough()), writable: raw });
  for (const wrap of [(raw) => raw, disguise]) {
    const raw = net.connect(port, HOST);
    raw.write('STARTTLS');
    await once(raw, 'data');
    const socket = tls.connect({ socket: wrap(raw), ca, servername: 'localhost' });
    socket.write('early');
    await once(socket, 'secureConnect');
    const { subject, subjectaltname, fingerprint256, valid_to, serialNumber } =
      socket.getPeerCertificate();
    console.log(
      socket.getProtocol(),
      subject,
      subjectaltname,
      fingerprint256,
      valid_to,
      serialNumber,
    );
    console.log(await text(socket.end(' and late')));
  }
  server.close();
}

async function overHttp() {
  const server = https.createServer(identity('server'), (request, response) =>
    request.pipe(response),
  );
  const url = `https://${HOST}:${await listen(server)}/`;
  const post = async (options, body = '') => {
    const request = https.request(url, { method: 'POST', ...options }).end(body);
    const { length } = await text((await once(request, 'response'))[0]);
    await new Promise(setImmediate);
    return [length, request.reusedSocket];
  };
  await attempt('first', () => post({ ca }, 'x'.repeat(3 << 20)));
  await attempt('second', () => post({ ca }));
  await attempt('unchecked', () => post({ rejectUnauthorized: false }));
  await attempt('not from the pool', () => post({}));
  server.close();
}

verification().then(upgrades).then(overHttp);
