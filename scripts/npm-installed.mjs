// Exits with 0 if the folder's node_modules holds what its lockfile pins. `npm ls` would tell too,
// but costs every `make run` a second.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const folder = process.argv[2];

/** @param {string} file */
const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

const { packages } = readJson(join(folder, 'package-lock.json'));
for (const [path, { version, optional }] of Object.entries(packages)) {
  if (path === '' || optional) continue;
  const manifest = join(folder, path, 'package.json');
  if (!existsSync(manifest) || readJson(manifest).version !== version) process.exit(1);
}
