// The methods of outgoing messages, each seen as the bytes that it sends.
const { once } = require('node:events');
const http = require('node:http');
const net = require('node:net');
const { PassThrough } = require('node:stream');
const { text } = require('node:stream/consumers');
const show = require('../support/show');
const { HOST, converse, listen } = require('./support/servers');

require('node:events').captureRejections = true;
let respond, port;
const server = http.createServer((request, response) => respond(response, request));
const printCode = (error) => console.log('told', error?.code);

function answer(handler) {
  respond = handler;
  return converse(port, 'GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n');
}

const get = (options) => http.get({ host: HOST, port, agent: false, ...options });

show(
  async () => void (port = await listen(server)),
  () =>
    answer((response) => {
      response.setHeaders(new Map(Object.entries({ 'X-One': '1', 'X-Two': ['a', 'b'] })));
      response.setHeaders(new Headers([['set-cookie', 'c=1']]));
      response.removeHeader('X-ONE');
      console.log(response.getHeaderNames(), response.getRawHeaderNames(), response.getHeaders());
      console.log(response.hasHeader('x-two'), response.headersSent, response.writableEnded);
      response.end('body');
      console.log(response.headersSent, response.writableEnded, response.writableObjectMode);
    }),
  () =>
    answer((response) => {
      for (const name of ['Date', 'Connection', 'Content-Length', 'Transfer-Encoding'])
        response.removeHeader(name);
      response.end('until the close');
    }),
  () => answer((response) => response.writeHead(204, { 'Transfer-Encoding': 'chunked' }).end()),
  () =>
    answer((response) => {
      response.writeProcessing();
      response.writeEarlyHints({ link: [] });
      response.writeEarlyHints({ link: ['</a.css>; rel=preload', '</b.js>'], 'x-more': 'm' });
      response.end();
    }),
  () =>
    answer((response) => {
      response.on('error', printCode).end('once');
      response.write('twice', printCode);
    }),
  () =>
    answer(async (response) => {
      response.strictContentLength = true;
      response.setHeader('Content-Length', 3);
      await show(
        () => response.setHeaders({}),
        () => response.writeEarlyHints({ link: 'no brackets' }),
        () => response.write('a'),
        () => response.write('bcd'),
        () => response.assignSocket(response.connection),
      );
      await once(response.end('bc'), 'finish');
      response.end(printCode);
    }),
  () =>
    answer(async (response) => {
      response.setHeader('X-Lost', 'yes');
      throw new Error('rejected');
    }),
  () => answer((response) => response.setTimeout(20, () => response.end('timed out'))),
  () => {
    const [response, socket] = [new http.ServerResponse({ method: 'GET' }), new PassThrough()];
    response.sendDate = false;
    response.assignSocket(socket);
    response.end('to any stream', () => (response.detachSocket(socket), socket.end()));
    return text(socket);
  },
  () => void new http.OutgoingMessage().on('error', printCode).pipe(),
  () => http.createServer({ headersTimeout: 2, requestTimeout: 1 }),

  () => get({ agent: 7 }),
  () => get({ hostname: 7 }),
  async () => {
    respond = (response, { headers }) => response.end(headers.cookie);
    const createConnection = () => net.connect(port, HOST);
    const request = get({ agent: undefined, createConnection, headers: { cookie: ['a', 'b'] } });
    request.setNoDelay();
    request.setSocketKeepAlive(true, 1000);
    return text((await once(request, 'response'))[0]);
  },
  () => {
    const createConnection = (options, done) => done(new RangeError());
    return once(get({ agent: undefined, createConnection }), 'response');
  },
  async () => {
    respond = () => {};
    const request = get().setTimeout(1, () => request.abort());
    await once(request, 'abort');
    await once(request, 'close');
  },
  () => once(get().destroy(), 'close'),
  () => void server.close().closeAllConnections(),
);
