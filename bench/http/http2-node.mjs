import http2 from 'node:http2';

http2
  .createServer()
  .on('stream', (stream) => {
    stream.respond({ ':status': 200, 'content-type': 'text/plain; charset=utf-8' });
    stream.end('Hello, World!');
  })
  .listen(Number(process.argv[2]), '127.0.0.1');
