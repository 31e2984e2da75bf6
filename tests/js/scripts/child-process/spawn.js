const { exec, execFile, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { text } = require('node:stream/consumers');
const { promisify } = require('node:util');

const failure = ({ code, signal, killed, message, stdout }) => ({
  code,
  signal,
  killed,
  message,
  stdout,
});

async function main() {
  const cat = spawn('cat');
  cat.stdin.end('x'.repeat(1 << 20));
  const [echoed, ending] = await Promise.all([text(cat.stdout), once(cat, 'close')]);
  console.log(echoed.length, ending);

  const script = 'echo "$0 $1 $ONLY"; echo extra >&3; exit 3';
  const shell = spawn('/bin/sh', ['-c', script, 'zero', '$(a b)'], {
    env: { ONLY: 1 },
    stdio: ['ignore', fs.openSync('out', 'w'), 'inherit', 'pipe'],
  });
  console.log(
    await Promise.all([text(shell.stdio[3]), once(shell, 'close')]),
    fs.readFileSync('out', 'utf8'),
  );

  const missing = spawn('no-such-program', ['a']);
  console.log({ ...(await once(missing, 'error'))[0] }, missing.pid);

  const sleeper = spawn('sleep', ['100']);
  console.log(sleeper.kill('SIGINT'), await once(sleeper, 'exit'), sleeper.kill());

  console.log(await promisify(exec)('echo out; echo err >&2'));
  console.log(await promisify(exec)('echo why >&2; exit 2').catch(failure));
  console.log(await promisify(execFile)('sleep', ['100'], { timeout: 10 }).catch(failure));
  console.log(await promisify(execFile)('yes', { maxBuffer: 5 }).catch(failure));
  console.log(
    await promisify(execFile)('sleep', ['100'], { signal: AbortSignal.timeout(10) }).catch(failure),
  );

  const first = spawn('echo', ['through']);
  const second = spawn('tr', ['a-z', 'A-Z'], { stdio: ['pipe', 'pipe', 'ignore'] });
  first.stdout.pipe(second.stdin);
  console.log(await text(second.stdout));
}

main();
