import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compareScripts, eddy, run } from './harness.mjs';

compareScripts('core');

test('vm contexts are collected', async () => {
  const code = `const heap = () => (gc(), process.memoryUsage().heapUsed);
    const use = () => require('vm').runInNewContext('var self = this; function f() {}');
    use();
    const before = heap();
    for (let i = 0; i < 100; i++) use();
    console.log((heap() - before) / 100);`;
  const { stdout } = await run(eddy, ['--expose-gc', '-e', code]);
  assert.ok(parseFloat(stdout) < 2000, `each kept ${stdout} bytes`);
});

test('a long chain of ports in unread messages is freed on a small stack', async () => {
  const code = `let port = new MessageChannel().port1;
    for (let i = 0; i < 8000; i++) {
      const { port1, port2 } = new MessageChannel();
      port1.postMessage(0, [port]);
      port1.close();
      port = port2;
    }
    port.on('close', () => console.log('closed')).close();`;
  const limited = ['-c', 'ulimit -s 384; exec "$0" -e "$1"', eddy, code];
  const { stdout, status } = await run('sh', limited);
  assert.deepEqual({ stdout, status }, { stdout: 'closed\n', status: 0 });
});
