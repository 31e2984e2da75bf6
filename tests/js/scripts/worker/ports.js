const { once } = require('node:events');
const { receiveMessageOnPort } = require('node:worker_threads');

async function main() {
  const { port1, port2 } = new MessageChannel();
  const bytes = Uint8Array.of(1, 2, 3);
  port1.postMessage(new Map([['bytes', bytes]]), [bytes.buffer]);
  console.log(bytes.length, receiveMessageOnPort(port2), receiveMessageOnPort(port2));

  const resizable = new ArrayBuffer(2, { maxByteLength: 8 });
  for (const transfer of [[], [resizable]]) {
    port1.postMessage(resizable, transfer);
    const { message } = receiveMessageOnPort(port2);
    console.log(message.byteLength, message.maxByteLength);
  }

  // Messages that wait at a port travel with it.
  const inner = new MessageChannel();
  inner.port1.postMessage('waited');
  port1.postMessage({ port: inner.port2 }, [inner.port2]);
  const [{ port }] = await once(port2, 'message');
  console.log(await once(port, 'message'));

  for (const args of [[() => {}], [port], [null, [port1]], [null, [inner.port2]]]) {
    try {
      port1.postMessage(...args);
    } catch (error) {
      console.log(error.name, error.code);
    }
  }

  // Ticks and microtasks run between messages, and the close comes after them all.
  port2.onmessage = ({ data, type }) => {
    console.log(type, data);
    queueMicrotask(() => console.log('after', data));
  };
  console.log(port2.hasRef(), port1.hasRef());
  for (const n of [1, 2]) port1.postMessage(n);
  port1.close();
  await once(port2, 'close');
  console.log('closed');
}

main();
