const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');

exports.HOST = '127.0.0.1';

/** Starts a server on loopback, and gives its port. */
exports.listen = async (server) => {
  await once(server.listen(0, exports.HOST), 'listening');
  return server.address().port;
};

/** Sends raw text, and gives all that comes back until the server closes, without dates. */
exports.converse = async (port, text) => {
  const socket = net.connect(port, exports.HOST).setEncoding('latin1');
  socket.write(text, 'latin1');
  let answer = '';
  for await (const chunk of socket) answer += chunk;
  return answer.replace(/Date: .*\r\n/g, '');
};

exports.pem = (name) => fs.readFileSync(path.join(process.env.CERTIFICATES, name));

/** Prints the code of what `action` throws or rejects with. */
exports.attempt = async (label, action) => {
  try {
    console.log(label, 'gave', await action());
  } catch (error) {
    console.log(label, error.name, error.code);
  }
};
