// Takes the path of a Redis server's socket.
import { createClient, RESP_TYPES } from 'redis';

const client = await createClient({ socket: { path: process.argv[2], reconnectStrategy: 1 } })
  .on('error', () => {})
  .connect();
const key = (name) => `${process.pid}:${name}`;

console.log(await client.set(key('text'), 'héllo ☃'), await client.get(key('text')));
await client.hSet(key('hash'), { a: 1, b: 'two' });
console.log(await client.hGetAll(key('hash')));
console.log(await client.multi().incr(key('n')).incrBy(key('n'), 5).exec());
await client.incr(key('text')).catch((error) => console.log(error.message));

const counts = await Promise.all(Array.from({ length: 1000 }, () => client.incr(key('many'))));
console.log(counts.every((count, i) => count === i + 1));

const bytes = Buffer.alloc(1 << 20, Buffer.from([0, 255, 13, 10]));
await client.set(key('bytes'), bytes);
const binary = client.withTypeMapping({ [RESP_TYPES.BLOB_STRING]: Buffer });
console.log(bytes.equals(await binary.get(key('bytes'))));

const other = await client
  .duplicate()
  .on('error', () => {})
  .connect();
const popped = other.blPop(key('list'), 0);
await client.rPush(key('list'), 'item');
console.log((await popped).element);

const reconnected = new Promise((resolve) => other.once('ready', resolve));
await client.clientKill({ filter: 'ID', id: await other.clientId() });
await reconnected;

let hear;
const heard = new Promise((resolve) => (hear = resolve));
await other.subscribe(key('news'), hear);
console.log(await client.publish(key('news'), 'extra'), await heard);
await Promise.all([other.close(), client.close()]);
