// Prints its port, and sends each client BYTES. Usage: send-node.mjs PEM_FILE BYTES
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import tls from 'node:tls';

const pem = readFileSync(process.argv[2]);
const block = Buffer.alloc(1_000_000, 'x');

const server = tls.createServer({ cert: pem, key: pem }, async (peer) => {
  for (let sent = 0; sent < Number(process.argv[3]); sent += block.length)
    if (!peer.write(block)) await once(peer, 'drain');
  peer.end();
});
await once(server.listen(0, '127.0.0.1'), 'listening');
console.log(String(/** @type {import('node:net').AddressInfo} */ (server.address()).port));
