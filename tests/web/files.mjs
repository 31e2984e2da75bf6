// Starts files_program.c on a folder of its own, and asks it with curl.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { after } from 'node:test';
import { promisify } from 'node:util';

export const top = mkdtempSync(join(tmpdir(), 'eddy-files-'));
export const folder = join(top, 'current');
mkdirSync(join(top, 'site'));
symlinkSync('site', folder);

export const server = spawn(`${process.env.EDDY_BUILD}/tests/web-files-program`, [folder]);
export const log = { text: '' };
server.stderr.on('data', (text) => (log.text += text));
after(() => {
  server.kill('SIGKILL');
  rmSync(top, { recursive: true });
});
const [addresses] = await once(createInterface(server.stdout), 'line');
const [first, second, third] = addresses.split(' ');
export const [plain, routed, secure] = [`http://${first}`, `http://${second}`, `https://${third}`];

export function put(name, contents) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, contents);
  return path;
}

/** Sends the target as it is. The body is in Latin-1, so a character is a byte. */
export async function curl(origin, target, headers = [], options = []) {
  const args = ['-qsSik', '--noproxy', '*', '--request-target', target, ...options, origin];
  const { stdout } = await promisify(execFile)('curl', [...args, ...headers.flatMap((each) => ['-H', each])], {
    encoding: 'latin1',
    maxBuffer: 1 << 26,
  });
  const end = stdout.indexOf('\r\n\r\n');
  const [start, ...lines] = stdout.slice(0, end).split('\r\n');
  const fields = new Headers(lines.map((line) => line.split(/: (.*)/, 2)));
  return { status: Number(start.split(' ')[1]), ...Object.fromEntries(fields), body: stdout.slice(end + 4) };
}
