// `eddy jobs run` as someone at a terminal sees it, with a file and with a pipe that stays open.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { describe, test } from 'node:test';
import { eddy, Folder, isRunning, lines, until } from './command.mjs';

const CTRL_C = '\x03';
const CTRL_D = '\x04';
const ERASE = '\x1b[K';
const QUESTION = /^Resume it\? .*\[y\/n\] $/;

/** A pseudo-terminal that runs a shell line. The shell outlives Ctrl-C, as one with a prompt does. */
class Terminal {
  written = '';

  constructor(folder, line, columns = 200) {
    const script = `PATH=${path.dirname(eddy)}:$PATH; stty cols ${columns}; trap : INT; ${line}`;
    const env = { ...folder.env, SHELL: '/bin/bash' };
    this.child = spawn('script', ['-qec', `${script}; exit $?`, '/dev/null'], { cwd: folder.path, env });
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.written += text));
    this.closed = once(this.child, 'close').then(([status]) => (this.status = status));
    folder.t.after(() => this.child.kill('SIGKILL'));
  }

  /** The rows as they look now, the last of which has the cursor. */
  get screen() {
    return this.written.split('\n').map((row) => {
      let shown = '';
      for (const stroke of row.split('\r')) {
        const [before, ...after] = stroke.split(ERASE);
        shown = after.length > 0 ? before + after.join('') : before + shown.slice(before.length);
      }
      return shown;
    });
  }

  type(keys) {
    this.child.stdin.write(keys);
  }

  async #until(condition, wanted) {
    const isMet = () => condition() || this.status !== undefined;
    await until(isMet).catch(() => {});
    assert.ok(condition(), `never ${wanted}:\n${this.screen.join('\n')}`);
  }

  showsLast(pattern) {
    return this.#until(() => pattern.test(this.screen.at(-1)), pattern);
  }

  shows(pattern) {
    return this.#until(() => this.screen.some((row) => pattern.test(row)), pattern);
  }

  /** Waits for a whole period of the progress line. */
  async redraws() {
    const from = this.written.length;
    await this.#until(() => this.written.slice(from).split(' running, ').length > 2, 'redrawn');
  }

  /** Returns the last screen. */
  async ends(status) {
    await this.#until(() => this.status !== undefined, 'ended');
    assert.doesNotMatch(this.written, /Sanitizer|runtime error:/);
    assert.equal(this.status, status, this.screen.join('\n'));
    return this.screen;
  }
}

const awaiting = (file) => `until [ -e ${file} ]; do sleep 0.02; done`;

/** Its ./job holds each item until there is a file of that name. */
function open(t, job = `echo "$1" >> ran; echo $$ >> pids; ${awaiting('"$1"')}; echo "out $1"`) {
  const folder = new Folder(t);
  // A test that fails must not leave a job waiting for ever.
  folder.write('job', `#!/bin/sh\n${job.replaceAll('sleep 0.02', 'sleep 0.02; [ -e job ] || exit')}`, { mode: 0o755 });
  folder.write('list', lines(['a', 'b', 'c', 'd']));
  folder.release = (...names) => names.forEach((name) => folder.write(name, ''));
  return folder;
}

const run = (options) => `eddy jobs run ${options} -- ./job`;

// Not a loop of bash's, which outlives a Ctrl-C that comes just as its sleep ends.
const KEEP_OPEN = `exec perl -e 'select undef, undef, undef, 0.02 while -e "job" && !-e "end"'`;

const INPUTS = {
  'a file': {
    line: (options) => run(`list ${options}`),
    progress: (ended, rest) => RegExp(`^${ended}/4 \\(${ended * 25}%\\), ${rest}, [\\d.]+/s, ETA \\S`),
    total: '4 items printed',
  },
  'an open pipe': {
    line: (options) => `{ cat list; ${KEEP_OPEN}; } | ${run(options)}`,
    progress: (ended, rest) => RegExp(`^${ended}/4\\+, ${rest}, [\\d.]+/s, total unknown$`),
    total: "4 items printed, before the input's end",
  },
};

/** Returns a terminal in which a is done, b and c are running, and d waits. */
async function midway(folder, { line, progress }, options = '') {
  folder.release('a');
  const terminal = new Terminal(folder, line(`-j2 ${options}`));
  await terminal.shows(/^out a$/);
  await terminal.showsLast(progress(1, '2 running, 0 failed'));
  await until(() => folder.lines('pids').length === 3);
  return terminal;
}

