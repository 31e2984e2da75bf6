// Follows each page of the manual as a reader would: in an empty folder, with eddy installed.
// docs/contributing.md says how each kind of block is treated.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { freePort } from '../examples/server.mjs';
import { temporaryFolder } from '../js/harness.mjs';
import { pages, read, root } from './pages.mjs';

const prefix = temporaryFolder();
execFileSync('cmake', ['--install', process.env.EDDY_BUILD ?? 'build', '--prefix', prefix]);
const pkgconfig = fs.readdirSync(prefix, { recursive: true }).find((name) => name.endsWith('/pkgconfig'));
const env = {
  ...process.env,
  PATH: `${prefix}/bin:${process.env.PATH}`,
  PKG_CONFIG_PATH: path.join(prefix, pkgconfig),
  CMAKE_PREFIX_PATH: prefix,
  DEBUGINFOD_URLS: '',
  no_proxy: '*',
  EDDY_STORE: undefined,
  XDG_STATE_HOME: path.join(prefix, 'state'),
  NODE_EXTRA_CA_CERTS: undefined,
  MAKEFLAGS: undefined,
};

const RUNNERS = {
  c: ['sample.c', 'cc sample.c $(pkg-config --cflags --libs eddy) && ./a.out'],
  js: ['sample.js', 'eddy run sample.js'],
};

const PRELUDE = `cc() { command cc -Wall -Wextra -Werror -Wno-unused-parameter "$@"; }
listeners() { grep -cE ":($ports) 0+:0000 0A" /proc/net/tcp; }
until_it_listens() { while (($(listeners) <= before)) && kill -0 $! 2>/dev/null; do sleep 0.01; done; }
`;

const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const isInProject = (file) => file.includes('/') && fs.existsSync(path.join(root, file));

/** The build's own commands are what runs this test, so here they only have to exist. */
function checkProjectCommand(line, place) {
  const words = line.replace(/#.*/, '').trim().split(/ +/);
  const [program, target] = words.filter((word) => word !== 'sudo' && !word.includes('='));
  const found =
    words.some((word) => isInProject(word) || /^build(\W|$)/.test(word)) ||
    (program === 'make' && (!target || read('Makefile').includes(`\n${target}:`)));
  assert.ok(found, `${place}: to have "${line}" run, put it after "$ " in a console block`);
}

/** Returns the commands that a block stands for, each with the output that it must give. */
function stepsOf({ language, label, code, place }, index, blocks) {
  const save = (name, how) => ({ place, command: `printf %s ${quote(code)} ${how} ${name}`, shown: '' });
  if (language === 'text') return [];
  if (language === 'sh') {
    for (const line of code.trim().split('\n')) checkProjectCommand(line, place);
    return [];
  }
  if (language === 'console') {
    return code.split(/^\$ /m).slice(1).map((step) => {
      const [, command, shown] = /^((?:.*\\\n)*.*)\n([^]*)/.exec(step);
      return { place, command, shown, varies: label === 'varies' };
    });
  }
  if (label && isInProject(label)) {
    for (const paragraph of code.split('\n\n'))
      assert.ok(read(label).includes(paragraph), `${place}: ${label} lacks:\n${paragraph}`);
    return [];
  }
  if (label) {
    const used = blocks.slice(index).some((each) => each.language === 'console' && each.code.includes(label));
    assert.ok(used, `${place}: no later command uses ${label}`);
    return [save(label, '>>')];
  }
  assert.ok(RUNNERS[language], `${place}: cannot run a block of "${language}"`);
  const [name, command] = RUNNERS[language];
  const next = blocks[index + 1];
  return [save(name, '>'), { place, command, shown: next?.label === 'output' ? next.code : '' }];
}

function patternOf({ shown, varies }) {
  const source = shown.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replace(/(\\\.){3}/g, '.*');
  if (!varies) return new RegExp(`^${source}$`);
  const unit = '(?: (?:ns|us|ms|s|min)\\b)?';
  const figure = new RegExp(`(?<![:\\w]|status )\\d+(\\\\\\.\\d+)?${unit}`, 'g');
  const lines = source.replace(figure, `[\\d.]+${unit}`).split(/(?<=\n)/);
  return new RegExp(lines.map((line) => `^${line}`).join('[^]*'), 'm');
}

async function follow(t, page, cwd = temporaryFolder()) {
  const steps = page.blocks.flatMap(stepsOf);
  const commands = steps.map(({ command }) => command).join('\n');
  assert.doesNotMatch(commands, /:\/\/(?!127\.0\.0\.1\b|localhost\b)/, 'samples stay on loopback');
  const ports = [];
  for (const port of new Set(commands.match(/(?<=(127\.0\.0\.1|localhost):)\d{4}\b/g)))
    ports.push([port, String(await freePort())]);
  const replace = (text, from, to) =>
    ports.reduce((all, pair) => all.replace(new RegExp(`\\b${pair[from]}\\b`, 'g'), pair[to]), text);

  const notes = temporaryFolder();
  const script = steps.map(({ command }, i) => {
    const stop = `{ echo "failed with $?" >>${notes}/${i}; exit; }`;
    const run = `{ ${replace(command, 0, 1)}\n} >${notes}/${i} 2>&1 || ${stop}`;
    return command.endsWith('&') ? `before=$(listeners)\n${run}\nuntil_it_listens` : run;
  });
  const inHex = ports.map(([, port]) => Number(port).toString(16).toUpperCase().padStart(4, '0'));
  const shell = spawn('bash', ['-c', `ports='${inHex.join('|')}'\n${PRELUDE}${script.join('\n')}`], {
    cwd,
    env,
    detached: true,
    stdio: ['ignore', 'ignore', 'inherit'],
    timeout: 240_000,
  });
  t.after(() => {
    try {
      process.kill(-shell.pid, 'SIGKILL');
    } catch {}
  });
  await once(shell, 'exit');

  const faults = steps.flatMap((step, i) => {
    if (!fs.existsSync(`${notes}/${i}`)) return [`${step.place}: not reached`];
    const printed = fs.readFileSync(`${notes}/${i}`, 'utf8');
    const output = replace(printed, 1, 0).replaceAll(cwd, '/srv').replaceAll('\r', '');
    return patternOf(step).test(output) ? [] : [`${step.place}: $ ${step.command}\n${output}`];
  });
  assert.ok(faults.length === 0, faults.join('\n'));
}

describe('the samples', { concurrency: 3 }, () => {
  // The reference's code is the headers', and the benchmark's page shows parts of its rows.
  for (const page of pages.filter(({ file }) => !/^(docs\/reference|bench)\//.test(file)))
    if (page.blocks.length > 0) test(page.file, (t) => follow(t, page));

  test('README.md, twice in one folder', async (t) => {
    const [page, cwd] = [pages.find(({ file }) => file === 'README.md'), temporaryFolder()];
    await follow(t, page, cwd);
    fs.rmSync(`${cwd}/echo.c`); // a block is saved by appending it
    await follow(t, page, cwd);
  });
});
