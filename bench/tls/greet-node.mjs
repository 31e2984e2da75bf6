// Prints its port, and greets each client and closes. Usage: greet-node.mjs PEM_FILE
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import tls from 'node:tls';

const pem = readFileSync(process.argv[2]);
const server = tls.createServer({ cert: pem, key: pem, noDelay: true }, (peer) => peer.end('hello'));
await once(server.listen(0, '127.0.0.1'), 'listening');
console.log(String(/** @type {import('node:net').AddressInfo} */ (server.address()).port));