for (const [name, input] of Object.entries(INPUTS)) {
  describe(name, { concurrency: 4 }, () => {
    test('the progress line stays below the outputs, and leaves no trace', async (t) => {
      const folder = open(t);
      const terminal = await midway(folder, input);
      folder.release('b', 'c');
      await terminal.shows(/^out c$/);
      await terminal.showsLast(input.progress(3, '1 running, 0 failed'));
      assert.deepEqual(terminal.screen.slice(0, -1), ['out a', 'out b', 'out c']);
      folder.release('d', 'end');
      assert.deepEqual(await terminal.ends(0), ['out a', 'out b', 'out c', 'out d', 'eddy: 4 done', '']);
    });

    test('Ctrl-C lets the running jobs finish', async (t) => {
      const folder = open(t);
      const terminal = await midway(folder, input, '--grace 1h');
      terminal.type(CTRL_C);
      await terminal.shows(/^eddy: stopping: .*press Ctrl-C again/);
      await terminal.redraws();
      folder.release('b', 'c', 'd');
      const screen = await terminal.ends(130);
      assert.deepEqual(screen.slice(2, 5), [
        'out b',
        'out c',
        `eddy: stopped with the output of 3 of ${input.total}`,
      ]);
      assert.match(screen[5], /^eddy: to resume.*: eddy jobs run --resume /);
      assert.deepEqual(screen.slice(6), ['']);
      assert.deepEqual(await folder.counts(), [1, 0, 3, 0]);
    });

    /** Stops a run with Ctrl-C twice, and returns the last screen. */
    async function interrupt(folder) {
      const terminal = await midway(folder, input, '--grace 1h');
      terminal.type(CTRL_C);
      await terminal.shows(/^eddy: stopping/);
      // Two signals at nearly the same moment count as one.
      await terminal.redraws();
      terminal.type(CTRL_C);
      return terminal.ends(130);
    }

    test('a second Ctrl-C hands them back', async (t) => {
      const folder = open(t);
      const screen = await interrupt(folder);
      assert.equal(screen[2], `eddy: stopped with the output of 1 of ${input.total}`);
      assert.equal(screen.at(-1), '');
      assert.deepEqual(folder.lines('pids').filter(isRunning), []);
      assert.deepEqual(await folder.counts(), [3, 0, 1, 0]);
    });

    /** Returns a terminal that is at the question. */
    async function ask(folder) {
      await interrupt(folder);
      folder.write('ran', '');
      const terminal = new Terminal(folder, input.line('-j1'));
      await terminal.showsLast(QUESTION);
      assert.match(terminal.screen[0], /was interrupted .* ago, with 1 of 4 items done/);
      return terminal;
    }

    for (const [answer, ran] of [['y', ['b', 'c', 'd']], ['n', ['a', 'b', 'c', 'd']]]) {
      test(`the next run asks whether to resume, and hears ${answer}`, async (t) => {
        const folder = open(t);
        const terminal = await ask(folder);
        terminal.type(`${answer}\n`);
        await terminal.showsLast(input.progress(1, '1 running, 0 failed'));
        folder.release('b', 'c', 'd', 'end');
        const screen = await terminal.ends(0);
        assert.match(screen[1], RegExp(`\\[y/n\\] ${answer}$`));
        assert.deepEqual(screen.filter((row) => row.startsWith('out')), ['out a', 'out b', 'out c', 'out d']);
        assert.deepEqual(folder.lines('ran'), ran);
      });
    }

    test('Ctrl-C at the question runs nothing, and loses nothing', async (t) => {
      const folder = open(t);
      const terminal = await ask(folder);
      terminal.type(CTRL_C);
      await terminal.ends(130);
      assert.deepEqual(folder.lines('ran'), []);
      await new Terminal(folder, input.line('')).shows(/interrupted .* with 1 of 4 items done/);
    });
  });
}

