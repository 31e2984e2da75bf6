// How fetch() resolves a Location, and what it sends there.
const http = require('node:http');
const { HOST, listen } = require('./support/servers');

async function main() {
  let location;
  const server = http.createServer((request, response) => {
    if (location === undefined) response.end(`${request.url} ${request.headers.authorization}`);
    else response.writeHead(302, { location }).end();
    location = undefined;
  });
  const host = `${HOST}:${await listen(server)}`;
  const utf8 = (text) => Buffer.from(text).toString('latin1');
  for (const each of [
    '',
    '?x',
    '#y',
    'c',
    '../../../c/./d/..',
    '%2e%2E/c',
    '\\c\\d?e\\f',
    `//${host}`,
    `\\\\${host}\\c`,
    `///${host}/c`,
    `HTTP://${host}/c#d`,
    'http:c',
    'http:/c',
    `/a b/"<>\`{}|^[]'?a b"<>\`{}|^[]'`,
    '/a\tb',
    '/%zz%2f%41?%',
    '/a//b;c=d?e=+&f==',
    utf8('/é?é'),
    `http://user:secret@${host}/c`,
    `http://user@${host}/c`,
    `http://@${host}/c`,
    `http://0x7f.1:${server.address().port}/c`,
    `ws://${host}/`,
    'data:,text',
    'http://',
    'http://[',
    `http://${HOST}:99999/`,
  ]) {
    location = each;
    const outcome = await fetch(`http://${host}/a/b?q`).then(
      async (response) => `${response.url} ${await response.text()}`,
      (error) => error.message,
    );
    console.log(`${each} -> ${outcome}`.replaceAll(server.address().port, 'PORT'));
  }
  server.close().closeAllConnections();
}

main();
