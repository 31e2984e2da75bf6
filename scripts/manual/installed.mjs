// installed.mjs EDDY VERSION FOLDER: writes the man pages and completion scripts into FOLDER.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { bash, fish, zsh } from './completion.mjs';
import { readHeaders } from './headers.mjs';
import { readCommands } from './help.mjs';
import { commandPage, headerPages } from './man.mjs';

const [program, version, folder] = process.argv.slice(2);
const commands = readCommands(program);
const headers = readHeaders();
const pages = [
  ...commands.map((command) => commandPage(command, version)),
  ...headers.flatMap((header) => headerPages(header, headers, version)),
];
const files = [
  ...pages.map(([name, text]) => [`man/${name}`, text]),
  ['completion/zsh/site-functions/_eddy', zsh(commands)],
  // Under /usr, Debian's zsh looks only here.
  ['completion/zsh/vendor-completions/_eddy', zsh(commands)],
  ['completion/fish/vendor_completions.d/eddy.fish', fish(commands)],
  ['completion/bash-completion/completions/eddy', bash(commands)],
];

rmSync(folder, { recursive: true, force: true });
for (const [name, text] of files) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
}
