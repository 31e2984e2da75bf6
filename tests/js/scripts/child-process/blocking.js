const { execFileSync, execSync, spawnSync } = require('node:child_process');

const show = ({ status, signal, output, error }) =>
  console.log(status, signal, output, error?.message);

show(spawnSync('cat', { input: 'héllo', encoding: 'utf8' }));
show(spawnSync('echo a; echo b >&2; exit 4', { shell: true }));
show(spawnSync('pwd', { cwd: '/', stdio: ['ignore', 'pipe', 'ignore'] }));
show(spawnSync('no-such-program'));
show(spawnSync('sleep', ['100'], { timeout: 10, killSignal: 'SIGHUP' }));
console.log(spawnSync('yes', { maxBuffer: 100 }).error.code);
console.log(spawnSync('echo', ['past the limit'], { maxBuffer: 1 }).stdout.toString());
console.log(execFileSync('cat', { input: Buffer.alloc(500_000) }).length);
execSync('echo inherited', { stdio: 'inherit' });
try {
  execSync('echo why >&2; exit 2', { stdio: 'pipe' });
} catch (error) {
  console.log(error.message, error.status);
}
