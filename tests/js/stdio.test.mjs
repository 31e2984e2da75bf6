// The standard streams on files, pipes and terminals.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { compareShell, eddy, shell } from './harness.mjs';

test('standard input may be a pipe, a file or nothing', async () => {
  const count =
    'let n = 0; process.stdin.on("data", (d) => (n += d.length)).on("end", () => console.log(`${n}`))';
  const command = 'seq 100000 | tee file | js; js <file; js </dev/null';
  assert.equal(await compareShell(command, count), '588895\n588895\n0\n');
});

test('pausing standard input lets the script end, and resuming loses nothing', async () => {
  const code = `process.stdin.once("data", () => {
    process.stdin.pause();
    setImmediate(() => {
      process.stdin.once("data", (more) => (console.log(\`\${more}\`), process.stdin.pause())).resume();
      require("fs").writeFileSync("fifo", "second");
    });
  })`;
  const { stdout, status } = await shell(
    eddy,
    'mkfifo fifo; exec 3<>fifo; echo first >&3; js <&3',
    code,
  );
  assert.deepEqual([stdout, status], ['second\n', 0]);
});

test('output is whole after process.exit(), even to a slow reader', async () => {
  const code =
    'process.stdout.write("x".repeat(3e6)); process.stdout.write(Buffer.alloc(1e6)); process.exit()';
  const { stdout } = await shell(eddy, 'js | (sleep 0.2; wc -c)', code);
  assert.equal(Number(stdout), 4e6);
});

test('a closed pipe is an EPIPE error event', async () => {
  const code = `process.stdout.on("error", (error) => (console.error(error.message), process.exit()));
    setInterval(() => process.stdout.write("line\\n"), 1)`;
  assert.equal(await compareShell('(js 2>&3 | true) 3>&1', code), 'write EPIPE\n');
});

test('no file takes the place of a closed standard stream', async () => {
  const code = `const fd = fs.openSync("data", "w");
    console.error("warning"); console.log("line"); process.stdout.write("text");
    process.stdin.resume().on("end", () => fs.writeSync(fd, "only this"))`;
  assert.equal(await compareShell('js <&- >&- 2>&-; echo $?; cat data', code), '0\nonly this');
});

test('the descriptor limit is raised', async () => {
  const code = 'for (let i = 0; i < 200; i++) fs.openSync("/dev/null"); console.log("opened")';
  assert.equal(await compareShell('ulimit -Sn 64; js', code), 'opened\n');
});

test('a terminal has a size, and leaves raw mode when the script ends', async () => {
  const code = `const { stdin, stdout } = process;
    stdout.write(JSON.stringify([stdin.isTTY, stdout.isTTY, stdout.getWindowSize(), stdin.setRawMode(true).isRaw]));
    stdout.write(child_process.execSync("stty -a </dev/tty | grep -o -e -icanon"));
    process.exit()`;
  const session = `stty cols 91 rows 17; "$RUNTIME" -e "$CODE"; stty -a | grep -o " icanon"`;
  const output = await compareShell(`script -qc '${session}' /dev/null </dev/null`, code);
  assert.match(output, /\[true,true,\[91,17\],true\]-icanon\s+icanon/);
});

test('a terminal leaves raw mode when a signal or a limit ends the script', async () => {
  const endings = [
    'child_process.exec(`kill ${process.pid}`); setInterval(() => {}, 1000)',
    'process.once("SIGTERM", () => process.kill(process.pid)).stdin.setRawMode(false).setRawMode(true); process.kill(process.pid); setInterval(() => {}, 1000)',
    'process.abort()',
  ];
  const session = `"$RUNTIME" -e "$CODE"; stty -a | grep -o -e "-*icanon"`;
  for (const ending of endings) {
    const code = `process.stdin.setRawMode(true); ${ending}`;
    const { stdout } = await shell(eddy, `script -qc '${session}' /dev/null </dev/null`, code);
    assert.match(stdout, /^icanon/m);
  }
});
