const http = require('node:http');
const { text } = require('node:stream/consumers');
const { attempt, converse, listen } = require('./support/servers');

const routes = {
  '/plain': (_, response) => response.end('caf\u00e9'),
  '/unread': (request, response) =>
    request.on('close', () => {}).socket.once('pause', () => response.end()),
  '/late': (_, response) => setTimeout(() => response.end('late'), 20),
  '/empty': (_, response) => response.writeHead(204).end('dropped'),
  '/list': (_, response) =>
    response.writeHead(404, 'Gone \u00e9', ['A', '1', 'A', '2', 'B', 3]).end(),
  '/chunks'(_, response) {
    response.setHeader('Trailer', 'Sum').setHeader('Set-Cookie', ['a=1', 'b=2']);
    response.write('one');
    response.write(Buffer.from('two'));
    response.addTrailers({ Sum: 3 });
    response.end('7468726565', 'hex');
  },
  '/old'(_, response) {
    response.write('a');
    response.end('b');
  },
  async '/echo'(request, response) {
    const body = await text(request).catch((error) => error.code);
    response.end(JSON.stringify([body, request.headers, request.trailers, request.httpVersion]));
  },
  async '/checks'(_, response) {
    await attempt('line break', () => response.setHeader('A', 'x\r\nB: y'));
    await attempt('wide line break', () => response.setHeader('A', 'x\u010d\u010aB: y'));
    await attempt('name', () => response.setHeader('A B', 'x'));
    await attempt('undefined', () => response.setHeader('A', undefined));
    await attempt('status', () => response.writeHead(99));
    await attempt('chunk', () => response.write(7));
    response.end();
    await attempt('too late', () => response.setHeader('A', 'x'));
  },
};

const CLOSE = 'Host: h\r\nConnection: close\r\n';
const get = (path, fields = CLOSE) => `GET ${path} HTTP/1.1\r\n${fields}\r\n`;
const post = (path, fields, body) => `POST ${path} HTTP/1.1\r\n${fields}\r\n${body}`;

async function main() {
  const limits = { headersTimeout: 1500, connectionsCheckingInterval: 50 };
  const server = http.createServer(limits, (request, response) =>
    routes[request.url](request, response),
  );
  for (const event of ['upgrade', 'connect']) {
    server.on(event, (request, socket, head) => socket.end(`${event} ${request.url} ${head}`));
  }
  const port = await listen(server);
  for (const message of [
    ...['/plain', '/empty', '/list', '/chunks', '/checks'].map((path) => get(path)),
    get('/late', 'Host: h\r\n') + get('/plain', 'Host: h\r\n').repeat(40) + get('/empty'),
    `HEAD /plain HTTP/1.1\r\n${CLOSE}\r\n`,
    'GET /old HTTP/1.0\r\n\r\n',
    get('/echo', `${CLOSE}X: 1\r\nx: \u00e9\r\nCookie: a\r\nCookie: b\r\nAge: 1\r\nAge: 2\r\n`),
    post(
      '/echo',
      `${CLOSE}Transfer-Encoding: chunked\r\n`,
      '2\r\nab\r\n1\r\nc\r\n0\r\nT: v\r\n\r\n',
    ),
    post('/echo', `${CLOSE}Content-Length: 2\r\nExpect: 100-continue\r\n`, 'hi'),
    post('/plain', 'Host: h\r\nContent-Length: 300000\r\n', 'x'.repeat(300_000)) + get('/empty'),
    post('/unread', 'Host: h\r\nContent-Length: 900000\r\n', 'x'.repeat(900_000)) + get('/empty'),
    get('/plain', `${CLOSE}Expect: more\r\n`),
    `${get('/ws', 'Host: h\r\nConnection: Upgrade\r\nUpgrade: x\r\n')}rest`,
    'CONNECT h:1 HTTP/1.1\r\nHost: h\r\n\r\nrest',
    get('/plain', ''),
    get('/plain', `${CLOSE}Long: ${'x'.repeat(17_000)}\r\n`),
    post('/echo', `${CLOSE}Content-Length: 1\r\nTransfer-Encoding: chunked\r\n`, '0\r\n\r\n'),
    'GET /plain HTTP/1.1\r\nHost: slow',
  ]) {
    console.log(JSON.stringify(await converse(port, message)));
  }
  console.log(http.STATUS_CODES, http.METHODS.join());
  server.close();
}

main();
