// The limits of `eddy jobs` in docs/limits.md.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRefused, capped } from './capped.mjs';

const zeros = (count) => `printf %0${count}d 0`;

test('input that never ends a line is refused', () =>
  assertRefused("yes | tr -d '\\n' | eddy jobs add", 2, /item 1 .* limit of 1048576 bytes/));

test('names and ids have up to 255 bytes', async () => {
  const add = (size) => `${zeros(size)} | eddy jobs add --unique`;
  assert.equal((await capped(`${add(255)} --queue $(${zeros(255)})`)).status, 0);
  await assertRefused(add(256), 2, /limit of 255 bytes for --unique/);
  await assertRefused(`${add(1)} --queue $(${zeros(256)})`, 2, /name has 1 to 255 bytes/);
});

test('an item that is too long for an argument fails its job, and says what to use', () =>
  assertRefused(`${zeros(2 ** 20)} | eddy jobs run -- echo`, 1, /too long.*--workers/));

test('an option past its range is refused with the range', async () => {
  for (const [option, range] of [
    ['-j 1000001', /1 to 1000000/],
    ['--workers 10001', /1 to 10000/],
    ['--retries 1000000001', /0 to 1000000000/],
    ['--rate 1000000001', /up to 1000000000/],
    ['--max-output 257M', /up to 256M/],
    ['--timeout 3651d', /up to 3650d/],
  ])
    await assertRefused(`eddy jobs run ${option} -- true`, 2, range);
});

test('a vast log takes little memory', async () => {
  const work = "eddy jobs run -- sh -c 'head -c 500M /dev/zero >&2' 2>/dev/null";
  const { stdout } = await capped(`echo a | ${work}; eddy jobs results --json`);
  assert.equal(JSON.parse(stdout).log_dropped, 500 * 2 ** 20 - 64 * 1024);
});

// A ring's buffers count as memory, so somewhere in this range only the lease's thread lacks it.
test('a run that is short of memory ends, and says why', async () => {
  for (const mebibytes of [90, 120, 150]) {
    const { status, stderr } = await capped('echo 0.1 | eddy jobs run -- sleep', { mebibytes });
    assert.ok(status === 0 || ([1, 2].includes(status) && /memory|resource/i.test(stderr)), stderr);
  }
});

const answering = (output, message, mebibytes) =>
  assertRefused('echo a | eddy jobs run --workers 1 -- sh worker', 2, message, {
    files: { worker: `read -r job; printf '{"id":1,"output":'; ${output}; echo '}'; cat` },
    mebibytes,
  });

test('an answer that never ends is refused', () =>
  answering('cat /dev/zero', /a line of more than 536870912 bytes/, 2000));

test('an answer that is nested too deeply is refused', () =>
  answering("yes [ | head -n 2048 | tr -d '\\n'", /depth/));

test('an answer with too many values is refused before they take memory', () =>
  answering("printf [; yes {}, | head -n 9000000 | tr -d '\\n'", /more than 8388608 values/));

test('commas in a string are no values', async () => {
  const worker = `read -r job; printf '{"id":1,"output":"\\\\"'; head -c 9000000 /dev/zero | tr '\\0' ,; echo '"}'`;
  const line = 'echo a | eddy jobs run --workers 1 -- sh worker | wc -c';
  assert.equal((await capped(line, { files: { worker } })).stdout, '9000001\n');
});