describe('a terminal', { concurrency: 4 }, () => {
  const pipe = INPUTS['an open pipe'];

  test('shows the total once the pipe ends', async (t) => {
    const folder = open(t);
    const terminal = await midway(folder, pipe);
    folder.release('end');
    await terminal.showsLast(INPUTS['a file'].progress(1, '2 running, 0 failed'));
    folder.release('b', 'c', 'd');
    await terminal.ends(0);
  });

  for (const state of ['idle', 'busy']) {
    test(`Ctrl-C cuts the writer short while eddy is ${state}, and half a line does not run`, async (t) => {
      const folder = open(t);
      folder.release('half', ...(state === 'idle' ? ['a'] : []));
      const terminal = new Terminal(folder, `{ printf 'a\\nhalf'; exec sleep 600; } | ${run('-j4')}`);
      await terminal.showsLast(state === 'idle' ? /^1\/1\+, 0 running/ : /^0\/1\+, 1 running/);
      await until(() => folder.has('pids'));
      terminal.type(CTRL_C);
      await terminal.shows(/^eddy: stopping/);
      folder.release('a');
      await terminal.ends(130);
      assert.deepEqual(folder.lines('ran'), ['a']);
      assert.deepEqual((await folder.results()).map((job) => [job.item, job.state]), [['a', 'done']]);
    });
  }

  test('runs items as they are typed, and draws nothing over them', async (t) => {
    const folder = open(t);
    folder.release('a');
    const terminal = new Terminal(folder, run(''));
    await terminal.shows(/^eddy: type the items/);
    terminal.type('a\n');
    await terminal.shows(/^out a$/);
    terminal.type('lon');
    // Another run's progress shows that this one has had time to draw its own.
    await new Terminal(open(t), run('list')).redraws();
    assert.equal(terminal.screen.at(-1), 'lon');
    assert.doesNotMatch(terminal.written, /running/);
    terminal.type(`g\n${CTRL_D}`);
    await terminal.showsLast(/^1\/2 \(50%\), 1 running/);
    folder.release('long');
    assert.deepEqual((await terminal.ends(0)).slice(1), ['a', 'out a', 'long', 'out long', 'eddy: 2 done', '']);
  });

  test('takes Ctrl-C while items are typed, and then an answer before the items', async (t) => {
    const folder = open(t);
    folder.release('a', 'b', 'half');
    const first = new Terminal(folder, run(''));
    await first.shows(/^eddy: type the items/);
    first.type('a\nhalf');
    await first.shows(/out a$/);
    first.type(CTRL_C);
    await first.ends(130);

    const second = new Terminal(folder, run(''));
    await second.showsLast(QUESTION);
    second.type(`y\na\nb\n${CTRL_D}`);
    assert.deepEqual((await second.ends(0)).filter((row) => row.startsWith('out')), ['out a', 'out b']);
    assert.deepEqual(folder.lines('ran'), ['a', 'b']);
  });

  test('keeps the lines of --line-buffer whole, beside the progress line', async (t) => {
    const halves = `printf "$1 starts\\n$1 goes"; printf "$1 warns" >&2; ${awaiting('"$1"')}; echo ' on'; echo ' again' >&2`;
    const folder = open(t, halves);
    const terminal = new Terminal(folder, `${run('-j2 --line-buffer')} ::: a b`);
    for (const row of [/^a starts$/, /^b starts$/]) await terminal.shows(row);
    await terminal.redraws();
    folder.release('b');
    await terminal.shows(/^b goes on$/);
    await terminal.showsLast(/^1\/2 \(50%\), 1 running/);
    folder.release('a');
    const rows = ['a', 'b'].flatMap((item) => [`${item} goes on`, `${item} starts`, `${item} warns again`]);
    assert.deepEqual((await terminal.ends(0)).sort(), ['', ...rows, 'eddy: 2 done']);
  });

  test('counts failures, and does not erase an output that lacks its newline', async (t) => {
    const folder = open(t, `${awaiting('"$1"')}; [ $1 != a ] && printf "out $1,"`);
    folder.release('a');
    const terminal = new Terminal(folder, `${run('-j1')} ::: a b c`);
    await terminal.showsLast(/^1\/3 \(33%\), 1 running, 1 failed/);
    folder.release('b');
    await terminal.showsLast(/^out b,$/);
    await new Terminal(open(t), run('list')).redraws();
    folder.release('c');
    const screen = await terminal.ends(1);
    assert.match(screen[0], /^eddy: .*exited with status 1/);
    assert.equal(screen[1], 'out b,out c,');
  });

  test('cuts the progress line to its width, so that it never wraps', async (t) => {
    const terminal = new Terminal(open(t), run('list -j1'), 20);
    await terminal.showsLast(/^0\/4 \(0%\), 1 running$/);
  });
});

test('output that a pipe passes on to the terminal does not land on the progress line', async (t) => {
  const folder = open(t);
  const terminal = new Terminal(folder, `eddy jobs run -- ./job ::: a | cat`);
  await terminal.redraws();
  folder.release('a');
  assert.deepEqual((await terminal.ends(0)).filter((row) => row.includes('out a')), ['out a']);
});

test('no progress line is drawn over a pager', async (t) => {
  const folder = open(t, 'sleep 0.7');
  const terminal = new Terminal(folder, `stty -icanon; ${run('list -j4')}`);
  await terminal.ends(0);
  assert.doesNotMatch(terminal.written, /running/);
});
