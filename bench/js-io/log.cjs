// Prints the nanoseconds for each line that a copy of this script logs into a pipe.
const count = Number(process.argv[2]);

if (process.argv[3] === 'log') {
  for (let i = 0; i < count; i++) console.log(`GET /items/${i} 200`);
} else {
  const { execFileSync } = require('node:child_process');
  const command = ['-c', '"$0" "$1" "$2" log | wc -l', process.execPath, __filename, `${count}`];
  const start = performance.now();
  const lines = Number(execFileSync('sh', command));
  const elapsed = performance.now() - start;
  if (lines !== count) throw new Error(`${lines} lines arrived`);
  console.log((elapsed * 1e6) / count);
}
