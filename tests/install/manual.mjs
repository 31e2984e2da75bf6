// Uses the man pages, completions and types that are installed under EDDY_PREFIX, in the real tools.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { temporaryFolder } from '../js/harness.mjs';

const prefix = process.env.EDDY_PREFIX;
const share = path.join(prefix, 'share');
const cwd = temporaryFolder({ 'list.txt': '' });
const env = { PATH: `${prefix}/bin:${process.env.PATH}`, HOME: temporaryFolder(), MANWIDTH: '200' };

function output(command, ...args) {
  const options = { cwd, env, encoding: 'utf8', timeout: 120_000 };
  const { status, stdout, stderr } = spawnSync(command, args, options);
  assert.deepEqual({ status, stderr }, { status: 0, stderr: '' }, stdout);
  return stdout;
}

// man finds the pages from the command's place on the PATH.
const man = (...args) => output('man', '--warnings', ...args);
const flagsIn = (text) => [...new Set(text.match(/(?<=^ +(?:-\w, )?)--[a-z-]+/gm))].sort();
const helpOf = (line) => output('eddy', ...line.split(' ').slice(1), '--help');
const subcommands = helpOf('eddy jobs').match(/(?<=^ {2})[a-z]+(?= {2})/gm);
const lines = ['eddy', 'eddy run', 'eddy jobs', ...subcommands.map((name) => `eddy jobs ${name}`)];

test('each command has a man page with its options and examples', () => {
  for (const line of lines) {
    const page = man('1', line.replaceAll(' ', '-'));
    assert.deepEqual(flagsIn(page), flagsIn(helpOf(line)));
    assert.ok(page.split('\nEXAMPLES\n')[1].includes(line), page);
  }
});

test('each exported function has a man page that declares it', () => {
  const manual = path.join(share, 'man');
  const read = (file) => fs.readFileSync(path.join(manual, file), 'utf8');
  const list = 'nm -D --defined-only --just-symbols $(find "$0" -name "libeddy*.so" ! -name "*-cli-*")';
  for (const name of output('sh', '-c', list, prefix).match(/^eddy_\w+/gm)) {
    const page = read(read(`man3/${name}.3`).replace('.so ', '').trim());
    assert.match(page, new RegExp(`\\b${name}[(; ]`));
  }
  assert.match(man('eddy_read'), /ssize_t eddy_read\(eddy_stream \*stream/);
  output('sh', '-c', 'groff -man -ww -z -Tutf8 "$0"/man3/*.h.3', manual);
});

const BASH = `. "$0/bash-completion/completions/eddy"
for line; do
  read -ra COMP_WORDS <<<"$line"; [[ $line != *' ' ]] || COMP_WORDS+=('')
  COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
  _eddy eddy "\${COMP_WORDS[-1]}" "\${COMP_WORDS[-2]}"; echo "\${COMPREPLY[@]}"
done`;

const FISH = `source $argv[1]/fish/vendor_completions.d/eddy.fish
for line in $argv[2..]; echo (complete -C $line | string split -f1 \\t); end`;

// zsh completes only in its line editor, so this types into one, and notes what it is offered.
const ZSH = `zmodload zsh/zpty
zpty editor zsh -f -i
zpty -w editor "fpath=($0/zsh/site-functions \\$fpath); autoload compinit; compinit -D -u"
zpty -w editor 'compadd() { local -a hits; (($@[(I)-[OAD]])) || builtin compadd -O hits "$@"; offers+=($hits); builtin compadd "$@" }'
zpty -w editor 'note() { offers=(); _main_complete; compstate[list]= compstate[insert]=; print -r -- $offers >>~/offers; print DONE$((6*7)) }'
zpty -w editor 'zle -C note complete-word note; bindkey -e; bindkey ^T note'
for line; do zpty -nw editor "$line"$'\\C-t\\C-a\\C-k'; zpty -r editor seen '*DONE42*'; done
zpty -d editor; cat ~/offers`;

const shells = {
  bash: (typed) => output('bash', '-c', BASH, share, ...typed),
  fish: (typed) => output('fish', '--no-config', '-c', FISH, share, ...typed),
  zsh: (typed) => output('zsh', '-f', '-c', ZSH, share, ...typed),
};

for (const [shell, complete] of Object.entries(shells)) {
  test(`${shell} completes commands, options, values and files`, () => {
    const wanted = {
      'eddy j': ['jobs'],
      'eddy jobs ': subcommands.toSorted(),
      'eddy run --profile n': ['node', 'node10'],
      'eddy jobs run -j 4 li': ['list.txt'],
      'eddy jobs status --store li': ['list.txt'],
    };
    for (const line of lines.filter((each) => each !== 'eddy jobs'))
      wanted[`${line} --`] = flagsIn(helpOf(line));
    const answers = complete(Object.keys(wanted)).split('\n');
    const offered = Object.keys(wanted).map((line, i) => [line, [...new Set(answers[i].split(' '))].sort()]);
    assert.deepEqual(Object.fromEntries(offered), wanted);
  });
}

test('TypeScript checks a script against the declarations', () => {
  const script = `import { Queue } from 'eddy:queue';
    const sizes = new Queue((key) => key.length);
    // @ts-expect-error
    const size: string = await sizes.add('key');`;
  fs.writeFileSync(path.join(cwd, 'app.mts'), script);
  const tsc = path.join(import.meta.dirname, '../../node_modules/.bin/tsc');
  output(tsc, '--noEmit', '--strict', '--module', 'nodenext', '--lib', 'es2023', `${share}/eddy/eddy.d.ts`, 'app.mts');
});
