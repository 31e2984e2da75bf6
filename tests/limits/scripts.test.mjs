// The limits of scripts in docs/limits.md.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { capped } from './capped.mjs';

const PRELUDE = `
  const times = (count, make) => Array.from({ length: count }, make);
  const deep = times(1e5).reduce((inner) => [inner], []);
  const nested = (open, close) => open.repeat(1e5) + close.repeat(1e5);
  const load = (files, name) => {
    for (const each in files) require('fs').writeFileSync(each, files[each]);
    return require(name);
  };
  const listen = async (server) => {
    await require('events').once(server.listen(0, '127.0.0.1').unref(), 'listening');
    return server.address().port;
  };
  /** Sends the start, and then the rest over and over. */
  const flood = (socket, start, rest) => {
    const more = () => socket.write(rest.repeat(1000), (error) => error || setImmediate(more));
    socket.on('error', () => {}).unref().write(start, more);
    return socket;
  };
  const floodingServer = async (start, rest) => 'http://127.0.0.1:' +
    await listen(require('net').createServer((socket) => flood(socket, start, rest)));`;

/** Runs each case in one process, and matches what it gives or throws. */
async function assertOutcomes(cases) {
  const steps = cases.map(
    ([code]) => `await (async () => ${code})().then(show, (e) => show(e.cause ?? e));`,
  );
  const script = `${PRELUDE}
    const show = (value) => console.log(JSON.stringify(\`\${value?.code ?? ''} \${value}\`.slice(0, 200)));
    (async () => { ${steps.join('\n')} process.exit(); })();`;
  const { stdout, stderr, status } = await capped('eddy app.js', { files: { 'app.js': script, 'lib/b.js': '' } });
  const outcomes = stdout.split('\n').slice(0, -1).map(JSON.parse);
  cases.forEach(([code, expected], i) => assert.match(outcomes[i] ?? `${code} ${stderr}`, expected));
  assert.equal(status, 0, stderr);
}

test('nesting past the stack throws', () =>
  assertOutcomes(
    [
      "load({ 'a.js': nested('(', ')') }, './a.js')",
      "load({ 'a.mjs': nested('{', '}') }, './a.mjs')",
      `load({ 'lib/package.json': \`{"imports": {"#a": \${nested('[', ']')}}}\`, 'lib/b.js': 'require("#a")' }, './lib/b.js')`,
      "JSON.parse(nested('['.repeat(10), ']'.repeat(10))).length",
      "new RegExp(nested('(?:', ')'))",
      'structuredClone(deep)',
      "new (require('worker_threads').MessageChannel)().port1.postMessage(deep)",
      "require('assert').deepStrictEqual(deep, deep[0])",
    ].map((code) => [code, /^ RangeError: Maximum call stack size exceeded/]),
  ));

test('a value past its size throws', () =>
  assertOutcomes([
    ['Buffer.alloc(2 ** 31)', /^ERR_OUT_OF_RANGE/],
    ["'x'.repeat(2 ** 30)", /^ RangeError: invalid string length/i],
    ["Buffer.alloc(2 ** 28).toString('hex')", /^ERR_STRING_TOO_LONG/],
    ['1n << (1n << 20n)', /^ RangeError: BigInt is too large/],
    ['Math.max(...times(65535))', /^ RangeError: too many arguments/],
    ["new RegExp('()'.repeat(255))", /^ SyntaxError: too many captures/],
    ["new URL('http://' + 'é'.repeat(1000)).host", /^ xn--/],
    ["new URL('http://' + 'é'.repeat(1001))", /^ERR_INVALID_URL/],
    ["new URL('http://' + 'é.'.repeat(2048)).host", /^ xn--/],
    ["new URL('http://' + 'é.'.repeat(2049))", /^ERR_INVALID_URL/],
  ]));

test('endless heads are refused', () =>
  assertOutcomes([
    [
      `{
        const server = require('http').createServer();
        flood(require('net').connect(await listen(server), '127.0.0.1'), 'GET / HTTP/1.1\\r\\n', 'A: b\\r\\n').ref();
        throw (await require('events').once(server, 'clientError'))[0];
      }`,
      /^HPE_HEADER_OVERFLOW/,
    ],
    [
      `require('events').once(require('http').get(await floodingServer('HTTP/1.1 200 OK\\r\\n', 'A: b\\r\\n')), 'response')`,
      /^HPE_HEADER_OVERFLOW/,
    ],
    [`fetch(await floodingServer('', 'HTTP/1.1 103 Hints\\r\\n\\r\\n'))`, /too many headers/],
  ]));

test('time does not grow with the square of the input', () =>
  assertOutcomes([
    ["require('util').stripVTControlCharacters('\\x1b' + ';'.repeat(1e5)).length", /^ 100001$/],
    [
      `{
        const controller = new AbortController();
        require('events').setMaxListeners(0, controller.signal);
        let calls = 0;
        times(4e4, () => controller.signal.addEventListener('abort', () => calls++));
        controller.abort();
        return calls;
      }`,
      /^ 40000$/,
    ],
    [
      `{
        const transfer = times(1e5, () => new ArrayBuffer(1));
        return structuredClone(transfer, { transfer }).length;
      }`,
      /^ 100000$/,
    ],
  ]));
